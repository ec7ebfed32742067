"""Counts and timings of frames, written by several threads."""

import threading
import time
from collections import Counter, defaultdict, deque
from statistics import fmean
from typing import Literal, get_args

import numpy as np

# A frame is lost on its way or received, and one that is received meets exactly one fate.
Fate = Literal["skipped", "rejected", "failed", "restored", "passed_raw"]
_FRAMES = ("lost", "damaged", "received", *get_args(Fate))
_PACKETS = ("packets_received", "packets_lost")
RECENT = 5.0  # seconds for which a mishap is recent


class Tally:
    def __init__(self) -> None:
        self.last_rejection = self.last_failure = ""
        self._lock = threading.Lock()
        self._totals: Counter[str] = Counter()
        self._latest: dict[str, float] = {}
        self._latencies: deque[float] = deque(maxlen=300)
        self._stages = _no_stages()
        self._reported = time.monotonic(), self._totals.copy()

    def count(self, event: str, number: int = 1) -> None:
        with self._lock:
            self._totals[event] += number
            self._latest[event] = time.monotonic()

    def time(self, latency: float, stages: dict[str, float]) -> None:
        with self._lock:
            self._latencies.append(latency)
            for stage, seconds in stages.items():
                self._stages[stage].append(seconds)

    def totals(self) -> Counter[str]:
        with self._lock:
            return self._totals.copy()

    def in_hand(self) -> int:
        """Return how many of the frames received have met no fate yet."""
        totals = self.totals()
        return totals["received"] - sum(totals[fate] for fate in get_args(Fate))

    def since(self, event: str) -> float:
        """Return the seconds since this was last counted."""
        return time.monotonic() - self._latest.get(event, -np.inf)

    def lately(self, event: str) -> bool:
        return self.since(event) < RECENT

    def report(self) -> dict[str, str]:
        """Return running totals, recent latency, and rates and stages since the last report."""
        with self._lock:
            now, totals, latencies = time.monotonic(), self._totals.copy(), list(self._latencies)
            (then, before), self._reported = self._reported, (now, totals)
            stages, self._stages = self._stages, _no_stages()
        new = totals - before
        figures = {
            "rate_in_hz": new["received"] / (now - then),
            "rate_out_hz": (new["restored"] + new["passed_raw"]) / (now - then),
        }
        for rank in (50, 95, 99) if latencies else ():
            figures[f"latency_p{rank}_ms"] = 1e3 * float(np.percentile(latencies, rank))
        figures |= {f"stage_{name}_ms": 1e3 * fmean(times) for name, times in stages.items()}
        counts = {f"frames_{event}": str(totals[event]) for event in _FRAMES}
        if (loss := packet_loss(new)) is not None:
            figures["packet_loss_percent"] = loss
        if totals["packets_received"]:
            counts |= {event: str(totals[event]) for event in _PACKETS}
        return counts | {key: f"{figure:.3f}" for key, figure in figures.items()}


def packet_loss(counts: Counter[str]) -> float | None:
    """Return the percentage of packets that were lost, if any were sent."""
    sent = sum(counts[event] for event in _PACKETS)
    return 100 * counts["packets_lost"] / sent if sent else None


def _no_stages() -> defaultdict[str, deque[float]]:
    return defaultdict(lambda: deque(maxlen=3600))  # bounded, as nobody may ask for a report
