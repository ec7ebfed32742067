"""Live video over RTP or RTSP, with little delay, reconnecting for as long as it runs."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple, cast

import av

from uw_restore_ros.limits import MAX_PIXELS
from uw_restore_ros.media.streams.address import Address
from uw_restore_ros.media.streams.parameter_sets import ParameterSets
from uw_restore_ros.media.streams.rtp import Depacketiser, is_video
from uw_restore_ros.media.streams.sequence import WAIT, Packet, Sequencer

_SILENCE = 2.0  # seconds without data after which a connection counts as dropped
_RETRY = 0.5  # seconds between attempts
_BEHIND = 0.5  # seconds that decoding may lag before it jumps to the next key frame
_RTSP_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "probesize": "32",
    "analyzeduration": "1",
}


class CodedPicture(NamedTuple):
    decoder: av.VideoCodecContext  # one for each connection
    data: bytes
    arrival: float


class Receiver:
    """Calls `deliver(frame, arrival)` for each frame, with its arrival on `time.monotonic`.

    It calls `count(what, number)` with packets_received and packets_lost, and with frames that
    were damaged, or lost because decoding fell behind. One thread receives and another decodes,
    so that a slow frame neither overflows the socket nor shifts the times.
    """

    def __init__(
        self,
        address: Address,
        deliver: Callable[[av.VideoFrame, float], None],
        count: Callable[[str, int], None],
    ) -> None:
        self.problem = ""
        self._address, self._deliver, self._count = address, deliver, count
        self._sets = ParameterSets()
        self._stopped = threading.Event()
        self._stopped.set()

    def start(self) -> None:
        """Start receiving, unless that is under way."""
        if self._stopped.is_set():
            self.problem, self._stopped = "", threading.Event()
            threading.Thread(target=self._receive, args=(self._stopped,), daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _receive(self, stopped: threading.Event) -> None:
        pictures: SimpleQueue[CodedPicture | None] = SimpleQueue()
        threading.Thread(target=self._decode, args=(pictures,), daemon=True).start()
        connect = self._from_udp if self._address.scheme == "udp" else self._from_rtsp
        while not stopped.is_set():
            try:
                for decoder, data, arrival in connect(stopped):
                    self.problem = ""
                    data = self._sets.completed(decoder.name, data)
                    pictures.put(CodedPicture(decoder, data, arrival))
                problem = "the stream ended"
            except (TimeoutError, av.ExitError):
                self.problem = "nothing arrives. Check that the vehicle sends H.264 to this address"
                continue
            except Exception as error:
                # FFmpeg's whole message would show the address with its password.
                problem = getattr(error, "strerror", None) or type(error).__name__
            if not stopped.is_set():
                self.problem = problem
            stopped.wait(_RETRY)
        pictures.put(None)

    def _decode(self, pictures: "SimpleQueue[CodedPicture | None]") -> None:
        for decoder, data, arrival in iter(pictures.get, None):
            if time.monotonic() - arrival > _BEHIND:
                decoder.flush_buffers()
                self._count("lost", 1)
                continue
            with suppress(av.FFmpegError):  # damage lasts until the next key frame
                for frame in decoder.decode(av.Packet(data)):
                    if frame.is_corrupt:
                        self._count("damaged", 1)
                    self._deliver(frame, arrival)

    def _from_udp(self, stopped: threading.Event) -> Iterator[CodedPicture]:
        decoder, depacketiser = _decoder("h264"), Depacketiser()
        for packet in self._packets(stopped):
            for data in depacketiser.push(packet.data):
                yield CodedPicture(decoder, data, packet.arrival)

    def _packets(self, stopped: threading.Event) -> Iterator[Packet]:
        # Without SO_REUSEADDR, so that a port in use is an error and its stream is not taken away.
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as port:
            port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
            port.bind((self._address.host, self._address.port))
            port.settimeout(WAIT / 4)
            sequencer, heard = Sequencer(), time.monotonic()
            while not stopped.is_set():
                lost = sequencer.lost
                try:
                    packet = Packet(port.recv(65536), time.monotonic())
                except TimeoutError:
                    if time.monotonic() - heard > _SILENCE:
                        raise
                    due = list(sequencer.due(time.monotonic()))
                else:
                    heard = packet.arrival
                    due = list(sequencer.push(packet)) if is_video(packet.data) else []
                if due:
                    self._count("packets_received", len(due))
                if sequencer.lost > lost:
                    self._count("packets_lost", sequencer.lost - lost)
                yield from due

    def _from_rtsp(self, stopped: threading.Event) -> Iterator[CodedPicture]:
        url, timeouts = self._address.secret_url, (3 * _SILENCE, _SILENCE)
        with av.open(url, format="rtsp", options=_RTSP_OPTIONS, timeout=timeouts) as source:
            for video in source.streams.video[:1]:
                decoder = _decoder(video.codec_context.name)
                decoder.extradata = video.codec_context.extradata
                self._sets.completed(decoder.name, decoder.extradata or b"")
                for packet in source.demux(video):
                    if stopped.is_set():
                        return
                    if packet.size:
                        yield CodedPicture(decoder, bytes(packet), time.monotonic())


def _decoder(codec: str) -> av.VideoCodecContext:
    decoder = cast(av.VideoCodecContext, av.CodecContext.create(codec, "r"))
    decoder.thread_type = "SLICE"  # each frame thread would add a frame of delay
    decoder.options = {"max_pixels": str(MAX_PIXELS)}
    return decoder
