"""The output messages of one frame. The node and bags share this."""

from collections.abc import Collection
from typing import NamedTuple

import cv2
import numpy as np

from uw_restore_ros.engine.result import Result, fitted
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.geometry import usable
from uw_restore_ros.messages.kinds import Header, Message
from uw_restore_ros.messages.metric import Metric
from uw_restore_ros.messages.preview import colour_depth
from uw_restore_ros.samples import to_bgr8

_TOPSIDE_SIDE = 160  # of the small pictures that cross a tether uncompressed
_FULL_SIZE = frozenset({topics.RESTORED, topics.COMPRESSED, topics.POINTS})


class Jpeg(NamedTuple):
    quality: int = 80
    max_width: int = 0  # 0 keeps the frame's size
    has_info: bool = False  # restored/camera_info describes the JPEG, and not the full picture

    def size(self, width: int, height: int) -> tuple[int, int]:
        narrow = min(width, self.max_width or width)
        return narrow, max(1, round(height * narrow / width))


class Outgoing:
    """Restore onto `canvas`, pass the result to `finish`, and then ask for each `message`."""

    def __init__(
        self,
        builder: Builder,
        header: Header,
        raw: np.ndarray,
        wanted: Collection[str],
        calibration: Calibration | None,
        jpeg: Jpeg,
        *,
        light_preview: bool = False,
    ) -> None:
        """A `light_preview` is smaller than depth/camera_info says."""
        self._light_preview = light_preview
        self._build, self._header, self._raw = builder, header, raw
        self._calibration, self._jpeg = calibration, jpeg
        self._size = raw.shape[1], raw.shape[0]
        self._result: Result | None = None
        self._image: Message | None = None
        self.canvas: np.ndarray | None = None  # the pixels of restored/image, if any are needed
        if not _FULL_SIZE.isdisjoint(wanted):
            self._image, self.canvas = builder.blank_image(header, *raw.shape[:2])

    def finish(self, result: Result | None) -> None:
        """Take the result, or None to send the frame raw. A picture drawn elsewhere is copied."""
        self._result = result
        if self.canvas is not None:
            to_bgr8(result.image if result else self._raw, self.canvas)

    def metric(self, *, cloud: bool = True) -> Metric:
        """Return what makes the messages in metres, or raise why there can be none."""
        result, canvas = self._result, self.canvas
        if not result or result.depth is None:
            raise RestoreError("There is no depth to scale.")
        lens, size = usable(self._calibration, self._size), result.depth.shape[::-1]
        colours = None
        if cloud and canvas is not None:
            colours = shrunk(canvas, (size[0], size[1])).copy()
        return Metric(self._build, self._header, result, colours, lens)

    def message(self, topic: str) -> Message | None:
        """Return a wanted topic's message, or None if it cannot be had.

        Maps need a model with depth, and CameraInfo a calibration that fits.
        """
        build, header, canvas = self._build, self._header, self.canvas
        match topic:
            case topics.RESTORED:
                return self._image
            case topics.COMPRESSED if canvas is not None:
                small = shrunk(canvas, self._jpeg.size(*self._size))
                return build.jpeg(header, small, self._jpeg.quality)
            case topics.RAW:
                return build.image(header, to_bgr8(self._raw))
            case topics.COMPRESSED_INFO:
                return self._info(self._jpeg.size(*self._size))
            case topics.RESTORED_INFO if self._jpeg.has_info:
                return self._info(self._jpeg.size(*self._size))
            case topics.RESTORED_INFO | topics.RAW_INFO:
                return self._info(self._size)
        return self._small_message(topic, self._result) if self._result else None

    def _small_message(self, topic: str, result: Result) -> Message | None:
        if (depth := result.depth) is None:
            return None
        build, header = self._build, self._header
        size = depth.shape[1], depth.shape[0]
        light = fitted(self._size, _TOPSIDE_SIDE)
        match topic:
            case topics.RELATIVE:
                return build.image(header, depth)
            case topics.PREVIEW:
                preview = colour_depth(depth, result.no_surface)
                return build.image(header, shrunk(preview, light if self._light_preview else size))
            case topics.OPEN_WATER if result.open_water is not None:
                return build.image(header, result.open_water * np.uint8(255))
            case topics.BACKSCATTER if result.backscatter is not None:
                return build.image(header, shrunk(result.backscatter, light))
            case topics.BACKSCATTER_INFO:
                return self._info(light)
            case topics.DEPTH_INFO:
                return self._info(size)
        return None

    def _info(self, size: tuple[int, int]) -> Message | None:
        if not (self._calibration and self._calibration.fits(*self._size)):
            return None
        return self._build.camera_info(self._header, self._calibration.resized(*size))


def shrunk(bgr: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Shrink without aliasing. INTER_AREA is quick only when it halves, so the rest is linear."""
    if bgr.shape[1::-1] == size:
        return bgr
    if bgr.shape[1] <= 2 * size[0]:
        return cv2.resize(bgr, size)
    return cv2.resize(shrunk(bgr, (2 * size[0], 2 * size[1])), size, interpolation=cv2.INTER_AREA)
