"""H.264 pictures out of RTP packets (RFC 3550 and RFC 6184).

FFmpeg's receiver is not used. It holds each picture until the next begins, and it also takes the
following UDP port, which on a BlueROV belongs to another stream.
"""

from collections.abc import Iterator

_START = b"\0\0\0\1"
_AGGREGATE, _FRAGMENT = 24, 28  # STAP-A and FU-A
_MAX_BYTES = 16 << 20  # of one coded picture


class Depacketiser:
    def __init__(self) -> None:
        self._picture = bytearray()
        self._fragments = bytearray()
        self._identity = b""
        self._expected = 0

    def push(self, packet: bytes) -> Iterator[bytes]:
        """Take the next packet, and yield the pictures that it completes, in Annex B form."""
        payload = _payload(packet)
        if not payload:
            return
        number, identity = int.from_bytes(packet[2:4], "big"), packet[4:12]  # time and sender
        if identity != self._identity:
            yield from self._finish()  # its last packet was lost
        if number != self._expected or len(self._fragments) > _MAX_BYTES:
            self._fragments.clear()
        self._identity, self._expected = identity, (number + 1) % 65536
        for unit in self._units(payload):
            self._picture += _START + unit
        if packet[1] & 0x80 or len(self._picture) > _MAX_BYTES:  # the marker ends a picture
            yield from self._finish()

    def _units(self, payload: bytes) -> Iterator[bytes]:
        kind = payload[0] & 0x1F
        if 0 < kind < _AGGREGATE:
            yield payload
        elif kind == _AGGREGATE:
            at = 1
            while size := int.from_bytes(payload[at : at + 2], "big"):
                yield payload[at + 2 : at + 2 + size]
                at += 2 + size
        elif kind == _FRAGMENT and len(payload) > 2:
            first, last = payload[1] & 0x80, payload[1] & 0x40
            if first:
                self._fragments = bytearray([payload[0] & 0xE0 | payload[1] & 0x1F])
            if self._fragments:
                self._fragments += payload[2:]
                if last:
                    yield bytes(self._fragments)
                    self._fragments.clear()

    def _finish(self) -> Iterator[bytes]:
        if self._picture:
            yield bytes(self._picture)
            self._picture.clear()


def is_video(packet: bytes) -> bool:
    """Whether it is RTP with a dynamic payload type, as H.264 has, and not RTCP or a stray."""
    return len(packet) >= 12 and packet[0] >> 6 == 2 and packet[1] & 0x7F >= 96


def _payload(packet: bytes) -> bytes:
    """Strip the header, its extension and the padding. Anything but RTP video gives nothing."""
    if not is_video(packet):
        return b""
    start = 12 + 4 * (packet[0] & 0x0F)
    if packet[0] & 0x10:
        start += 4 + 4 * int.from_bytes(packet[start + 2 : start + 4], "big")
    return packet[start : len(packet) - (packet[-1] if packet[0] & 0x20 else 0)]
