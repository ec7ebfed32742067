"""Pictures as they travel: compressed, and not yet decoded."""

from typing import NamedTuple

Size = tuple[int, int]  # width, height
MAX_CODED_BYTES = 16 << 20  # of one picture


class Coding(NamedTuple):
    """What a decoder must be told."""

    name: str  # FFmpeg's
    extradata: bytes = b""
    layout: tuple[int, int, str] | None = None  # of raw video: width, height and pixel format


H264, HEVC, MJPEG = Coding("h264"), Coding("hevc"), Coding("mjpeg")


class CodedPicture(NamedTuple):
    coding: Coding
    data: bytes  # H.264 and H.265 are in Annex B form
    arrival: float  # on time.monotonic
    seconds: float | None = None  # when it is to be shown, on the sender's clock
    key: bool = False  # whether decoding can start here
    size: Size = (0, 0)  # unknown until it has been decoded
