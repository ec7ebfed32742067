"""Decoding a camera's video packets, each of which needs those before it."""

import re
from contextlib import suppress
from typing import NamedTuple, cast

import av

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS
from uw_restore_ros.messages.packets import VideoPacket

# The start of a unit that holds part of a picture, in Annex B of each standard.
_SLICES = {
    "h264": re.compile(b"\0\0\1[\x01\x05\x21\x25\x41\x45\x61\x65]"),
    "hevc": re.compile(b"\0\0\1[\0-\x3f]"),
}
_MOSAIC = re.compile("[^;]*;[^;]*;bayer")
_HELD_BYTES = 1 << 16
PENDING = 64  # packets; no codec holds a picture back for longer
_UNTAGGED, _BT601 = 2, 6  # matrices, as H.273 numbers them


class VideoPicture(NamedTuple):
    packet: VideoPacket  # the one that held it
    frame: av.VideoFrame


def has_picture(packet: VideoPacket) -> bool:
    """Some cameras send SPS, PPS and SEI in messages of their own."""
    slices = _SLICES.get(packet.codec)
    return not slices or b"\0\0\1" not in packet.data[:4] or bool(slices.search(packet.data))


class VideoDecoder:
    def __init__(self) -> None:
        self.started = False  # whether a key frame has come
        self._codec = ""
        self._context: av.VideoCodecContext | None = None
        self._pending: dict[int, VideoPacket] = {}
        self._count = 0
        self._held = b""

    def decode(self, packet: VideoPacket) -> list[VideoPicture]:
        """Return the pictures that are now due. There are none before the first key frame."""
        if _MOSAIC.match(packet.ffmpeg_label):
            raise RestoreError("The video holds a Bayer mosaic. Have its encoder take bgr8.")
        if packet.codec != self._codec or self._context is None:
            self._codec, self._context = packet.codec, _context(packet.codec)
            self.restart()
        data = self._held + packet.data
        if not has_picture(packet):
            self._held = data[-_HELD_BYTES:]  # FFmpeg refuses SPS and PPS that come alone
            return []
        self._held = b""
        if not data:  # which would end the stream
            raise RestoreError("The frame is empty.")
        coded = av.Packet(data)
        coded.pts = self._count = self._count + 1
        self._pending[self._count] = packet
        self._pending.pop(self._count - PENDING, None)
        try:
            return self._pictures(self._context.decode(coded))
        except av.FFmpegError as error:
            if not self.started:
                return []
            raise RestoreError(f"The video frame is damaged: {error.strerror}.") from error

    def finish(self) -> list[VideoPicture]:
        """Return the pictures that were held back to be put in order, and restart."""
        pictures = []
        with suppress(av.FFmpegError):
            pictures = self._pictures(self._context.decode(None) if self._context else [])
        self.restart()
        return pictures

    def restart(self) -> None:
        """Wait for the next key frame. SPS and PPS are kept, as cameras seldom repeat them."""
        if self._context:
            self._context.flush_buffers()
        self._pending.clear()
        self.started = False

    def _pictures(self, frames: list[av.VideoFrame]) -> list[VideoPicture]:
        pictures = []
        for frame in frames:
            if packet := self._pending.get(frame.pts or 0):
                # ffmpeg_image_transport converts by BT.601 at any size, and does not say so.
                if packet.ffmpeg_label and frame.colorspace == _UNTAGGED:
                    frame.colorspace = _BT601
                pictures.append(VideoPicture(packet, frame))
                self.started = True
        return pictures


def _context(codec: str) -> av.VideoCodecContext:
    context = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
    context.thread_type = "SLICE"  # each frame thread would add a frame of delay
    context.options = {"max_pixels": str(MAX_PIXELS)}
    return context
