"""Restored video as messages of the kind that its camera sent."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import av
import numpy as np

from uw_restore_ros.media.bags.topics import Topic
from uw_restore_ros.media.bags.types import FOXGLOVE, described, ros_type
from uw_restore_ros.media.video.yuv import BT601, from_bgr
from uw_restore_ros.messages.kinds import Header
from uw_restore_ros.messages.topics import RESTORED, TRANSPORTS

_RATE = 30  # only a unit for the bit rate: the messages carry the times
_KEY_INTERVAL = 30


class VideoMessages:
    """H.264 with one frame a message, no B-frames, and SPS and PPS at each key frame."""

    def __init__(self, camera: Topic, example: Any, frame_bytes: float, crf: int) -> None:
        """`example` is any message of the camera. Frames take `frame_bytes` at most, on average."""
        kind = ros_type(camera)
        self._like = described(Topic("", kind)) if kind == FOXGLOVE else camera
        transports = {TRANSPORTS[name]: name for name in ("ffmpeg", "foxglove")}
        self.name = f"{RESTORED}/{transports.get(kind, 'h264')}"
        self._example, self._count = example, 0
        # The buffer starts full, so a short clip gets a short one.
        buffered = min(2 * _RATE, max(1, camera.count / 10))
        self._options = {
            "preset": "superfast",
            "tune": "zerolatency",
            "crf": str(crf),
            "maxrate": str(max(1000, round(8 * frame_bytes * _RATE))),
            "bufsize": str(max(1000, round(8 * frame_bytes * buffered))),
        }
        self._encoder: av.VideoCodecContext | None = None

    def topic(self, name: str) -> Topic:
        return replace(self._like, name=name, qos=[], metadata={}, former_name="")

    def message(self, header: Header, bgr: np.ndarray) -> Any:
        height, width = bgr.shape[:2]
        layout = "yuv444p" if height % 2 or width % 2 else "yuv420p"
        if not self._encoder or (self._encoder.height, self._encoder.width) != (height, width):
            self._encoder = self._opened(width, height, layout)
        # ffmpeg_image_transport takes BT.601 for granted, and other players read the tag.
        frame = from_bgr(bgr, layout, BT601, full_range=False)
        frame.pts = self._count = self._count + 1
        [packet] = self._encoder.encode(frame)
        fields = {
            "header": header,
            "timestamp": header.stamp,
            "frame_id": header.frame_id,
            "format": "h264",
            "encoding": "h264",
            "width": width,
            "height": height,
            "pts": frame.pts,
            "flags": int(packet.is_keyframe),
            "data": np.frombuffer(bytes(packet), np.uint8),
        }
        if ";" in getattr(self._example, "encoding", ""):  # as its newer releases have it
            fields["encoding"] = f"h264;{layout};bgr8;bgr8"
        own = {name: value for name, value in fields.items() if hasattr(self._example, name)}
        return replace(self._example, **own)

    def _opened(self, width: int, height: int, layout: str) -> av.VideoCodecContext:
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt = width, height, layout
        encoder.time_base, encoder.framerate = Fraction(1, _RATE), Fraction(_RATE)
        encoder.colorspace, encoder.gop_size = BT601, _KEY_INTERVAL
        encoder.options = dict(self._options)
        return encoder
