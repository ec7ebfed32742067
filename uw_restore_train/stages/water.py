"""Teach the water network from pairs, with the scene network frozen so that range stays range."""

from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_train.data import augment, lessons
from uw_restore_train.data.folders import Pair
from uw_restore_train.data.library import Library
from uw_restore_train.data.sampling import pick
from uw_restore_train.losses import patch_ssim
from uw_restore_train.networks.hybrur_rt import MAP_SIZE, HybrurRt
from uw_restore_train.networks.statistics import Statistics
from uw_restore_train.networks.steady import overview_of
from uw_restore_train.networks.water import STYLES, grade_of
from uw_restore_train.physics import before_curve, toned
from uw_restore_train.stages.stage import Run, Sample, Schedule, Stage

PATCHES, PATCH = 16, 6  # a grade is smooth, so a few patches judge it as the whole image would
CLOSE_ENOUGH = 3e-4  # a mean squared error, of 35 dB
PAIR, EXTRA_PAIR, LAMP_LIT, EMPTY = range(4)


@dataclass
class WaterSettings(Schedule):
    epochs: int = 30
    batch: int = 432
    rate: float = 2e-3
    decay: float = 0.15
    lessons: int = 30000  # made once, since the statistics cost more than the learning
    shares: tuple[float, float, float, float] = (0.55, 0.3, 0.12, 0.03)  # of PAIR to EMPTY
    variety: float = 0.45
    other_water: float = 0.4  # share of the pairs
    error: float = 0.075  # weights of the losses
    ssim: float = 1.5
    clipping: float = 1.5
    lamp_clipping: float = 15.0


@torch.no_grad()
def observed(model: HybrurRt, raw: np.ndarray) -> Sample:
    """What the frozen half of the model makes of a frame: statistics, and reach and glow maps."""
    thumbnail = torch.from_numpy(shrink(raw, model.size))[None]
    reading = model.scene(thumbnail)
    colours, shape = model.statistics(thumbnail, reading)
    maps = torch.cat([model.reach(reading.log_range), model.glow(overview_of(thumbnail))], 1)
    return {"colours": colours[0].numpy(), "shape": shape[0].numpy(), "maps": maps[0].numpy()}


def prepare(model: HybrurRt, pair: Pair, rng: np.random.Generator) -> Sample:
    """Reduce a square pair to what the network sees and to patches to judge it by."""
    sample, side = observed(model, pair.raw), len(pair.raw)
    top, left = rng.integers(side - PATCH + 1, size=(2, PATCHES, 1))
    down, across = np.divmod(np.arange(PATCH * PATCH), PATCH)
    row, column = ((corner + PATCH // 2) * MAP_SIZE // side for corner in (top, left))
    return sample | {
        "maps": sample["maps"][:, row, column],
        "raw": pair.raw[top + down, left + across].transpose(2, 0, 1),
        "reference": pair.reference[top + down, left + across].transpose(2, 0, 1),
    }


def burnt_out(raw: Tensor, light: Tensor) -> Tensor:
    """For each image, how far it pushes toward white what the camera had not burnt out."""
    return ((light - 0.95).relu() * (raw < 0.8)).mean((1, 2, 3))


def lesson(rng: np.random.Generator, kind: int, library: Library, settings: WaterSettings) -> Pair:
    if kind == LAMP_LIT:
        return lessons.lamp_lit(rng, library)
    if kind == EMPTY:
        return lessons.empty_water(rng, pick(rng, library.underwater))
    pair = pick(rng, library.pairs if kind == PAIR else library.extra_pairs)
    pair = lessons.multiplied(rng, pair, library, settings.variety, settings.other_water)
    if rng.random() < 0.1:
        # The same patch on both sides: the rest of the picture should not react to it.
        both = augment.intruded(rng, np.dstack([pair.raw, pair.reference]))
        return Pair(both[..., :3], both[..., 3:])
    return pair


class WaterStage(Stage):
    def __init__(self, model: HybrurRt, settings: WaterSettings, run: Run, library: Library):
        super().__init__(model.water, settings, run)
        self.settings, self.samples = settings, []
        rng = np.random.default_rng([run.seed, 2])
        kinds = rng.choice(len(settings.shares), settings.lessons, p=settings.shares)
        for kind in track(kinds, "Preparing pairs", disable=not run.machine.progress):
            pair = lesson(rng, kind, library, settings)
            self.samples.append({**prepare(model, pair, rng), "kind": kind})

    def draw(self, rng: np.random.Generator) -> Sample:
        return pick(rng, self.samples)

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        settings, kind = self.settings, batch["kind"]
        raw, reference = batch["raw"] / 255, batch["reference"] / 255
        style = torch.eye(STYLES, device=self.device)[(kind == EXTRA_PAIR).long()]
        numbers = self.network(Statistics(batch["colours"], batch["shape"]), style)
        grade, _ = grade_of(numbers, *batch["maps"].split(1, 1))
        light = before_curve(raw, grade)
        restored = toned(light, grade.curve)
        weight = torch.where(kind == LAMP_LIT, settings.lamp_clipping, settings.clipping)
        squares = (restored - reference).square().mean((1, 2, 3))
        return {
            # As in PSNR, the logarithm keeps a few odd references from ruling the rest.
            "error": settings.error * (squares / CLOSE_ENOUGH).log1p().mean(),
            "ssim": settings.ssim * (1 - patch_ssim(restored, reference).mean()),
            "clipping": (weight * burnt_out(raw, light)).mean(),
        }
