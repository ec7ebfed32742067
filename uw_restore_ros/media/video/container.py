"""Opening a video file and reading its packets, as far as they go."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import av
import av.logging
from av.container import InputContainer

from uw_restore_ros.errors import RestoreError

# Before 19, which Python 3.10 cannot have, PyAV refuses a file with a tag that is not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
_LISTENING = threading.Lock()
# For sound that begins late. FFmpeg holds what it reads meanwhile: microseconds, and bytes.
_PATIENT = {"analyzeduration": str(120 * 10**6), "probesize": str(200 << 20)}


class Demuxer:
    """FFmpeg takes a cut for the end of the file, so `damage` also says what else shows one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._complaints: list[tuple[str, str]] = []  # which part of FFmpeg, and what it said
        self._failure = ""
        self._reached = 0.0
        try:
            self.container = self._open({})
            sounds = (one.codec_context for one in self.container.streams.audio)
            if any(sound and not sound.rate for sound in sounds):
                self.container.close()
                self.container = self._open(_PATIENT)
        except (OSError, av.FFmpegError) as error:
            cause = error.strerror
            if any("moov atom not found" in said for _, said in self._complaints):
                cause = (
                    "it is no MP4 or MOV, or was cut short before its index was written. "
                    "A repair tool such as untrunc can rebuild the index"
                )
            raise RestoreError(f"Cannot read {path}: {cause}.") from None
        self._kind = self.container.format.name

    def _open(self, options: dict[str, str]) -> InputContainer:
        # Made absolute, since FFmpeg takes `12:30.mp4` for a protocol and an address.
        name = str(self.path.absolute())
        with self._listening():
            return av.open(name, "r", container_options=options, **ANY_TAGS)

    def close(self) -> None:
        self.container.close()

    def packets(self) -> Iterator[av.Packet]:
        packets = self.container.demux()
        while True:
            try:
                with self._listening() if "matroska" in self._kind else nullcontext():
                    packet = next(packets, None)
            except av.FFmpegError as error:
                self._failure = str(error.strerror)
                return
            if packet is None:
                return
            if packet.size:
                if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = (start + (packet.duration or 0)) * packet.time_base
                    self._reached = max(self._reached, float(end))
                yield packet

    def damage(self) -> str:
        """Once all packets are read, say what is wrong with the file, if anything."""
        if self._ends_early():
            return f"{self.path} was cut short: it ends at {self._reached:.2f} s."
        cause = self._failure
        if "matroska" in self._kind:  # whose reader skips what is broken, and only logs it
            cause = next((said for part, said in self._complaints if part == self._kind), cause)
        return cause and f"{self.path} is damaged or cut short: {cause.rstrip('.')}."

    def _ends_early(self) -> bool:
        streams = self.container.streams
        if "mp4" in self._kind:
            size, indexes = self.path.stat().st_size, (stream.index_entries for stream in streams)
            return any(index[-1].pos + index[-1].size > size for index in indexes if len(index))
        return self._kind == "avi" and any(
            self._reached < (stream.frames - 1) * (stream.time_base or 0)
            for stream in streams.video
        )

    @contextmanager
    def _listening(self) -> Iterator[None]:
        """Collect FFmpeg's errors. Its log is the whole process's, so it is put back as it was."""
        with _LISTENING, av.logging.Capture(local=False) as logs:
            level, skip = av.logging.get_level(), av.logging.get_skip_repeated()
            av.logging.set_level(av.logging.ERROR)
            av.logging.set_skip_repeated(False)
            try:
                yield
            finally:
                av.logging.set_level(level)
                av.logging.set_skip_repeated(skip)
                self._complaints += {(part, said.strip()): None for _, part, said in logs}
