"""The distance along the optical axis, which gives depth its scale."""

import math
import time
from collections import deque

from rclpy.node import Node
from sensor_msgs.msg import Range

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.messages.kinds import Header, stamp_seconds
from uw_restore_ros.ros.follower import Follower

_KEPT = 2.0  # seconds; with stamps that stay zero or loop, a dead sensor would match for ever


class Scale:
    def __init__(self, node: Node) -> None:
        self._readings: deque[tuple[float, Range]] = deque(maxlen=256)  # newest first
        self._ranges: Follower[Range] = Follower(
            node, lambda reading: self._readings.appendleft((time.monotonic(), reading))
        )

    def listen(self) -> None:
        self._ranges.follow([("range", Range)])

    def stop(self) -> None:
        self._ranges.stop()

    def axis_range(self, header: Header, settings: Settings) -> float:
        """Return metres for the frame with this header, or raise RestoreError saying why not."""
        if settings.fixed_range:
            return settings.fixed_range
        oldest = time.monotonic() - _KEPT - settings.range_tolerance
        recent = [reading for arrival, reading in self._readings.copy() if arrival > oldest]
        if not recent:
            raise RestoreError("Nothing arrives on range. Publish it, or set fixed_range.")
        frame_id = settings.range_frame or header.frame_id
        aligned = [reading for reading in recent if reading.header.frame_id == frame_id]
        if not aligned:
            raise RestoreError(
                f"The range readings are not in the frame {frame_id!r}. If the sensor looks "
                "along the optical axis, set range_frame to its frame_id."
            )
        gaps = [abs(stamp_seconds(reading.header) - stamp_seconds(header)) for reading in aligned]
        if min(gaps) > settings.range_tolerance:
            raise RestoreError("No range reading is within range_tolerance of the frame's stamp.")
        nearest = aligned[gaps.index(min(gaps))]
        metres = nearest.range
        if not (0 < metres < math.inf and nearest.min_range <= metres <= nearest.max_range):
            raise RestoreError("The range reading is outside its sensor's limits.")
        return metres
