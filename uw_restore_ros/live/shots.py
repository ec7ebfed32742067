"""The restored picture on its way to an encoder's thread, marked whenever it stands still."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from uw_restore_ros.engine.result import Result
from uw_restore_ros.messages.outputs import shrunk
from uw_restore_ros.samples import to_bgr8

STALL = 0.5  # seconds without a frame after which the last must not be taken for live
_REPEAT = 0.1  # seconds between marked frames; a player may hold back the first few
_RED, _WHITE = (32, 32, 208), (255, 255, 255)


class Shot(NamedTuple):
    bgr: np.ndarray
    seconds: float  # on time.monotonic
    stalled: bool = False


class Handover:
    """A `Delivery` that passes the 8-bit picture to another thread, which must not draw on it."""

    def __init__(self, raw: np.ndarray, take: Callable[[np.ndarray, Result | None], None]) -> None:
        self.canvas = np.empty((*raw.shape[:2], 3), np.uint8)
        self._raw, self._take = raw, take

    def send(self, result: Result | None) -> float:
        self._take(to_bgr8(result.image if result else self._raw), result)
        return 0.0


class Shots:
    """Holds the newest `depth` pictures for the one thread that iterates."""

    def __init__(self, depth: int) -> None:
        self.last_drop = -np.inf  # when one was last overtaken
        self._waiting: deque[Shot] = deque(maxlen=depth)
        self._changed = threading.Condition()
        self._closed = False

    def handover(self, raw: np.ndarray, arrival: float) -> Handover:
        return Handover(raw, lambda bgr, result: self.put(Shot(bgr, arrival)))

    def put(self, shot: Shot) -> None:
        with self._changed:
            if len(self._waiting) == self._waiting.maxlen:
                self.last_drop = time.monotonic()
            self._waiting.append(shot)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def __iter__(self) -> Iterator[Shot]:
        last, wait, text = None, None, ""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed, wait)
                shot = self._waiting.popleft() if self._waiting else None
            if shot:
                last, wait, text, taken = shot, STALL, "", time.monotonic()
                yield shot
            elif self._closed:
                return
            elif last:
                now, wait = time.monotonic(), _REPEAT
                if text != (text := f"NO VIDEO  {max(1, round(now - taken))} s"):
                    still = marked(last.bgr, text)
                yield Shot(still, now, stalled=True)


def marked(bgr: np.ndarray, text: str) -> np.ndarray:
    """Return the picture grey and dim, in a red frame, behind a red band that holds `text`."""
    height, width = bgr.shape[:2]
    grey = cv2.convertScaleAbs(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), alpha=0.45)
    still = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, min(width / 560, height / 315)
    weight, middle = max(1, round(2.4 * scale)), height // 2
    (across, tall), _ = cv2.getTextSize(text, font, scale, weight)
    cv2.rectangle(still, (0, 0), (width - 1, height - 1), _RED, max(2, height // 25))
    cv2.rectangle(still, (0, middle - height // 10), (width, middle + height // 10), _RED, -1)
    origin = (width - across) // 2, middle + tall // 2
    cv2.putText(still, text, origin, font, scale, _WHITE, weight, cv2.LINE_AA)
    return still


def narrowed(bgr: np.ndarray, max_width: int) -> np.ndarray:
    """Return the picture at that width or less, with even sides. 0 keeps its size."""
    height, width = bgr.shape[:2]
    if not 0 < max_width < width:
        return bgr
    return shrunk(
        bgr, (max(2, max_width // 2 * 2), 2 * max(1, round(height * max_width / width / 2)))
    )
