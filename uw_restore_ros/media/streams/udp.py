"""Video sent to a UDP port: RTP or MPEG-TS, told apart by what arrives."""

import errno
import re
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.streams.address import Address
from uw_restore_ros.media.streams.coded import CodedPicture
from uw_restore_ros.media.streams.feed import SILENCE, Link
from uw_restore_ros.media.streams.rtp import Depacketiser, is_rtcp, is_rtp, payload_of
from uw_restore_ros.media.streams.sequence import WAIT, Packet, Sequencer
from uw_restore_ros.media.streams.transport_stream import (
    TS_SIZE,
    TransportStream,
    in_step,
    pictures_in,
)

_TS_IN_RTP = 33  # the payload type
_STRANGERS = {
    (b"\xfd", b"\xfe"): "MAVLink telemetry",
    (b"\0\0\1", b"\0\0\0\1"): "video with no RTP or MPEG-TS round it",
    (b"\xff\xd8",): "JPEG with no RTP round it",
}


def from_udp(address: Address, link: Link) -> Iterator[CodedPicture]:
    for edition, group in groupby(_sorted(_datagrams(address, link), link), itemgetter(0)):
        packets = map(itemgetter(1), group)
        if edition:
            yield from pictures_in(packets, link)
        else:
            depacketiser = Depacketiser(link.complain)
            for packet in packets:
                yield from depacketiser.push(packet)
    raise TimeoutError


def _datagrams(address: Address, link: Link) -> Iterator[Packet]:
    """Yield what arrives, and an empty packet at each pause, until there is silence."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    # Without SO_REUSEADDR, so that a port in use is an error and its stream is not taken away.
    with socket.socket(family, socket.SOCK_DGRAM) as port:
        with suppress(OSError):  # macOS refuses more than its limit, where Linux gives the limit
            port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        _bind(port, address)
        port.settimeout(WAIT / 4)
        heard = time.monotonic()
        while not link.stopped.is_set() and time.monotonic() - heard < SILENCE:
            try:
                data, heard = port.recv(65536), time.monotonic()
            except TimeoutError:
                data = b""
            yield Packet(data, time.monotonic())


def _bind(port: socket.socket, address: Address) -> None:
    host = address.bare_host
    is_group = re.fullmatch(r"2(2[4-9]|3\d)(\.\d+){3}", host)
    try:
        port.bind(("" if is_group and sys.platform == "win32" else host, address.port))
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise RestoreError(
                f"that is not this computer's address. Give udp://0.0.0.0:{address.port}, and have "
                "the vehicle send here"
            ) from None
        raise
    if is_group:
        membership = socket.inet_aton(host) + bytes(4)  # on the interface that routes to it
        port.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, membership)


def _sorted(datagrams: Iterator[Packet], link: Link) -> Iterator[tuple[int, Packet]]:
    """Yield MPEG-TS with its edition, and other RTP with 0. RTP comes in its order."""
    sequencer, transport, wrapped = Sequencer(), TransportStream(), TransportStream()
    for datagram in datagrams:
        lost, data = sequencer.lost + transport.lost, datagram.data
        due: list[Packet] = []
        if whole := b"" if _wraps_ts(data) else transport.push(data):
            link.count("packets_received", len(whole) // TS_SIZE)
            yield transport.edition, datagram._replace(data=whole)
        elif is_rtp(data) and _may_be_video(data):
            due += sequencer.push(datagram)
        elif data and not is_rtcp(data):
            link.complain(_stranger(data))
        due += sequencer.due(datagram.arrival)
        if due:
            link.count("packets_received", len(due))
        if newly := sequencer.lost + transport.lost - lost:
            link.count("packets_lost", newly)
        for packet in due:
            if not _wraps_ts(packet.data):
                yield 0, packet
            elif whole := wrapped.push(payload_of(packet.data)):
                yield -wrapped.edition, packet._replace(data=whole)


def _wraps_ts(data: bytes) -> bool:
    payload = payload_of(data)
    return bool(payload) and len(payload) % TS_SIZE == 0 and in_step(payload)


def _may_be_video(rtp: bytes) -> bool:
    kind = rtp[1] & 0x7F
    return kind in (26, _TS_IN_RTP) or kind >= 35  # JPEG, MPEG-TS, or one that RFC 3551 leaves free


def _stranger(data: bytes) -> str:
    kinds = (kind for starts, kind in _STRANGERS.items() if data.startswith(starts))
    kind = f"RTP of payload type {data[1] & 0x7F}" if is_rtp(data) else next(kinds, "unknown data")
    return f"packets arrive, but they hold {kind}, not H.264, H.265 or MJPEG in RTP, nor MPEG-TS"
