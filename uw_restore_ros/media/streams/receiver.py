"""Live video over RTP or RTSP, with little delay, reconnecting for as long as it is open."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any
from urllib.parse import SplitResult, urlsplit

import av
import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS
from uw_restore_ros.media.streams.rtp import Depacketiser
from uw_restore_ros.media.video.yuv import to_bgr

_SILENCE = 2.0  # seconds without data after which a connection counts as dropped
_RETRY = 0.5  # seconds between attempts
_BEHIND = 0.5  # seconds that decoding may lag before it jumps to the next key frame
_RTSP_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "probesize": "32",
    "analyzeduration": "1",
}


def parse_address(text: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(text.strip())
        if (url.scheme == "udp" and url.port) or (url.scheme == "rtsp" and url.hostname):
            return url
    raise RestoreError(
        "The stream must be udp://0.0.0.0:PORT, for RTP H.264 sent to this computer, "
        "or rtsp://HOST:PORT/PATH."
    )


class Stream:
    """Calls `deliver(to_bgr, arrival)` for each frame, with its arrival on `time.monotonic`.

    One thread receives and another decodes, so that a slow frame neither overflows the socket
    nor shifts the times.
    """

    def __init__(
        self, address: SplitResult, deliver: Callable[[Callable[[], np.ndarray], float], None]
    ) -> None:
        self.problem = ""
        self._address, self._deliver = address, deliver
        self._closed = threading.Event()
        self._pictures: SimpleQueue[tuple[Any, bytes, float] | None] = SimpleQueue()
        for work in (self._receive, self._decode):
            threading.Thread(target=work, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._pictures.put(None)

    def _receive(self) -> None:
        connect = self._from_udp if self._address.scheme == "udp" else self._from_rtsp
        while not self._closed.is_set():
            try:
                for decoder, picture in connect():
                    self.problem = ""
                    self._pictures.put((decoder, picture, time.monotonic()))
                self.problem = "the stream ended"
            except (TimeoutError, av.ExitError):
                self.problem = "nothing arrives. Check that the vehicle sends H.264 to this address"
                continue
            except Exception as error:
                # FFmpeg's whole message would show the address with its password.
                self.problem = getattr(error, "strerror", None) or type(error).__name__
            self._closed.wait(_RETRY)

    def _decode(self) -> None:
        for decoder, picture, arrival in iter(self._pictures.get, None):
            if time.monotonic() - arrival > _BEHIND:
                decoder.flush_buffers()
                continue
            with suppress(av.FFmpegError):  # damage lasts until the next key frame
                for frame in decoder.decode(av.Packet(picture)):
                    self._deliver(partial(to_bgr, frame), arrival)

    def _from_udp(self) -> Iterator[tuple[Any, bytes]]:
        # Without SO_REUSEADDR, so that a port in use is an error and its stream is not taken away.
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as port:
            port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
            port.bind((self._address.hostname or "", self._address.port))
            port.settimeout(_SILENCE)
            decoder, depacketiser = _decoder("h264"), Depacketiser()
            while not self._closed.is_set():
                for picture in depacketiser.push(port.recv(65536)):
                    yield decoder, picture

    def _from_rtsp(self) -> Iterator[tuple[Any, bytes]]:
        url, timeouts = self._address.geturl(), (3 * _SILENCE, _SILENCE)
        with av.open(url, format="rtsp", options=_RTSP_OPTIONS, timeout=timeouts) as source:
            for video in source.streams.video[:1]:
                decoder = _decoder(video.codec_context.name)
                decoder.extradata = video.codec_context.extradata
                for packet in source.demux(video):
                    if self._closed.is_set():
                        return
                    if packet.size:
                        yield decoder, bytes(packet)


def _decoder(codec: str) -> Any:
    decoder = av.CodecContext.create(codec, "r")
    decoder.thread_type = "SLICE"  # each frame thread would add a frame of delay
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    return decoder
