"""MPEG-TS in UDP datagrams (ITU-T H.222.0)."""

from collections.abc import Iterator

import av

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.streams.coded import MAX_CODED_BYTES, CodedPicture
from uw_restore_ros.media.streams.feed import Link, demuxed
from uw_restore_ros.media.streams.sequence import Packet

TS_SIZE = 188
_SYNC, _STUFFING = 0x47, 0x1FFF
_PROGRAM_MAP = b"\0\2"  # how that table starts
_OPTIONS = {
    "fflags": "+noparse+nofillin",  # a parser would hold each picture for another frame
    "max_packet_size": str(MAX_CODED_BYTES),  # or one of over 200 kB would come in pieces
    # Or the first second is held back, to study its times.
    "analyzeduration": "1",
    "fpsprobesize": "0",
    "max_ts_probe": "0",
    "scan_all_pmts": "0",
}


class TransportStream:
    """Recognises its datagrams, even if cut in mid-packet, and notes losses and new tracks."""

    def __init__(self) -> None:
        self.lost = 0  # at least: a track's counter has only four bits
        self.edition = 1  # rises when the table of tracks changes
        self._rest = b""
        self._tables: dict[int, bytes] = {}
        self._counters: dict[int, int] = {}

    def push(self, datagram: bytes) -> bytes:
        """Return the whole packets that this completes, or nothing if it is no MPEG-TS."""
        if not datagram:
            return b""
        data = self._rest + datagram
        data = data if in_step(data) else _from_first_packet(datagram)
        end = len(data) - len(data) % TS_SIZE
        self._rest = data[end:]
        for at in range(0, end, TS_SIZE):
            track, flags = (data[at + 1] & 0x1F) << 8 | data[at + 2], data[at + 3]
            if track != _STUFFING and flags & 0x10:  # it has a payload
                step = (flags - self._counters.get(track, flags)) % 16
                self.lost += max(step - 1, 0)
                self._counters[track] = flags
            if data[at + 1] & 0x40:  # something starts here
                self._note_table(track, data[at + 4 : at + TS_SIZE], padded=bool(flags & 0x20))
        return data[:end]

    def _note_table(self, track: int, body: bytes, *, padded: bool) -> None:
        payload = body[1 + body[0] :] if padded else body
        if payload.startswith(_PROGRAM_MAP):
            # Programs may share a track, and then take turns.
            program = track << 16 | int.from_bytes(payload[4:6], "big")
            if self._tables.get(program, payload) != payload:
                self.edition, self._tables = self.edition + 1, {}
            self._tables[program] = payload


def in_step(data: bytes) -> bool:
    return len(data) >= TS_SIZE and set(data[::TS_SIZE]) == {_SYNC}


def _from_first_packet(datagram: bytes) -> bytes:
    """Find the packets after a loss. Fewer than five marks in step could be chance."""
    if in_step(datagram):
        return datagram
    start = 0
    while 0 < (start := datagram.find(_SYNC, start + 1, TS_SIZE)) < len(datagram) - 5 * TS_SIZE:
        if in_step(datagram[start:]):
            return datagram[start:]
    return b""


def pictures_in(packets: Iterator[Packet], link: Link) -> Iterator[CodedPicture]:
    """FFmpeg learns the tracks only as it opens, so all packets must be of one edition."""
    pipe = _Datagrams(packets)
    while not pipe.ended:
        try:
            with av.open(pipe, "r", format="mpegts", options=_OPTIONS) as container:
                yield from demuxed(container, link)
        except (av.FFmpegError, RestoreError):
            link.complain("MPEG-TS arrives, but it holds no video that can be decoded")
        pipe.read(TS_SIZE)  # so that each attempt gets further


class _Datagrams:
    """Packets as a file for FFmpeg to read."""

    def __init__(self, packets: Iterator[Packet]) -> None:
        self.ended = False
        self._packets, self._rest = packets, b""

    def read(self, size: int) -> bytes:
        data = self._rest or next((packet.data for packet in self._packets), b"")
        self.ended, self._rest = not data, data[size:]
        return data[:size]
