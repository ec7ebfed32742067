"""What restoring a frame gives."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from uw_restore_ros.engine.backend import Tensors

SMALL_SIDE = 256  # the longer side of the maps, at most
FADED = 0.95  # below this share of full restoration, a reason is given


def fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    """The width and height of that shape, with neither over `longest`."""
    scale = min(1, longest / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


@dataclass
class Result:
    """The small maps keep the frame's aspect ratio, and are None if the model has no depth."""

    image: np.ndarray
    seconds: dict[str, float]
    _outputs: Tensors = field(repr=False)
    _size: tuple[int, int] = field(repr=False)  # the frame's width and height
    _strength: float = field(repr=False)

    @cached_property
    def depth(self) -> np.ndarray | None:
        """float32 range along the ray: larger is farther, and the scale is unknown."""
        return self._small("range")

    @cached_property
    def open_water(self) -> np.ndarray | None:
        """True where no surface is in sight, so that `depth` is no distance."""
        share = self._small("open_water")
        return None if share is None else share > 0.5

    @cached_property
    def obstructed(self) -> np.ndarray | None:
        """True on bars, a rim, text, a gripper and what `mask` hides. None for model format 1."""
        share = self._small("obstruction")
        return None if share is None else share > 0.5

    @cached_property
    def no_surface(self) -> np.ndarray | None:
        """True where `depth` is no distance: in open water, and behind an obstruction."""
        if self.open_water is None or self.obstructed is None:
            return self.open_water
        return self.open_water | self.obstructed

    @cached_property
    def backscatter(self) -> np.ndarray | None:
        """uint8 BGR: the light that the water scatters into the camera."""
        light = self._small("backscatter")
        return None if light is None else cv2.convertScaleAbs(light, alpha=255)

    @property
    def haze(self) -> float | None:
        """0 in clear water, 1 where nothing can be seen. None for model format 1."""
        return float(self._outputs["status"][0]) if "status" in self._outputs else None

    @property
    def amount(self) -> float | None:
        """How much restoration was applied: 0 in air, 1 in full. None for model format 1."""
        status = self._outputs.get("status")
        return None if status is None else float(status[1] * status[2]) * self._strength

    @property
    def faded(self) -> str | None:
        """Why the model held restoration back, if it did."""
        _, wet, sight = self._outputs.get("status", (0, 1, 1))
        if wet * sight >= FADED:
            return None
        return "the camera seems to be in air" if wet <= sight else "too little is in sight"

    def _small(self, name: str) -> np.ndarray | None:
        if name not in self._outputs:
            return None
        return cv2.resize(self._outputs[name], fitted(self._size, SMALL_SIDE))
