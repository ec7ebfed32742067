"""Reading video files."""

from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS
from uw_restore_ros.media.orientation import from_display_matrix, upright
from uw_restore_ros.media.video.writer import Look, TimedPicture
from uw_restore_ros.media.video.yuv import to_bgr
from uw_restore_ros.samples import BitDepth, to_bgr8

VIDEO_ENDINGS = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"}
    | {".wmv", ".asf", ".flv", ".mxf", ".lrv", ".h264", ".264", ".h265", ".265", ".hevc"}
)
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67\x01"  # its id, and the first of eight bytes of size


def read_frames(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Yield (seconds, upright 8-bit BGR) for each frame of a video that can be decoded."""
    with closing(Video(path)) as video:
        for item in video.read(keep_bits=False):
            if isinstance(item, TimedPicture):
                yield float(item.pts * video.look.time_base), item.pixels


class Video:
    """An open video file. Reading goes on past damage, which `problems` then describes."""

    def __init__(self, path: Path, bits: int = 0) -> None:
        """`bits` is how many low bits of 16-bit grey or RGB are in use. 0 recognises that."""
        self.path, self.depth = path, BitDepth(bits)
        self.problems: list[str] = []
        try:
            # Made absolute, since FFmpeg takes `12:30.mp4` for a protocol and an address.
            self.container = av.open(str(path.absolute()), metadata_errors="replace")
        except OSError as error:
            raise RestoreError(f"Cannot read {path}: {error.strerror}.") from None
        except av.FFmpegError:
            raise RestoreError(
                f"Cannot read {path}: it is not a video, or was cut short before its index was "
                "written. An MP4 or MOV that lost power while recording has no index; a repair "
                "tool such as untrunc can rebuild it."
            ) from None
        try:
            self._describe()
        except BaseException:
            self.close()
            raise

    def _describe(self) -> None:
        stream = self.container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or not stream.codec_context:
            raise RestoreError(f"{self.path} holds no video that FFmpeg can decode.")
        codec = stream.codec_context
        if not codec.format:
            raise RestoreError(f"{self.path} is damaged or cut short before its first frame.")
        if codec.width * codec.height > MAX_PIXELS:
            raise RestoreError(f"{self.path} has frames over {MAX_PIXELS // 10**6} megapixels.")
        stream.thread_type = "AUTO"
        self.stream = stream
        self.look = Look.of(stream)
        # A track that was announced but never came has no rate, and no container takes it.
        tracks = self.container.streams.audio
        self.audio = [track for track in tracks if track.codec_context and track.sample_rate]
        seconds = (self.container.duration or 0) / av.time_base
        self.expected_frames = stream.frames or round(seconds * self.look.rate)

    def close(self) -> None:
        self.container.close()

    def read(self, *, keep_bits: bool = True) -> Iterator[TimedPicture | av.Packet]:
        """Yield upright frames and undecoded audio. Over 8 bits gives uint16, with `keep_bits`."""
        usual = max(1, round(1 / (self.look.rate * self.look.time_base)))
        clocks = {stream.index: _Clock(stream.time_base) for stream in (self.stream, *self.audio)}
        orientation = 0
        self._find_depth()
        for item in self._decode():
            if isinstance(item, av.Packet):
                item.pts = item.dts = clocks[item.stream.index].tick(item.pts, item.duration or 1)
                yield item
                continue
            orientation = orientation or _orientation(item)
            pixels = to_bgr(item)
            if _has_16_bit_samples(item.format):
                pixels = self.depth.full_scale(pixels)
            if not (keep_bits and self.look.deep):
                pixels = to_bgr8(pixels)
            elif pixels.dtype == np.uint8:  # the stream changed its depth
                pixels = pixels * np.uint16(257)
            duration = item.duration or usual
            # AVI times its frames in decoding order, which is not the order that they come in.
            stamp = item.dts if self.container.format.name == "avi" else item.pts
            pts = clocks[self.stream.index].tick(stamp, duration)
            yield TimedPicture(upright(pixels, orientation), pts, duration, turned=orientation > 4)
        if not orientation:
            raise RestoreError(f"{self.path} is damaged or cut short before its first frame.")

    def _find_depth(self) -> None:
        """Look ahead, so that a dark opening gets the same bit depth as the rest."""
        if _has_16_bit_samples(self.stream.format):
            with closing(Video(self.path)) as again:
                for item in again._decode():
                    if isinstance(item, av.VideoFrame) and _has_16_bit_samples(item.format):
                        self.depth.see(to_bgr(item))
                    if self.depth.settled:
                        return

    def _decode(self) -> Iterator[av.VideoFrame | av.Packet]:
        damaged = 0
        reached = 0.0
        for packet in self._packets():
            if (start := packet.dts if packet.pts is None else packet.pts) is not None:
                end = (start + (packet.duration or 0)) * packet.time_base
                reached = max(reached, float(end))
            if packet.stream.index == self.stream.index:
                frames = self._frames(packet)
                damaged += frames is None or packet.is_corrupt or any(f.is_corrupt for f in frames)
                yield from frames or ()
            elif packet.stream in self.audio:
                yield packet
        frames = self._frames(None)
        damaged += frames is None or any(frame.is_corrupt for frame in frames)
        yield from frames or ()
        if self._ends_early(reached):
            self.problems.append(
                f"{self.path} was cut short, as by a power loss: it ends at {reached:.2f} s."
            )
        elif damaged:
            self.problems.append(f"{self.path} is damaged or cut short in {damaged} frame(s).")

    def _packets(self) -> Iterator[av.Packet]:
        try:
            yield from (packet for packet in self.container.demux() if packet.size)
        except av.FFmpegError as error:
            self.problems.append(f"{self.path} is damaged or cut short: {error.strerror}.")

    def _frames(self, packet: av.Packet | None) -> list[av.VideoFrame] | None:
        try:
            return self.stream.codec_context.decode(packet)
        except av.FFmpegError:
            return None

    def _ends_early(self, reached: float) -> bool:
        """FFmpeg takes a cut for the end of the file, so compare with what the header promised."""
        kind, size = self.container.format.name, self.path.stat().st_size
        if "mp4" in kind:
            indexes = (stream.index_entries for stream in self.container.streams)
            return any(index[-1].pos + index[-1].size > size for index in indexes if len(index))
        if "matroska" in kind:  # a recording that was never closed claims the largest size
            with self.path.open("rb") as file:
                before, found, after = file.read(128).partition(_MATROSKA_SEGMENT)
            return bool(found) and len(before) + 12 + int.from_bytes(after[:7], "big") > size
        return kind == "avi" and reached < (self.stream.frames - 1) * self.look.time_base


def _has_16_bit_samples(layout: av.VideoFormat) -> bool:
    """As a machine-vision camera's recorder writes them. YUV always states its true depth."""
    return layout.components[0].bits == 16 and (layout.is_rgb or layout.name.startswith("gray"))


def _orientation(frame: av.VideoFrame) -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return from_display_matrix(np.frombuffer(bytes(matrix), np.int32)) if matrix else 1


class _Clock:
    """Keeps a track's stamps as they are, as long as they rise, which containers demand."""

    def __init__(self, time_base: Fraction | None) -> None:
        self._second = 1 / (time_base or 1)
        self._last: int | None = None
        self._next = self._offset = 0

    def tick(self, stamp: int | None, duration: int) -> int:
        now = self._next if stamp is None else stamp + self._offset
        if self._last is not None and now <= self._last:
            if self._last - now > self._second / 4:  # recordings were joined: carry on from here
                self._offset += self._next - now
                now = self._next
            else:
                now = self._last + 1
        self._last, self._next = now, now + duration
        return now
