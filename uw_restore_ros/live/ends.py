"""What a source of frames, other sensors and an output each provide."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from uw_restore_ros.engine.known import Known
from uw_restore_ros.engine.result import Result
from uw_restore_ros.live.inbox import Frame
from uw_restore_ros.live.settings import Settings


class Level(IntEnum):
    OK, WARN, ERROR = range(3)  # as in REP 107


class Remark(NamedTuple):
    """Something for the user to know. The text stays the same for as long as its cause lasts."""

    level: Level
    text: str


class Source(Protocol):
    """Puts frames in an inbox."""

    @property
    def name(self) -> str: ...

    def listen(self, settings: Settings) -> None:
        """Start, or catch up with what has changed. Called several times a second."""

    def stop(self) -> None: ...

    def why_silent(self) -> str: ...

    def remarks(self) -> Iterator[Remark]: ...


class Aid(NamedTuple):
    """What others know of a frame, as `Restorer.restore` takes it."""

    known: Known | None = None
    water: np.ndarray | None = None


NO_AID = Aid()


class Sensors(Protocol):
    def listen(self, settings: Settings) -> None: ...

    def stop(self) -> None: ...

    def aid(self, frame: Frame, size: tuple[int, int], settings: Settings) -> Aid:
        """Answer at once, from what has come so far."""

    def remarks(self) -> Iterator[Remark]: ...


class Delivery(Protocol):
    """One frame on its way to one output."""

    @property
    def canvas(self) -> np.ndarray | None:
        """uint8 BGR to draw the picture in, or None if only the small maps are wanted."""

    def send(self, result: Result | None) -> float:
        """Send, and return the seconds spent handing over. Without a result, the frame goes raw."""


class Output(Protocol):
    def poll(self) -> bool:
        """Return whether anyone listens. Called several times a second."""

    def wanted(self, frame: Frame, settings: Settings) -> set[str]:
        """Return the names of what to make of this frame."""

    def prepare(
        self, frame: Frame, raw: np.ndarray, wanted: set[str], settings: Settings
    ) -> Delivery: ...

    def remarks(self) -> Iterator[Remark]: ...
