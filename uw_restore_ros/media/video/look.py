"""A video's pictures, and what a copy has to keep for players to show them the same way."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np

from uw_restore_ros.media.video.clock import exact
from uw_restore_ros.media.video.yuv import BT709, is_full_range

# Matrix, primaries and transfer are numbered as in ITU-T H.273.
_RGB, UNSPECIFIED = 0, 2
# What rides on the frames and cannot be written again, by FFmpeg's name.
_NOT_KEPT = {
    "A53_CC": "closed captions",
    "DOVI_METADATA": "Dolby Vision's metadata for each frame",
    "DYNAMIC_HDR_PLUS": "HDR10+'s metadata for each frame",
    "SPHERICAL": "the mark of a 360-degree video",
    "STEREO3D": "the mark of a 3D video",
}


class TimedPicture(NamedTuple):
    pixels: np.ndarray  # BGR: uint16 for a deep look, else uint8
    pts: int  # in the time base, as is the duration
    duration: int
    turned: bool = False  # rows and columns were swapped to make it upright
    pixel_aspect: Fraction | None = None  # before turning; None is the look's


@dataclass(frozen=True)
class Look:
    time_base: Fraction
    rate: Fraction
    deep: bool = False  # more than 8 bits
    chroma: str = "420"
    matrix: int = BT709
    primaries: int = BT709
    transfer: int = BT709
    full_range: bool = False
    pixel_aspect: Fraction = Fraction(1)
    mastering_display: str = ""  # these two as x264 and x265 take them
    light_level: str = ""

    @classmethod
    def of(cls, stream: av.VideoStream, first: av.VideoFrame) -> "Look":
        """Colour goes by the frame, since a GoPro's container contradicts its stream."""
        layout = first.format
        deep, fields = layout.components[0].bits > 8, 1 + first.interlaced_frame
        return cls(
            time_base=exact(stream.time_base) / fields,
            rate=_frame_rate(stream, first) * fields,
            deep=deep,
            # Hardware players take 8 bits only as 4:2:0.
            chroma=next((name for name in ("422", "444") if deep and name in layout.name), "420"),
            matrix=BT709 if first.colorspace == _RGB else first.colorspace,
            primaries=first.color_primaries or UNSPECIFIED,
            transfer=first.color_trc or UNSPECIFIED,
            full_range=is_full_range(first) and not layout.is_rgb,
            pixel_aspect=exact(stream.sample_aspect_ratio),
            mastering_display=_mastering_display(first),
            light_level=",".join(map(str, side_numbers(first, "CONTENT_LIGHT_LEVEL")[:2])),
        )

    def plain(self) -> "Look":
        """The same timing and shape, for 8-bit pictures in standard colour."""
        return replace(Look(self.time_base, self.rate), pixel_aspect=self.pixel_aspect)


def not_kept(frame: av.VideoFrame) -> list[str]:
    return [name for kind, name in _NOT_KEPT.items() if frame.side_data.get(kind)]


def side_numbers(frame: av.VideoFrame, kind: str) -> list[int]:
    """Return side data whose structure in FFmpeg is all of 32-bit integers."""
    data = frame.side_data.get(kind)
    return np.frombuffer(bytes(data), np.int32).tolist() if data else []


def _frame_rate(stream: av.VideoStream, first: av.VideoFrame) -> Fraction:
    # FFmpeg may guess the rate of an interlaced video's fields.
    stated = stream.codec_context.framerate if first.interlaced_frame else None
    return exact(stated or stream.guessed_rate or stream.average_rate or Fraction(30))


def _mastering_display(frame: av.VideoFrame) -> str:
    numbers = side_numbers(frame, "MASTERING_DISPLAY_METADATA")  # ten fractions, then two flags
    if not numbers or not all(numbers[20:22]) or not all(numbers[1:20:2]):
        return ""
    *points, low, high = np.divide(numbers[:20:2], numbers[1:20:2])
    red, green, blue, white = (f"({x:.0f},{y:.0f})" for x, y in np.reshape(points, (4, 2)) * 50_000)
    return f"G{green}B{blue}R{red}WP{white}L({high * 10_000:.0f},{low * 10_000:.0f})"
