"""Encoding BGR frames with a given timing and colour coding, and copying audio beside them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.video.yuv import BT709, WEIGHTS, from_bgr, matrix_in_use

WRITABLE_ENDINGS = (".mp4", ".mov", ".m4v", ".mkv", ".ts")

# Matrix, primaries and transfer are numbered as in ITU-T H.273.
_RGB, _UNSPECIFIED = 0, 2


class TimedPicture(NamedTuple):
    pixels: np.ndarray  # BGR: uint16 for a deep look, else uint8
    pts: int  # in the time base, as is the duration
    duration: int
    turned: bool = False  # rows and columns were swapped to make it upright


@dataclass(frozen=True)
class Look:
    """What a copy of a video has to keep for players to show it the same way."""

    time_base: Fraction
    rate: Fraction
    deep: bool = False  # more than 8 bits
    chroma: str = "420"
    matrix: int = BT709
    primaries: int = BT709
    transfer: int = BT709
    full_range: bool = False
    pixel_aspect: Fraction = Fraction(1)

    @classmethod
    def of(cls, stream: Any) -> "Look":
        codec, layout = stream.codec_context, stream.codec_context.format
        return cls(
            time_base=stream.time_base,
            rate=stream.guessed_rate or stream.average_rate or Fraction(30),
            deep=layout.components[0].bits > 8,
            chroma=next((name for name in ("422", "444") if name in layout.name), "420"),
            matrix=BT709 if codec.colorspace == _RGB else codec.colorspace,
            primaries=codec.color_primaries or _UNSPECIFIED,
            transfer=codec.color_trc or _UNSPECIFIED,
            full_range=codec.color_range == ColorRange.JPEG and not layout.is_rgb,
            pixel_aspect=stream.sample_aspect_ratio or Fraction(1),
        )


class VideoWriter:
    """Writes H.264, or 10-bit H.265 for a deep look, at the size of the first frame."""

    def __init__(
        self,
        path: Path,
        look: Look,
        *,
        audio: Sequence[av.AudioStream] = (),
        tags: Mapping[str, str] | None = None,
        crf: int = 18,
    ) -> None:
        self._look = look
        self._container = av.open(str(path.absolute()), "w")
        self._container.metadata.update(tags or {})
        codec = "libx265" if look.deep else "libx264"
        self._stream: Any = self._container.add_stream(codec, rate=look.rate)
        # Without B-frames packets stay in order, so a container holds any timing exactly.
        self._stream.options = {"preset": "veryfast", "crf": str(crf), "bf": "0"}
        if look.deep:
            self._stream.options["x265-params"] = "log-level=none:bframes=0"
            if path.suffix.lower() in (".mp4", ".mov", ".m4v"):
                self._stream.codec_tag = "hvc1"  # the only tag that Apple's players take
        self._audio = {stream.index: self._add_audio(stream, path) for stream in audio}
        self._durations: dict[int, int] = {}
        self._early_audio: list[av.Packet] = []  # held until a frame has given the size
        self._started = False

    def _add_audio(self, source: av.AudioStream, path: Path) -> av.AudioStream:
        try:
            stream = self._container.add_stream_from_template(source)
        except ValueError:
            raise RestoreError(
                f"A {path.suffix} file cannot hold this video's {source.name} audio. "
                "Give an output that ends in .mkv or .mov."
            ) from None
        stream.metadata.update(source.metadata)
        return stream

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

    def write(self, frame: TimedPicture) -> None:
        if not self._started:
            self._start(frame)
        codec = self._stream.codec_context
        pixels = frame.pixels
        if pixels.shape[:2] != (codec.height, codec.width):
            pixels = cv2.resize(pixels, (codec.width, codec.height))
        picture = from_bgr(pixels, codec.pix_fmt, self._matrix, self._look.full_range)
        picture.pts, picture.time_base = frame.pts, self._look.time_base
        self._durations[frame.pts] = frame.duration
        self._encode(picture)
        while self._early_audio:
            self.copy_audio(self._early_audio.pop(0))

    def copy_audio(self, packet: av.Packet) -> None:
        if not self._started:
            self._early_audio.append(packet)
            return
        packet.stream = self._audio[packet.stream.index]
        self._container.mux(packet)

    def _start(self, frame: TimedPicture) -> None:
        look, codec = self._look, self._stream.codec_context
        height, width = frame.pixels.shape[:2]
        codec.width, codec.height = width, height
        chroma = "444" if width % 2 or height % 2 else look.chroma  # halving needs even sizes
        codec.pix_fmt = f"yuv{chroma}p" + ("10le" if look.deep else "")
        codec.time_base = self._stream.time_base = look.time_base
        codec.sample_aspect_ratio = 1 / look.pixel_aspect if frame.turned else look.pixel_aspect
        codec.colorspace = look.matrix if look.matrix in WEIGHTS else _UNSPECIFIED
        codec.color_primaries, codec.color_trc = look.primaries, look.transfer
        codec.color_range = ColorRange.JPEG if look.full_range else ColorRange.MPEG
        codec.thread_type = "AUTO"
        self._matrix = matrix_in_use(look.matrix, width if frame.turned else height)
        self._started = True

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = self._durations.pop(packet.pts)
            self._container.mux(packet)


def write_video(path: Path, frames: Iterable[np.ndarray], rate: float = 30.0) -> None:
    """Write 8-bit BGR frames as H.264, `rate` a second."""
    exact_rate = Fraction(rate).limit_denominator(1001)
    with VideoWriter(path, Look(time_base=1 / exact_rate, rate=exact_rate)) as writer:
        for index, pixels in enumerate(frames):
            writer.write(TimedPicture(pixels, pts=index, duration=1))
