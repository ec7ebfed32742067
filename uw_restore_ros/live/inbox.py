"""The hand-over from a camera to the frame thread. It holds one frame, so no delay builds up."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from uw_restore_ros.live.tally import Tally


class Frame(NamedTuple):
    header: Any
    decode: Callable[[], np.ndarray]  # put off, so that a skipped frame costs nothing
    arrival: float  # on time.monotonic


class Inbox:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._changed = threading.Condition()
        self._frame: Frame | None = None
        self._closed = False

    def put(self, header: Any, decode: Callable[[], np.ndarray]) -> None:
        """Offer a frame, in place of any that still waits."""
        self._tally.count("received")
        with self._changed:
            if self._frame:
                self._tally.count("skipped")
            self._frame = Frame(header, decode, time.monotonic())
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
