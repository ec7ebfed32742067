"""Pictures out of RTP packets (RFC 3550), in whichever codec they turn out to be.

FFmpeg's receiver is not used. It must be told the codec, which BlueOS's packets do not name. It
holds each picture until the next begins. And it takes the following UDP port too, which on a
BlueROV belongs to another stream.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from uw_restore_ros.media.streams import rtp_jpeg, rtp_units
from uw_restore_ros.media.streams.coded import (
    H264,
    HEVC,
    MAX_CODED_BYTES,
    MJPEG,
    CodedPicture,
    Coding,
)
from uw_restore_ros.media.streams.sequence import Packet

CLOCK = 90_000  # Hz


class PayloadFormat(NamedTuple):
    fits: Callable[[bytes], bool]  # whether a payload's header could be this codec's
    join: Callable[[list[bytes]], bytes]  # an empty payload stands for lost packets


_FORMATS = {
    H264: PayloadFormat(rtp_units.fits_h264, rtp_units.join_h264),
    HEVC: PayloadFormat(rtp_units.fits_hevc, rtp_units.join_hevc),
    MJPEG: PayloadFormat(rtp_jpeg.fits, rtp_jpeg.join),
}


class Depacketiser:
    def __init__(self, complain: Callable[[str], object] = lambda problem: None) -> None:
        """`complain` is told of each picture that cannot be read."""
        self._complain = complain
        self._payloads: list[bytes] = []
        self._bytes = 0
        self._last = Packet(b"", 0.0)
        self._coding = H264

    def push(self, packet: Packet) -> Iterator[CodedPicture]:
        """Take the next packet, and yield the pictures that it completes."""
        if not (payload := payload_of(packet.data)):
            return
        if packet.data[4:12] != self._last.data[4:12]:  # time and sender
            yield from self._finish()  # its last packet was lost
        elif packet.number != (self._last.number + 1) % 65536:
            self._payloads.append(b"")
        self._payloads.append(payload)
        self._last, self._bytes = packet, self._bytes + len(packet.data)
        if packet.data[1] & 0x80 or self._bytes > MAX_CODED_BYTES:  # the marker ends a picture
            yield from self._finish()

    def _finish(self) -> Iterator[CodedPicture]:
        payloads, self._payloads, self._bytes = self._payloads, [], 0
        if not payloads:
            return
        header, coding = self._last.data, self._recognise([each for each in payloads if each])
        try:
            data = _FORMATS[coding].join(payloads) if coding else b""
        except ValueError as error:
            self._complain(str(error))
            return
        if coding and data:
            self._coding, seconds = coding, int.from_bytes(header[4:8], "big") / CLOCK
            yield CodedPicture(coding, data, self._last.arrival, seconds)
        elif all(payloads):
            self._complain(
                f"RTP packets of payload type {header[1] & 0x7F} arrive, but they are not H.264, "
                "H.265 or MJPEG. Set the camera to one of those"
            )
        else:
            self._complain("too many packets are lost")

    def _recognise(self, payloads: list[bytes]) -> Coding | None:
        """Take the codec that most of the headers fit. In a tie, that of the last picture wins."""
        best, most = None, len(payloads) // 2
        for coding in (self._coding, *_FORMATS):
            if (fitting := sum(map(_FORMATS[coding].fits, payloads))) > most:
                best, most = coding, fitting
            if most == len(payloads):
                break
        return best


def is_rtp(data: bytes) -> bool:
    return len(data) >= 12 and data[0] >> 6 == 2 and not is_rtcp(data)


def is_rtcp(data: bytes) -> bool:
    return len(data) >= 4 and data[0] >> 6 == 2 and 192 <= data[1] < 224  # RFC 5761


def payload_of(packet: bytes) -> bytes:
    """Strip the header, its extension and the padding. Anything but RTP gives nothing."""
    if not is_rtp(packet):
        return b""
    start = 12 + 4 * (packet[0] & 0x0F)
    if packet[0] & 0x10:
        start += 4 + 4 * int.from_bytes(packet[start + 2 : start + 4], "big")
    return packet[start : len(packet) - (packet[-1] if packet[0] & 0x20 else 0)]
