"""Video in messages: foxglove's CompressedVideo, FFMPEGPacket, and CompressedImage `h264`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from uw_restore_ros.messages.kinds import CameraMessage, Header

NO_KEY_FRAME = "The video has had no key frame yet, or no SPS and PPS with it."
# FFmpeg's name for a codec, and how labels spell it: `h264`, `libx265`, `hevc;nv12;bgr8;bgr8`.
_CODECS = {"h264": r"264|\bavc", "hevc": "265|hevc", "vp9": "vp9", "libdav1d": "av1"}


class VideoPacket(NamedTuple):
    header: Header
    codec: str
    data: bytes
    ffmpeg_label: str = ""  # of an FFMPEGPacket: codec, and perhaps `;pixels;given as;camera's`


def label_of(message: CameraMessage) -> str:
    return (message.format if hasattr(message, "format") else message.encoding).lower()


def header_of(message: CameraMessage, make: Callable[..., Header]) -> Header:
    """`make` is the class of headers, which a CompressedVideo lacks."""
    if hasattr(message, "header"):
        return message.header
    return make(stamp=message.timestamp, frame_id=message.frame_id)


def video_packet(message: CameraMessage, make: Callable[..., Header]) -> VideoPacket | None:
    """Return the message as part of a video, or None if it is a frame of its own."""
    if not (codec := _codec(label := label_of(message))):
        return None
    data = message.data.tobytes()
    return VideoPacket(header_of(message, make), codec, data, label * hasattr(message, "pts"))


@lru_cache(16)
def _codec(label: str) -> str:
    return next((codec for codec, names in _CODECS.items() if re.search(names, label)), "")
