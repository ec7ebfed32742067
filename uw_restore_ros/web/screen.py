"""The page as an output: the newest frame, whose layers are compressed when first asked for."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import cv2
import numpy as np

from uw_restore_ros.engine.result import Result
from uw_restore_ros.live.ends import Remark
from uw_restore_ros.live.inbox import Frame
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.live.shots import Handover, narrowed
from uw_restore_ros.messages.preview import colour_depth
from uw_restore_ros.samples import to_bgr8

LAYERS = ("restored", "raw", "depth", "backscatter")
_QUALITY = 80


@dataclass
class Moment:
    raw: np.ndarray
    restored: np.ndarray
    result: Result | None
    arrival: float
    max_width: int
    _jpegs: dict[str, "asyncio.Future[bytes]"] = field(default_factory=dict)

    async def jpeg(self, layer: str) -> bytes:
        """Viewers share it. It is empty if the model gives no such map."""
        if layer not in self._jpegs:
            self._jpegs[layer] = asyncio.ensure_future(asyncio.to_thread(self._jpeg, layer))
        return await asyncio.shield(self._jpegs[layer])

    def png(self) -> bytes:
        """The restored picture at full size."""
        return cv2.imencode(".png", self.restored)[1].tobytes()

    def _jpeg(self, layer: str) -> bytes:
        if (bgr := self._layer(layer)) is None:
            return b""
        small = to_bgr8(narrowed(bgr, self.max_width))
        return cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1].tobytes()

    def _layer(self, layer: str) -> np.ndarray | None:
        if layer in ("restored", "raw"):
            return self.raw if layer == "raw" else self.restored
        if not (result := self.result) or result.depth is None:
            return None
        if layer == "depth":
            return colour_depth(result.depth, result.no_surface)
        return result.backscatter


class Screen:
    """The frame thread calls the methods of an `Output`. The rest belongs to the server's loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.moment: Moment | None = None
        self._loop = loop
        self._watching: set[asyncio.Event] = set()

    def watch(self, wake: asyncio.Event, watching: bool) -> None:
        """Have `wake` set at each new frame, or no longer."""
        (self._watching.add if watching else self._watching.discard)(wake)
        if not self._watching:
            self.moment = None

    def poll(self) -> bool:
        return bool(self._watching)

    def wanted(self, frame: Frame, settings: Settings) -> set[str]:
        return {"picture"} if self._watching else set()

    def prepare(
        self, frame: Frame, raw: np.ndarray, wanted: set[str], settings: Settings
    ) -> Handover:
        def take(bgr: np.ndarray, result: Result | None) -> None:
            moment = Moment(raw, bgr, result, frame.arrival, settings.web_max_width)
            with suppress(RuntimeError):  # the server has closed meanwhile
                self._loop.call_soon_threadsafe(self._show, moment)

        return Handover(raw, take)

    def remarks(self) -> Iterator[Remark]:
        return iter(())

    def _show(self, moment: Moment) -> None:
        self.moment = moment if self._watching else None
        for wake in self._watching:
            wake.set()
