"""A video, a bag or the simulated dive, played in real time as if it were a camera."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from uw_restore_ros.live.ends import Remark
from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.kinds import Header

_USUAL_INTERVAL = 1 / 30  # seconds, where the file's times tell nothing
_LONGEST_INTERVAL = 10.0
_CATCH_UP = 0.2  # seconds of lateness that are made up; after more, play goes on from there


class FileSource:
    def __init__(
        self,
        path: Path | None,
        inbox: Inbox,
        settings: Settings,
        calibration: Calibration | None,
        header: Callable[[float, str], Header],
    ) -> None:
        """Raises RestoreError if no frame can be read."""
        from uw_restore_ros.media.recording import Recording  # loads the readers of bags

        self._recording = Recording(path)
        next(self._recording.pictures())
        self.name = self._recording.name
        self.ended, self.problem = False, ""
        self._loop = settings.stream_loop or path is None
        self._inbox, self._settings = inbox, settings
        self._calibration, self._header = calibration, header
        self._stopped = threading.Event()
        self.stop()

    def listen(self, settings: Settings) -> None:
        self._settings = settings
        if self._stopped.is_set():
            self.ended, self._stopped = False, threading.Event()
            threading.Thread(target=self._play, args=(self._stopped,), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def why_silent(self) -> str:
        cause = self.problem or ("it has ended" if self.ended else "there is a gap in it")
        return f"No video from {self.name}: {cause}."

    def remarks(self) -> Iterator[Remark]:
        return iter(())

    def _play(self, stopped: threading.Event) -> None:
        due, before = -np.inf, -np.inf
        try:
            for seconds, bgr in self._pictures():
                step, before = seconds - before, seconds
                due += step if 0 < step <= _LONGEST_INTERVAL else _USUAL_INTERVAL
                if due < (now := time.monotonic()) - _CATCH_UP:
                    due = now
                if stopped.wait(due - now):
                    return
                header = self._header(0.0, self._settings.frame_id)
                self._inbox.put(header, partial(np.asarray, bgr), self._calibration)
        except Exception as error:
            self.problem = str(error).rstrip(".") or repr(error)
        self.ended = True

    def _pictures(self) -> Iterator[tuple[float, np.ndarray]]:
        yield from self._recording.pictures()
        while self._loop:
            yield from self._recording.pictures()
