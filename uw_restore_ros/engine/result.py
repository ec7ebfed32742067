"""What restoring a frame gives."""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from uw_restore_ros.engine.backend import Tensors
from uw_restore_ros.engine.known import Known
from uw_restore_ros.engine.metres import Measurement, measure, visibility

SMALL_SIDE = 256  # the longer side of the maps, at most
FADED = 0.95  # below this share of full restoration, a reason is given
UNTRUSTED = 0.25  # and below this, no metres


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
    _known: Known | None = field(default=None, repr=False)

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
        light = self._outputs.get("backscatter")
        return None if light is None else self._fitted(cv2.convertScaleAbs(light, alpha=255))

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
        return self._fading(FADED)

    def measured(self, known: np.ndarray | Known) -> "Result":
        """The same result with `metres`, from distances that came after the picture was made."""
        other = copy(self)
        other._known = Known.of(known)
        vars(other).pop("_measurement", None)
        return other

    @property
    def metres(self) -> np.ndarray | None:
        """float32 range along the ray, NaN where too little supports it. None without `known`."""
        return self._measurement and self._measurement.metres

    @property
    def unmeasured(self) -> dict[str, float]:
        """Each reason for NaN in `metres`, with its share of the frame."""
        return self._measurement.unmeasured if self._measurement else {}

    @property
    def visibility(self) -> float | None:
        """Metres at which contrast falls to 5%. None without `metres`."""
        metres, haze = self.metres, self.haze
        return None if metres is None or haze is None else visibility(metres, haze)

    @cached_property
    def _measurement(self) -> Measurement | None:
        if self._known is None or self.depth is None or self.open_water is None:
            return None
        if reason := self._fading(UNTRUSTED):
            return Measurement.refused(self.depth, reason)
        depth, known = self.depth, self._known
        if self.obstructed is None:  # format 1 says nothing of its lens either
            return measure(depth, self.open_water, np.zeros_like(self.open_water), known)
        if known.lens is not None and known.dense is None:
            depth = depth * cv2.resize(known.lens, depth.shape[::-1])
        return measure(depth, self.open_water, self.obstructed, known)

    def _fading(self, limit: float) -> str | None:
        _, wet, sight = self._outputs.get("status", (0, 1, 1))
        if wet * sight >= limit:
            return None
        return "the camera seems to be in air" if wet <= sight else "too little is in sight"

    def _small(self, name: str) -> np.ndarray | None:
        return self._fitted(self._outputs[name]) if name in self._outputs else None

    def _fitted(self, plane: np.ndarray) -> np.ndarray:
        return cv2.resize(plane, fitted(self._size, SMALL_SIDE))
