"""One frame in, the message of each wanted output topic out. The node and bags share this."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.decoding import stamp_seconds
from uw_restore_ros.messages.geometry import metric_points
from uw_restore_ros.messages.preview import colour_depth
from uw_restore_ros.samples import to_bgr8

RESTORED, COMPRESSED = "restored/image", "restored/image/compressed"
BACKSCATTER, RELATIVE, PREVIEW = "backscatter/image", "depth/relative", "depth/preview"
METRIC, POINTS = "depth/image", "depth/points"
RESTORED_INFO, COMPRESSED_INFO = "restored/camera_info", "restored/image/camera_info"
BACKSCATTER_INFO, DEPTH_INFO = "backscatter/camera_info", "depth/camera_info"

# Each output topic's type in sensor_msgs.
TOPICS = {
    **dict.fromkeys((RESTORED, BACKSCATTER, RELATIVE, PREVIEW, METRIC), "Image"),
    COMPRESSED: "CompressedImage",
    POINTS: "PointCloud2",
    **dict.fromkeys((RESTORED_INFO, COMPRESSED_INFO, BACKSCATTER_INFO, DEPTH_INFO), "CameraInfo"),
}
_FULL_SIZE = frozenset({RESTORED, COMPRESSED, POINTS})
SMALL = frozenset(TOPICS) - {RESTORED, COMPRESSED, RESTORED_INFO, COMPRESSED_INFO}


@dataclass
class Outputs:
    builder: Builder
    restore: Callable[..., Any]  # Restorer.restore
    jpeg_quality: int = 80
    jpeg_max_width: int = 0  # 0 keeps the frame's size

    def messages(
        self,
        frame: np.ndarray,
        header: Any,
        wanted: Collection[str],
        calibration: Calibration | None = None,
        axis_range: float | None = None,
    ) -> Iterator[tuple[str, Any]]:
        """Restore a decoded frame, and yield (topic, message) as each is ready, the picture first.

        Topics that cannot be had are left out: depth and backscatter if the model gives none,
        CameraInfo without a calibration that fits the frame, and metres without `axis_range`.
        """
        build, (height, width) = self.builder, frame.shape[:2]
        if calibration and calibration.calibrated and not calibration.fits(width, height):
            calibration = None

        if _FULL_SIZE.isdisjoint(wanted):
            bgr = None
            result = self.restore(frame, stamp_seconds(header), render=False)
        else:
            image, bgr = build.blank_image(header, height, width)
            direct = frame.shape == bgr.shape and frame.dtype == bgr.dtype
            result = self.restore(frame, stamp_seconds(header), out=bgr if direct else None)
            to_bgr8(result.image, bgr)
            if RESTORED in wanted:
                yield RESTORED, image

        sizes = {RESTORED_INFO: (width, height), COMPRESSED_INFO: self._jpeg_size(width, height)}
        if COMPRESSED in wanted and bgr is not None:
            small = _shrunk(bgr, sizes[COMPRESSED_INFO])
            yield COMPRESSED, build.jpeg(header, small, self.jpeg_quality)
        has_maps = not SMALL.isdisjoint(wanted) and result.depth is not None
        if has_maps:
            sizes[DEPTH_INFO] = sizes[BACKSCATTER_INFO] = result.depth.shape[::-1]
            yield from self._maps(result, header, wanted)
        if calibration is None:
            return
        for topic, size in sizes.items():
            if topic in wanted:
                yield topic, build.camera_info(header, calibration.resized(*size))

        metric = METRIC in wanted or POINTS in wanted
        if metric and has_maps and axis_range and calibration.calibrated:
            points = metric_points(result.depth, result.open_water, calibration, axis_range)
            if np.isnan(points).all():
                return
            if METRIC in wanted:
                yield METRIC, build.image(header, points[..., 2])
            if POINTS in wanted and bgr is not None:
                yield POINTS, build.cloud(header, points, _shrunk(bgr, sizes[DEPTH_INFO]))

    def _maps(self, result: Any, header: Any, wanted: Collection[str]) -> Iterator[tuple[str, Any]]:
        if RELATIVE in wanted:
            yield RELATIVE, self.builder.image(header, result.depth)
        if BACKSCATTER in wanted:
            yield BACKSCATTER, self.builder.image(header, to_bgr8(result.backscatter))
        if PREVIEW in wanted:
            yield PREVIEW, self.builder.image(header, colour_depth(result.depth, result.open_water))

    def _jpeg_size(self, width: int, height: int) -> tuple[int, int]:
        narrow = min(width, self.jpeg_max_width or width)
        return narrow, max(1, round(height * narrow / width))


def _shrunk(bgr: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Shrink without aliasing. INTER_AREA is quick only when it halves, so the rest is linear."""
    if bgr.shape[1::-1] == size:
        return bgr
    if bgr.shape[1] <= 2 * size[0]:
        return cv2.resize(bgr, size)
    return cv2.resize(_shrunk(bgr, (2 * size[0], 2 * size[1])), size, interpolation=cv2.INTER_AREA)
