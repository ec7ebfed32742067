"""Encoding BGR frames with a given timing and colour coding, and other tracks beside them."""

from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from uw_restore_ros.media.video.cargo import CONTAINERS, Cargo
from uw_restore_ros.media.video.look import UNSPECIFIED, Look, TimedPicture
from uw_restore_ros.media.video.yuv import WEIGHTS, from_bgr, matrix_in_use

WRITABLE_ENDINGS = tuple(CONTAINERS)
# MP4 and MOV have places for these. Any other is dropped, unless all are stored under their names.
_USUAL_TAGS = {"title", "artist", "comment", "copyright", "date", "creation_time", "timecode"}
_USUAL_TAGS |= {"location", "location-eng"}


class VideoWriter:
    """Writes H.264, or 10-bit H.265 for a deep look.

    The size, before turning, is `size` or else the first frame's. Others are fitted between bars.
    """

    def __init__(
        self,
        path: Path,
        look: Look,
        *,
        cargo: Cargo | None = None,
        size: tuple[int, int] | None = None,
        crf: int = 18,
    ) -> None:
        self._look, self._size = look, size
        cargo, kind = cargo or Cargo(), CONTAINERS.get(path.suffix.lower())
        quicktime = kind in ("mp4", "mov")
        named = quicktime and any(key.lower() not in _USUAL_TAGS for key in cargo.tags)
        options = {"movflags": "use_metadata_tags"} if named else {}
        self._container = av.open(str(path.absolute()), "w", kind, container_options=options)
        self._container.metadata.update(cargo.tags)
        self._container.set_chapters(cargo.chapters)
        codec = "libx265" if look.deep else "libx264"
        self._stream: Any = self._container.add_stream(codec, rate=look.rate)
        self._stream.metadata.update(cargo.picture_tags)
        # Without B-frames packets stay in order, so a container holds any timing exactly.
        encoder = self._stream.codec_context
        encoder.options = {"preset": "veryfast", "crf": str(crf), "bf": "0", **_tuning(look)}
        if look.deep and quicktime:
            encoder.codec_tag = "hvc1"  # the only tag that Apple's players take
        self._tracks = {one.source.index: one.added_to(self._container) for one in cargo.routes}
        self.spoilt = Counter[int]()  # packets that could not be carried, by the source's track
        self._durations: dict[int, int] = {}
        self._early = deque[av.Packet]()  # held until a frame has given the size
        self._started = False

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            with suppress(av.FFmpegError):
                self._container.close()
            return
        with self._container:
            if self._started:
                self._encode(None)
                for index in self._tracks:
                    self._carry(index, None)

    def write(self, frame: TimedPicture) -> None:
        if not self._started:
            self._start(frame)
        codec = self._stream.codec_context
        picture = from_bgr(self._fitted(frame), codec.pix_fmt, self._matrix, self._look.full_range)
        picture.pts, picture.time_base = frame.pts, self._look.time_base
        self._durations[frame.pts] = frame.duration
        self._encode(picture)
        while self._early:
            self.carry(self._early.popleft())

    def carry(self, packet: av.Packet) -> None:
        """Take a packet of one of the cargo's tracks."""
        if self._started:
            self._carry(packet.stream_index, packet)
        else:
            self._early.append(packet)

    def _carry(self, index: int, packet: av.Packet | None) -> None:
        try:
            self._container.mux(list(self._tracks[index].packets(packet)))
        except OSError:
            raise
        except (av.FFmpegError, ValueError):
            self.spoilt[index] += 1

    def _start(self, frame: TimedPicture) -> None:
        look, codec = self._look, self._stream.codec_context
        height, width = frame.pixels.shape[:2]
        if self._size:
            width, height = self._size[::-1] if frame.turned else self._size
        codec.width, codec.height = width, height
        chroma = "444" if width % 2 or height % 2 else look.chroma  # halving needs even sizes
        codec.pix_fmt = f"yuv{chroma}p" + ("10le" if look.deep else "")
        codec.time_base = self._stream.time_base = look.time_base
        codec.sample_aspect_ratio = 1 / look.pixel_aspect if frame.turned else look.pixel_aspect
        codec.colorspace = look.matrix if look.matrix in WEIGHTS else UNSPECIFIED
        codec.color_primaries, codec.color_trc = look.primaries, look.transfer
        codec.color_range = ColorRange.JPEG if look.full_range else ColorRange.MPEG
        codec.thread_type = "AUTO"
        self._matrix = matrix_in_use(look.matrix, width if frame.turned else height)
        self._started = True

    def _fitted(self, frame: TimedPicture) -> np.ndarray:
        codec, (height, width) = self._stream.codec_context, frame.pixels.shape[:2]
        if (width, height) == (codec.width, codec.height):
            return frame.pixels
        stretch = (frame.pixel_aspect or self._look.pixel_aspect) / self._look.pixel_aspect
        shown = width / stretch if frame.turned else width * stretch
        scale = min(codec.width / shown, Fraction(codec.height, height))
        width, height = max(1, round(shown * scale)), max(1, round(height * scale))
        left, top = (codec.width - width) // 2, (codec.height - height) // 2
        canvas = np.zeros((codec.height, codec.width, 3), frame.pixels.dtype)
        inside = canvas[top : top + height, left : left + width]
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        cv2.resize(frame.pixels, (width, height), dst=inside, interpolation=method)
        return canvas

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = self._durations.pop(packet.pts)
            self._container.mux(packet)


def _tuning(look: Look) -> dict[str, str]:
    if look.deep:
        hdr = {"master-display": look.mastering_display, "max-cll": look.light_level}
        option, values = "x265-params", {"log-level": "none", "bframes": "0", **hdr}
    else:
        hdr = {"mastering-display": look.mastering_display, "cll": look.light_level}
        option, values = "x264-params", hdr
    return {option: ":".join(f"{key}={value}" for key, value in values.items() if value)}


def write_video(path: Path, frames: Iterable[np.ndarray], rate: float = 30.0) -> None:
    """Write 8-bit BGR frames as H.264, `rate` a second."""
    exact_rate = Fraction(rate).limit_denominator(1001)
    with VideoWriter(path, Look(time_base=1 / exact_rate, rate=exact_rate)) as writer:
        for index, pixels in enumerate(frames):
            writer.write(TimedPicture(pixels, pts=index, duration=1))
