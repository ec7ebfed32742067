"""The hand-over from a source to the frame thread. It holds one frame, so no delay builds up."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from uw_restore_ros.live.tally import Tally
from uw_restore_ros.media.streams.coded import CodedPicture
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.kinds import Header


class Frame(NamedTuple):
    header: Header
    decode: Callable[[], np.ndarray]  # put off, so that a skipped frame costs nothing
    calibration: Calibration | None
    arrival: float  # on time.monotonic


class Inbox:
    def __init__(self) -> None:
        self.tally = Tally()
        self.keep: Callable[[CodedPicture], None] | None = None  # gets a stream as it was sent
        self._changed = threading.Condition()
        self._frame: Frame | None = None
        self._closed = False

    def put(
        self, header: Header, decode: Callable[[], np.ndarray], calibration: Calibration | None
    ) -> None:
        """Offer a frame, in place of any that still waits."""
        self.tally.count("received")
        with self._changed:
            if self._frame:
                self.tally.count("skipped")
            self._frame = Frame(header, decode, calibration, time.monotonic())
            self._changed.notify()

    def take(self) -> Frame | None:
        """Wait for a frame. None means that the inbox was closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._frame or self._closed)
            frame, self._frame = self._frame, None
            return None if self._closed else frame

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
