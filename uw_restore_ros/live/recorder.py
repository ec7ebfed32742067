"""Recording the restored picture, with the camera's own stream in a file beside it."""

import errno
import os
import threading
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.inbox import Frame
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.live.shots import Handover, Shots
from uw_restore_ros.live.tally import RECENT
from uw_restore_ros.media.streams.coded import CodedPicture
from uw_restore_ros.media.streams.encoder import LiveEncoder, Quality
from uw_restore_ros.media.streams.muxer import BARE_FORMATS
from uw_restore_ros.media.streams.tape import CONTAINERS, Tape

_CRF = 20
_BITS_A_PIXEL = 12  # a second, at most: 25 Mbit/s at 1080p
_PIXELS_A_THREAD = 2_500_000  # up to 1080p takes one, which leaves a core for the pilot's picture


class Take:
    """One recording, from its start to its stop."""

    def __init__(self, path: Path) -> None:
        self.began, self.shots = time.monotonic(), Shots(depth=8)
        self.tape = Tape(path)
        self.unkept = ""  # the camera's codec, if that cannot be kept
        self._camera: Tape | None = None
        self._failure, self._closed = "", False
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="record", daemon=True)
        self._thread.start()

    @property
    def problem(self) -> str:
        return self._failure or self.tape.problem or (self._camera.problem if self._camera else "")

    def keep(self, picture: CodedPicture) -> None:
        self.unkept = "" if picture.coding.name in BARE_FORMATS else picture.coding.name
        with self._lock:
            if picture.key and all(picture.size) and not (self._camera or self._closed):
                try:
                    self._camera = Tape(camera_file(self.tape.path))
                except OSError as error:
                    self._failure = error.strerror or repr(error)
            if self._camera and not self._closed:
                self._camera.put(picture)

    def stop(self) -> None:
        """The files are finished in the background."""
        with self._lock:
            self._closed = True
        self.shots.close()

    def wait(self, seconds: float) -> bool:
        """Return whether they are finished."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def _run(self) -> None:
        encoder = LiveEncoder()
        try:
            for bgr, seconds, stalled in self.shots:
                pixels = bgr.shape[0] * bgr.shape[1]
                bit_rate = max(_BITS_A_PIXEL * pixels, 1_000_000)
                quality = Quality(bit_rate, _CRF, 1 + pixels // _PIXELS_A_THREAD)
                self.tape.put(encoder.encode(bgr, seconds, quality, filler=stalled))
        except Exception as error:
            self._failure = str(error) or repr(error)
        self.stop()
        for tape in filter(None, (self.tape, self._camera)):
            tape.close()


class Recorder:
    """An output. Its methods may be called from any thread."""

    def __init__(self, settings: Settings, say: Callable[[str], object]) -> None:
        """Starts on `record_file`, if that is set. Raises RestoreError for a bad name."""
        self.take: Take | None = None
        self._say, self._problem = say, ""
        self._finishing: list[Take] = []
        self._lock = threading.RLock()
        file = settings.record_file
        self._file = Path(file).expanduser() if file else None
        self._folder = (
            self._file.parent if self._file else Path(settings.record_folder).expanduser()
        )
        if not self._folder.is_dir():
            raise RestoreError(f"Cannot record in {self._folder}: there is no such folder.")
        if self._file and self._file.suffix.lower() not in CONTAINERS:
            raise RestoreError(f"A recording's name must end in one of {', '.join(CONTAINERS)}.")
        if self._file and (error := self.start()) and error.errno != errno.ENOSPC:
            raise RestoreError(f"Cannot record to {self._file}: {error.strerror}.")

    def start(self) -> OSError | None:
        """Record under a name that is not yet taken, or return why not."""
        with self._lock:
            if self.take:
                return None
            wanted = self._file or self._folder / time.strftime("dive-%Y%m%d-%H%M%S.mkv")
            try:
                self.take, self._problem = Take(_unused(wanted)), ""
            except OSError as error:
                self._problem = error.strerror or repr(error)
                return error
            self._say(f"Recording to {self.take.tape.path}")
            return None

    def stop(self) -> None:
        with self._lock:
            if take := self.take:
                self.take = None
                take.stop()
                self._finishing.append(take)

    def keep(self, picture: CodedPicture) -> None:
        if take := self.take:
            take.keep(picture)

    def poll(self) -> bool:
        with self._lock:
            if self.take and self.take.problem:
                self._problem = self.take.problem
                self.stop()
            for take in [each for each in self._finishing if each.wait(0)]:
                self._finishing.remove(take)
                self._problem = self._problem if self.take else self._problem or take.problem
            return bool(self.take)

    def wanted(self, frame: Frame, settings: Settings) -> set[str]:
        return {"picture"} if self.take else set()

    def prepare(
        self, frame: Frame, raw: np.ndarray, wanted: set[str], settings: Settings
    ) -> Handover:
        take = self.take  # it may have stopped since it was asked
        return (take.shots if take else Shots(depth=1)).handover(raw, frame.arrival)

    def remarks(self) -> Iterator[Remark]:
        if problem := self._problem:
            cause = "the disk is full" if problem == os.strerror(errno.ENOSPC) else problem
            yield Remark(Level.ERROR, f"Recording has stopped: {cause}. The picture goes on.")
        if (take := self.take) and time.monotonic() - take.shots.last_drop < RECENT:
            yield Remark(Level.WARN, "The recording misses frames: this computer is too busy.")
        if take and take.unkept:
            yield Remark(
                Level.OK, f"Only the restored picture is recorded: the camera's is {take.unkept}."
            )

    def close(self) -> None:
        self.stop()
        for take in list(self._finishing):
            take.wait(10)
        self.poll()


def camera_file(path: Path) -> Path:
    return path.with_suffix(".camera.mkv")


def _unused(path: Path) -> Path:
    """Return NAME, or else NAME-2 and so on. A restart must not cost the pilot the picture."""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(name for name in names if not any(map(os.path.lexists, (name, camera_file(name)))))
