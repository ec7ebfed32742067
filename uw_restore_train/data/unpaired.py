"""The samples of `hybrur-paper`: a frame of water, and pictures taken in air that share nothing."""

from dataclasses import dataclass

import cv2
import numpy as np

from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_train.data import augment
from uw_restore_train.data.library import Library
from uw_restore_train.data.sampling import flip_axes, pick
from uw_restore_train.data.scenes import Scene, room, seabed

MID_TONE = 0.42


@dataclass
class UnpairedSettings:
    turbid: float = 0.5  # share of the underwater samples; the paper's is 1
    neutral_air: bool = True  # rooms fill the scale, with no cast; the paper's is false
    seabeds: int = 600  # drawn from outdoor photographs, for half of the known-range loss


def neutral_room(photograph: np.ndarray) -> np.ndarray:
    """Each channel over the full scale, with its mean at MID_TONE."""
    low, high = np.quantile(photograph, (0.01, 0.99), axis=(0, 1)) / 255
    curve = ((augment.LEVELS - low) / (high - low + 1e-3)).clip(0, 1)
    for _ in range(3):
        mean = np.array(cv2.mean(augment.mapped(photograph, curve))[:3]) / 255
        curve **= np.log(MID_TONE) / np.log(mean.clip(0.05, 0.95))
    return augment.mapped(photograph, curve)


def _colour_and_range(rng: np.random.Generator, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """Mirrored or not, with the range over its geometric mean."""
    z, axes = scene.z.clip(0.2, 8), flip_axes(rng, 0)
    colour, relative = scene.colour.transpose(2, 0, 1), z[None] / np.exp(np.log(z).mean())
    return np.flip(colour, axes).copy(), np.flip(relative, axes).copy()


class UnpairedSamples:
    def __init__(
        self, library: Library, settings: UnpairedSettings, size: int, seed: int, *, ranged: bool
    ) -> None:
        self.library, self.turbid, self.size, self.ranged = library, settings.turbid, size, ranged
        side = size * 5 // 4 if ranged else size  # so that a crop has about the thumbnail's pixels
        rooms = (
            cv2.resize(each, (side, side), interpolation=cv2.INTER_AREA) for each in library.indoor
        )
        self.rooms = list(map(neutral_room, rooms) if settings.neutral_air else rooms)
        rng, count = np.random.default_rng(seed), settings.seabeds if ranged else 0
        self.seabeds = [seabed(rng, library.outdoor, size) for _ in range(count)]

    def draw(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """`wet` and `dry`. If `ranged`, also a `scene` to flood, and the relative range of both."""
        library = self.library
        frames = library.turbid if rng.random() < self.turbid else library.underwater
        wet, index = shrink(pick(rng, frames), self.size), rng.integers(len(self.rooms))
        if not self.ranged:
            return {"wet": wet, "dry": shrink(self.rooms[index], self.size)}
        indoors = room(rng, self.rooms[index], library.indoor_depth[index], self.size)
        scene, scene_range = dry, dry_range = _colour_and_range(rng, indoors)
        if self.seabeds and rng.random() < 0.5:
            scene, scene_range = _colour_and_range(rng, pick(rng, self.seabeds))
        return {
            "wet": wet,
            "dry": dry,
            "dry_range": dry_range,
            "scene": scene,
            "scene_range": scene_range,
            # From nearly clear water to murk, in which range shows little or much.
            "flood": rng.uniform(0.2, 1.2) * scene_range ** rng.uniform(0.1, 1),
        }
