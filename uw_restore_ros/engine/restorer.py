"""The library's entry point: frames in, restored frames out."""

import math
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from uw_restore_ros.engine.backend import Task, Tensors, blank_state, feeds
from uw_restore_ros.engine.backends import frame_seconds, open_backend
from uw_restore_ros.engine.known import Known
from uw_restore_ros.engine.mask import scene_cells
from uw_restore_ros.engine.model import Model, load_model
from uw_restore_ros.engine.recent import Recent, View
from uw_restore_ros.engine.result import Result
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_STILL_PIXELS

USUAL_INTERVAL = 1 / 30  # seconds assumed between frames whose stamps tell nothing


class Restorer:
    """Restores stills, or the frames of one stream. Use each from one thread at a time."""

    def __init__(
        self,
        model: str | Path | Model = "hybrur-rt",
        backend: str = "auto",
        *,
        threads: int = 0,
        strength: float = 1.0,
        smoothing: float = 1.0,
        clarity: float = 0.0,
        mask: np.ndarray | None = None,
    ) -> None:
        """`model` is a shipped name or a path. `threads=0` takes up to four cores."""
        if threads < 0:
            raise RestoreError(f"threads must be 0 (automatic) or more, not {threads}.")
        self.strength, self.smoothing = strength, smoothing
        self.model = model if isinstance(model, Model) else load_model(model)
        self.clarity, self.mask = clarity, mask
        self.hold_water = False  # while true, the stream's estimate of the water stays as it is
        self._given_water: np.ndarray | None = None
        self._backend, self.backend, self.backend_reason = open_backend(
            backend, self.model, threads
        )
        self.reset()

    @property
    def strength(self) -> float:
        """From 0, which gives the input back exactly, to 1."""
        return self._strength

    @strength.setter
    def strength(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise RestoreError(f"strength must be from 0 to 1, not {value}.")
        self._strength = float(value)

    @property
    def smoothing(self) -> float:
        """Seconds over which the water's numbers settle in a still scene; 0 is no smoothing."""
        return self._smoothing

    @smoothing.setter
    def smoothing(self, value: float) -> None:
        if not 0 <= value < math.inf:
            raise RestoreError(f"smoothing must be 0 seconds or more, not {value}.")
        self._smoothing = float(value)

    @property
    def clarity(self) -> float:
        """From 0 to 1: more local contrast, and a lift for dark scenes."""
        return self._clarity

    @clarity.setter
    def clarity(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise RestoreError(f"clarity must be from 0 to 1, not {value}.")
        if value:
            self._require_findings("clarity")
        self._clarity = float(value)

    @property
    def mask(self) -> np.ndarray | None:
        """A picture of any size, stretched over the frame. Where it is 0, nothing is estimated."""
        return self._mask

    @mask.setter
    def mask(self, value: np.ndarray | None) -> None:
        cells = None
        if value is not None:
            self._require_findings("mask")
            cells = scene_cells(value, self.model.inputs["mask"])
        self._mask, self._scene_cells, self._recent = value, cells, Recent()

    @property
    def water(self) -> np.ndarray | None:
        """The stream's estimate of the water. One that is set replaces every image's own."""
        if self._given_water is not None:
            return self._given_water.copy()
        size = self.model.water_size
        return self._state[:size].copy() if size and self._stamp is not None else None

    @water.setter
    def water(self, value: np.ndarray | None) -> None:
        self._given_water = None if value is None else self.model.checked_water(value)

    def _require_findings(self, setting: str) -> None:
        if not self.model.has_findings:
            raise RestoreError(
                f"{self.model.name} has model format 1, which takes no {setting}. "
                "Use the shipped hybrur-rt, or a model trained with this release."
            )

    def frame_seconds(self) -> float:
        """Time the back end on a 1080p still."""
        return frame_seconds(self._backend, self.model)

    def reset(self) -> None:
        """Forget the stream so far."""
        self._state = blank_state(self.model)
        self._stamp: float | None = None  # of the last estimate
        self._recent = Recent()

    def restore(
        self,
        bgr: np.ndarray,
        stamp: float | None = None,
        *,
        out: np.ndarray | None = None,
        render: bool = True,
        water: np.ndarray | None = None,
        known: np.ndarray | Known | None = None,
    ) -> Result:
        """Restore a BGR or grey image of 8 or 16 bits.

        With a `stamp` in seconds it is a frame of a stream, smoothed with those before it.
        Without, it is a still, which neither reads nor changes the stream's state.
        `out` receives the image; `render=False` leaves it empty and makes only the small maps.
        `water`, from `survey`, replaces this image's own estimate of the water.
        `known` holds metres along the ray, of any size, with 0 or NaN where they are unknown.
        """
        frame = _colour_frame(bgr)
        image = _destination(bgr, out) if render else np.empty((0, 0, 3), bgr.dtype)
        grey = bgr.ndim == 2
        target = (frame if grey else image) if render else None
        if water is not None:
            water = self.model.checked_water(water)
        elif self._given_water is not None or (self.hold_water and stamp is not None):
            water = self.water
        if known is not None and not self.model.has_depth:
            raise RestoreError(f"{self.model.name} gives no depth, so it has no use for known.")
        known = None if known is None else Known.of(known)
        dense = known is not None and known.dense is not None  # points only scale the estimate
        view = None  # a file of format 1 keeps giving the picture that it always gave
        if stamp is not None and self._smoothing and not dense and self.model.has_findings:
            view = View.of(frame, stamp, self._clarity, water)
        if view and (earlier := self._recent.outputs_for(view)):
            outputs, seconds = self._backend.run(Task(frame, target, {}, self._strength, earlier))
        else:
            task = Task(frame, target, self._feeds(stamp, water, known), self._strength)
            outputs, seconds = self._run(task)
            if stamp is not None:
                self._state, self._stamp = outputs["next_state"], stamp
                self._recent.keep(view, outputs)
        if grey and render:
            cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY, image)
        return Result(image, seconds, outputs, (bgr.shape[1], bgr.shape[0]), self._strength, known)

    def survey(self, images: Iterable[np.ndarray]) -> np.ndarray:
        """Return one estimate of the water, the median over `images`, so that they match."""
        if not self.model.water_size:
            raise RestoreError(f"{self.model.name} makes no estimate of the water to share.")
        waters = []
        for image in images:
            outputs, _ = self._run(Task(_colour_frame(image), None, self._feeds(None, None)))
            waters.append(outputs["next_state"][: self.model.water_size].copy())
        if not waters:
            raise RestoreError("A survey needs at least one image.")
        return np.median(waters, axis=0)

    def _feeds(
        self, stamp: float | None, water: np.ndarray | None, known: Known | None = None
    ) -> Tensors:
        state, blend = blank_state(self.model), 1.0
        if stamp is not None and self._stamp is not None and self._smoothing:
            # A jump either way is a gap in the stream, and a long one forgets it.
            interval = abs(stamp - self._stamp)
            interval = interval if 0 < interval < math.inf else USUAL_INTERVAL
            state, blend = self._state.copy(), -math.expm1(-interval / self._smoothing)
        if water is not None:
            state[: len(water)] = water
        shape = self.model.inputs.get("known")
        return feeds(
            self.model,
            state,
            blend=blend,
            hold=water is not None,
            clarity=self._clarity,
            mask=self._scene_cells,
            known=known.cells(*shape[2:]) if known and shape else None,
        )

    def _run(self, task: Task) -> tuple[Tensors, dict[str, float]]:
        outputs, seconds = self._backend.run(task)
        if not all(np.isfinite(values).all() for values in outputs.values()):
            raise RestoreError(
                f"{self.model.name} gave values that are not numbers for this frame."
            )
        return outputs, seconds


def _colour_frame(bgr: np.ndarray) -> np.ndarray:
    if not isinstance(bgr, np.ndarray):
        raise RestoreError(f"An image must be a NumPy array, not {type(bgr).__name__}.")
    if bgr.dtype not in (np.uint8, np.uint16):
        raise RestoreError(f"An image must be uint8 or uint16, not {bgr.dtype}.")
    if bgr.ndim < 2 or bgr.shape[2:] not in ((), (3,)) or not bgr.size:
        raise RestoreError(f"An image must be height x width x 3 (BGR) or grey, not {bgr.shape}.")
    if bgr.shape[0] * bgr.shape[1] > MAX_STILL_PIXELS:
        raise RestoreError(
            f"{bgr.shape[1]}x{bgr.shape[0]} is over the limit of "
            f"{MAX_STILL_PIXELS // 10**6} megapixels."
        )
    return cv2.cvtColor(bgr, cv2.COLOR_GRAY2BGR) if bgr.ndim == 2 else np.ascontiguousarray(bgr)


def _destination(bgr: np.ndarray, out: np.ndarray | None) -> np.ndarray:
    if out is None:
        return np.empty(bgr.shape, bgr.dtype)
    if (out.shape, out.dtype) != (bgr.shape, bgr.dtype) or not out.flags.carray:
        raise RestoreError(
            "out must be a writable, contiguous array of the image's shape and type."
        )
    return out
