"""RTP packets back in the order sent, each once (RFC 3550)."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

WAIT = 0.1  # seconds for which a missing packet is waited for
_RESTART = 0.25  # seconds without the next packets after which others are followed
_OPENING = 16  # packets to see before choosing the first, unless `WAIT` passes
_LONGEST_GAP = 3000  # packets; RFC 3550 takes more for a restart
_MOST_HELD = 1024
_NUMBERS = 1 << 16


class Packet(NamedTuple):
    data: bytes
    arrival: float  # seconds

    @property
    def number(self) -> int:
        return int.from_bytes(self.data[2:4], "big")

    @property
    def sender(self) -> bytes:
        return self.data[8:12]


class Sequencer:
    """A packet that comes in its turn is passed on at once. Only those behind a gap wait."""

    def __init__(self) -> None:
        self.lost = 0
        self._sender = b""
        self._next = 0
        self._opening = False
        self._heard = -math.inf
        self._held: dict[int, Packet] = {}  # by number, in order of arrival
        # Repeats, or else the first packets of a sender that has started again.
        self._strays: deque[Packet] = deque(maxlen=_MOST_HELD)

    def push(self, packet: Packet) -> Iterator[Packet]:
        """Take a packet, and yield those that are now due."""
        if self._continues(packet):
            self._hold(packet)
        elif packet.arrival - self._heard > _RESTART:
            yield from self.due(math.inf)
            self._restart(packet)
        else:
            self._strays.append(packet)
        yield from self.due(packet.arrival)

    def due(self, now: float) -> Iterator[Packet]:
        """Yield the packets that are next, or have waited long enough."""
        while self._held:
            if self._next not in self._held:
                oldest = next(iter(self._held.values()))
                room = _OPENING if self._opening else _MOST_HELD
                if now - oldest.arrival < WAIT and len(self._held) < room:
                    return
                first = min(self._held, key=self._ahead)
                self.lost += 0 if self._opening else self._ahead(first)
                self._next = first
            packet = self._held.pop(self._next)
            self._next, self._opening = (self._next + 1) % _NUMBERS, False
            yield packet

    def _ahead(self, number: int) -> int:
        return (number - self._next) % _NUMBERS

    def _continues(self, packet: Packet) -> bool:
        return packet.sender == self._sender and self._ahead(packet.number) < _LONGEST_GAP

    def _hold(self, packet: Packet) -> None:
        self._held.setdefault(packet.number, packet)
        self._heard = packet.arrival
        self._strays.clear()

    def _restart(self, packet: Packet) -> None:
        """Start well before `packet`, which need not be the first that was sent."""
        self._sender, self._opening = packet.sender, True
        self._next = (packet.number - _MOST_HELD) % _NUMBERS
        for each in [*filter(self._continues, self._strays), packet]:
            self._hold(each)
