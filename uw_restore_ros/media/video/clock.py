"""A track's time stamps, as a container demands them."""

from fractions import Fraction

import av


def exact(ratio: "av.AVRational | Fraction | None") -> Fraction:
    """One of FFmpeg's ratios, or 1 if it is unset. PyAV gives a type of its own from 19 on."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(1)


class Clock:
    """Counts from `origin`, in seconds, and otherwise keeps stamps as long as they rise."""

    def __init__(self, time_base: Fraction, origin: Fraction = Fraction(0)) -> None:
        self._second = 1 / time_base
        self._last: int | None = None
        self._next, self._offset = 0, -round(origin * self._second)

    def tick(self, stamp: int | None, duration: int) -> int:
        now = self._next if stamp is None else stamp + self._offset
        if self._last is not None and now <= self._last:
            if self._last - now > self._second / 4:  # recordings were joined: carry on from here
                self._offset += self._next - now
                now = self._next
            else:
                now = self._last + 1
        self._last, self._next = now, now + duration
        return now

    def stamped(self, packet: av.Packet) -> av.Packet:
        """For a track whose packets are stored in the order in which they are played."""
        packet.pts = packet.dts = self.tick(packet.pts, packet.duration or 1)
        return packet
