"""Reading video files."""

import math
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS
from uw_restore_ros.media.light import high_range
from uw_restore_ros.media.orientation import from_display_matrix, upright
from uw_restore_ros.media.video.clock import Clock, exact
from uw_restore_ros.media.video.container import Demuxer
from uw_restore_ros.media.video.fields import Deinterlacer
from uw_restore_ros.media.video.look import Look, TimedPicture, not_kept, side_numbers
from uw_restore_ros.media.video.yuv import to_bgr
from uw_restore_ros.samples import BitDepth, to_bgr8

VIDEO_ENDINGS = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".m2t", ".mpg"}
    | {".mpeg", ".vob", ".mod", ".dv", ".3gp", ".wmv", ".asf", ".flv", ".mxf", ".lrv"}
    | {".h264", ".264", ".h265", ".265", ".hevc"}
)


def is_video(path: Path) -> bool:
    """Go by the name, as `is_image` does. A GoPro's .lrv is only the preview of another file."""
    return path.suffix.lower() in VIDEO_ENDINGS - {".lrv"} and not path.name.startswith(".")


def read_frames(path: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Yield (seconds, upright 8-bit BGR) for each frame of a video that can be decoded."""
    with closing(Video(path)) as video:
        for frame in video.frames():
            yield video.seconds_of(frame), to_bgr8(video.standard(frame))


class Video:
    """An open video file, read once. Reading goes on past damage, which `problems` describes."""

    def __init__(self, path: Path, bits: int = 0, *, key_frames: bool = False) -> None:
        """`bits` is how many low bits of 16-bit grey or RGB are in use. 0 recognises that."""
        self.path, self.depth = path, BitDepth(bits)
        self.problems: list[str] = []
        self._demuxer = Demuxer(path)
        self.container = self._demuxer.container
        try:
            self._describe(key_frames)
        except BaseException:
            self.close()
            raise

    def _describe(self, key_frames: bool) -> None:
        stream = self.container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or not stream.codec_context:
            raise RestoreError(f"{self.path} holds no video that FFmpeg can decode.")
        self._check_size(stream.codec_context.width, stream.codec_context.height)
        stream.codec_context.thread_type = "AUTO"
        if key_frames:
            stream.codec_context.skip_frame = "NONKEY"
        self.stream = stream
        self._aspects: dict[tuple[int, int], Fraction] = {}  # of the pixels, by the frame's size
        self._rest, self._opening = self._decode(), deque[av.VideoFrame | av.Packet]()
        for first in self._rest:
            self._opening.append(first)
            if isinstance(first, av.VideoFrame):
                break
        else:
            raise RestoreError(f"{self.path} is damaged or cut short before its first frame.")
        self.look, self.not_kept = Look.of(stream, first), not_kept(first)
        self.light = high_range(self.look.transfer, self.look.primaries)
        self.fields = 1 + first.interlaced_frame  # pictures in each stored frame
        matrix = side_numbers(first, "DISPLAYMATRIX")
        self._orientation = from_display_matrix(np.array(matrix)) if matrix else 1
        self.size = first.width, first.height  # as stored
        self._aspects[self.size] = self.look.pixel_aspect
        self.origin = self._origin(first)
        self.seconds = (self.container.duration or 0) / av.time_base
        if "matroska" in self.container.format.name:  # which states when it ends instead
            self.seconds = max(0.0, self.seconds - self.origin)
        self.expected_frames = stream.frames * self.fields or round(self.seconds * self.look.rate)

    def close(self) -> None:
        self._demuxer.close()

    def read(
        self, *, keep_bits: bool = True, tracks: Collection[int] = (), every: float = 0
    ) -> Iterator[TimedPicture | av.Packet]:
        """Yield upright frames, and the packets of the streams numbered in `tracks`.

        The clock starts at zero. Over 8 bits gives uint16, with `keep_bits`. `every` takes only
        the frames nearest to that many seconds apart.
        """
        streams = self.container.streams
        clocks = {index: Clock(exact(streams[index].time_base), self.origin) for index in tracks}
        self._find_depth()
        start, due = None, 0.0
        for item in self._whole_frames():
            if isinstance(item, av.Packet):
                if item.stream_index in clocks:
                    yield clocks[item.stream_index].stamped(item)
                continue
            pts = item.pts or 0
            if every:
                start = pts if start is None else start
                middle = float((pts - start + Fraction(item.duration, 2)) * self.look.time_base)
                if middle < due:
                    continue
                due = (middle // every + 1) * every
            aspect = self._aspects[item.width, item.height]
            pixels = upright(self._pixels(item, keep_bits), self._orientation)
            yield TimedPicture(pixels, pts, item.duration, self._orientation > 4, aspect)

    def frames(self, every: float = 0) -> Iterator[TimedPicture]:
        return (item for item in self.read(every=every) if isinstance(item, TimedPicture))

    def standard(self, frame: TimedPicture) -> np.ndarray:
        """Return a frame's pixels as the model takes them: for HLG and PQ, their standard twin."""
        return self.light.twin(frame.pixels) if self.light else frame.pixels

    def seconds_of(self, frame: TimedPicture) -> float:
        return float(frame.pts * self.look.time_base)

    @property
    def changes_size(self) -> bool:
        """As far as the file has been read."""
        return len(self._aspects) > 1

    def largest_size(self) -> tuple[tuple[int, int], Fraction]:
        """Look through the file for its largest frame. Return its size and its pixels' shape."""
        with closing(Video(self.path, key_frames=True)) as again:
            deque(again._rest, maxlen=0)
        return max(again._aspects.items(), key=lambda shape: math.prod(shape[0]))

    def _pixels(self, frame: av.VideoFrame, keep_bits: bool) -> np.ndarray:
        pixels = to_bgr(frame)
        if _has_16_bit_samples(frame.format):
            pixels = self.depth.full_scale(pixels)
        if not (keep_bits and self.look.deep):
            return to_bgr8(pixels)
        return pixels * np.uint16(257) if pixels.dtype == np.uint8 else pixels  # a change of depth

    def _origin(self, first: av.VideoFrame) -> Fraction:
        """The seconds at which picture or sound begins. An encoder's run-up stays before zero."""
        picture = (self._stamp(first) or 0) * exact(self.stream.time_base)
        sounds = [
            track.start_time * track.time_base
            for track in self.container.streams.audio
            if track.start_time is not None and track.time_base
        ]
        return max(min([picture, *sounds]), min(picture, Fraction(0)))

    def _stamp(self, frame: av.VideoFrame) -> int | None:
        # AVI times its frames in decoding order, which is not the order that they come in.
        return frame.dts if self.container.format.name == "avi" else frame.pts

    def _whole_frames(self) -> Iterator[av.VideoFrame | av.Packet]:
        look, fields = self.look, self.fields
        usual = fields * max(1, round(1 / (look.rate * look.time_base)))
        clock, deinterlacer = Clock(look.time_base, self.origin), Deinterlacer(fields)
        for item in self._items():
            if isinstance(item, av.Packet):
                yield item
                continue
            stamp = self._stamp(item)
            item.duration = item.duration * fields or usual
            item.pts = clock.tick(stamp and stamp * fields, item.duration)
            yield from deinterlacer.push(item)
        yield from deinterlacer.flush()

    def _find_depth(self) -> None:
        """Look ahead, so that a dark opening gets the same bit depth as the rest."""
        if (layout := self.stream.codec_context.format) and _has_16_bit_samples(layout):
            with closing(Video(self.path)) as again:
                for item in again._items():
                    if isinstance(item, av.VideoFrame) and _has_16_bit_samples(item.format):
                        self.depth.see(to_bgr(item))
                    if self.depth.settled:
                        return

    def _items(self) -> Iterator[av.VideoFrame | av.Packet]:
        while self._opening:
            yield self._opening.popleft()
        yield from self._rest

    def _decode(self) -> Iterator[av.VideoFrame | av.Packet]:
        damaged = 0
        for packet in self._demuxer.packets():
            if packet.stream_index == self.stream.index:
                frames = self._frames(packet)
                damaged += frames is None or packet.is_corrupt or any(f.is_corrupt for f in frames)
                yield from frames or ()
            else:
                yield packet
        frames = self._frames(None)
        damaged += frames is None or any(frame.is_corrupt for frame in frames)
        yield from frames or ()
        if damage := self._demuxer.damage():
            self.problems.append(damage)
        elif damaged:
            self.problems.append(f"{self.path} is damaged or cut short in {damaged} frame(s).")

    def _frames(self, packet: av.Packet | None) -> list[av.VideoFrame] | None:
        codec = self.stream.codec_context
        try:
            frames = codec.decode(packet)
        except av.FFmpegError:
            return None
        for frame in frames:
            if (size := (frame.width, frame.height)) not in self._aspects:
                self._check_size(*size)
                self._aspects[size] = exact(codec.sample_aspect_ratio)
        return frames

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MAX_PIXELS:
            raise RestoreError(f"{self.path} has frames over {MAX_PIXELS // 10**6} megapixels.")


def _has_16_bit_samples(layout: av.VideoFormat) -> bool:
    """As a machine-vision camera's recorder writes them. YUV always states its true depth."""
    return layout.components[0].bits == 16 and (layout.is_rgb or layout.name.startswith("gray"))
