"""Frames from a network video stream, stamped on arrival."""

import time
from collections.abc import Callable

import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.media.streams.receiver import Stream, parse_address
from uw_restore_ros.ros.parameters import Settings


class StreamCamera:
    calibration = None  # a stream brings none

    def __init__(self, node: Node, inbox: Inbox, settings: Settings) -> None:
        self._clock, self._inbox, self._settings = node.get_clock(), inbox, settings
        self._address = parse_address(settings.stream)
        self._stream: Stream | None = None

    def listen(self, settings: Settings) -> None:
        self._settings = settings
        self._stream = self._stream or Stream(self._address, self._on_frame)

    def stop(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def name(self) -> str:
        """Return the address without any password."""
        url = self._address
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"

    def why_silent(self) -> str:
        cause = self._stream and self._stream.problem
        return (
            f"No video from {self.name()}: {cause or 'waiting for a key frame of H.264 over RTP'}."
        )

    def _on_frame(self, to_bgr: Callable[[], np.ndarray], arrival: float) -> None:
        age = time.monotonic() - arrival + self._settings.stream_delay
        stamp = Time(nanoseconds=max(self._clock.now().nanoseconds - round(age * 1e9), 0))
        self._inbox.put(Header(stamp=stamp.to_msg(), frame_id=self._settings.frame_id), to_bgr)
