"""A video file that can be played however its writing ends, and that replaces nothing."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue

import av

from uw_restore_ros.media.streams.coded import CodedPicture
from uw_restore_ros.media.streams.muxer import Muxer

# By ending: FFmpeg's format, and the options with which it keeps little in memory.
CONTAINERS = {
    ".mkv": ("matroska", {"cluster_time_limit": "200"}),
    ".mp4": ("mp4", {"movflags": "empty_moov+default_base_moof", "frag_duration": "200000"}),
    ".ts": ("mpegts", {}),
}
_SYNC = 0.5  # seconds after which what was written is forced onto the disk
_MOST_WAITING = 300  # pictures


class Tape:
    """Writes from a thread of its own. A new size or codec goes on in NAME.part2, and so on."""

    def __init__(self, path: Path) -> None:
        """Raises OSError if `path` exists or cannot be made."""
        self.path = path
        self.problem = ""  # why it has stopped
        self._file = _NewFile(path)
        self._queue: SimpleQueue[CodedPicture | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="tape", daemon=True)
        self._thread.start()

    def put(self, picture: CodedPicture) -> None:
        if self._queue.qsize() > _MOST_WAITING and not self.problem:
            self.problem = "the disk is too slow"
            self._queue.put(None)
        if not self.problem:
            self._queue.put(picture)

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join()

    def _run(self) -> None:
        pictures = self._pictures()
        try:
            key = next((each for each in pictures if each.key), None)
            while key and (key := self._write_part(key, pictures)):
                self._file.close()
                self._file = self._next_part()
        except Exception as error:
            self.problem = getattr(error, "strerror", None) or str(error) or repr(error)
        self._file.close()
        with suppress(OSError):
            if not (last := Path(self._file.name)).stat().st_size:
                last.unlink()

    def _write_part(self, key: CodedPicture, rest: Iterator[CodedPicture]) -> CodedPicture | None:
        """Return the picture that needs another part, if one does."""
        kind, options = CONTAINERS[self.path.suffix.lower()]
        options, following = {"flush_packets": "1", **options}, None
        with av.open(self._file, "w", format=kind, container_options=options) as container:
            muxer = Muxer(container, key)
            muxer.write(key)
            for picture in rest:
                if (picture.coding.name, picture.size) == (key.coding.name, key.size):
                    muxer.write(picture)
                elif picture.key:
                    following = picture
                    break
        self._file.sync()
        return following

    def _pictures(self) -> Iterator[CodedPicture]:
        synced = time.monotonic()
        while True:
            with suppress(Empty):
                if not (picture := self._queue.get(timeout=_SYNC)):
                    return
                yield picture
            if time.monotonic() - synced >= _SYNC:
                self._file.sync()
                synced = time.monotonic()

    def _next_part(self) -> "_NewFile":
        parts = (self.path.with_suffix(f".part{number}{self.path.suffix}") for number in count(2))
        return _NewFile(next(part for part in parts if not os.path.lexists(part)))


class _NewFile(FileIO):
    """Keeps a write's error for `sync`, since PyAV would print it and raise another."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "x")
        self._error: OSError | None = None
        with suppress(OSError):  # a power cut must not take its name; Windows opens no folder
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def write(self, data: bytes) -> int:  # type: ignore[override]
        rest = memoryview(data)
        try:
            while rest and not self._error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self._error = error
        return len(data)

    def sync(self) -> None:
        os.fsync(self.fileno())
        if self._error:
            raise self._error
