"""Coded pictures into a container, as they are."""

from fractions import Fraction
from io import BytesIO

import av
from av.container import OutputContainer

from uw_restore_ros.media.streams.coded import CodedPicture

# The codecs that can be kept, and FFmpeg's name for each without a container.
BARE_FORMATS = {"h264": "h264", "hevc": "hevc", "mjpeg": "mjpeg", "mpeg2video": "mpegvideo"}
_TIME_BASE = Fraction(1, 90_000)
TICK = 0.001  # seconds; Matroska tells no closer frames apart
_DRIFT = 1.0  # seconds by which the sender's clock may part from ours before it is set again


class Muxer:
    def __init__(self, container: OutputContainer, key: CodedPicture) -> None:
        """FFmpeg reads what the header needs from `key`, the first picture."""
        with av.open(BytesIO(key.data), "r", format=BARE_FORMATS[key.coding.name]) as sample:
            self._stream = container.add_stream_from_template(sample.streams.video[0], opaque=True)
        self._stream.time_base = _TIME_BASE
        self._container, self._start = container, key.arrival
        self._offset, self._latest = -(key.seconds or 0.0), 0.0

    def write(self, picture: CodedPicture) -> None:
        packet = av.Packet(picture.data)
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, _TIME_BASE, picture.key
        packet.pts = max(0, round(self._seconds(picture) / _TIME_BASE))
        # A camera may send pictures out of order. Matroska stores no time of decoding.
        packet.dts = 0 if self._container.format.name == "matroska" else packet.pts
        self._container.mux(packet)

    def _seconds(self, picture: CodedPicture) -> float:
        """Go by the sender's clock, which is free of the network's jitter, until it jumps."""
        ours = picture.arrival - self._start
        if picture.seconds is None:
            return ours
        if abs(picture.seconds + self._offset - ours) > _DRIFT:
            self._offset = max(ours, self._latest + TICK) - picture.seconds
        self._latest = picture.seconds + self._offset
        return self._latest
