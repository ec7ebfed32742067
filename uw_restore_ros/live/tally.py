"""Counts and timings of frames, written by several threads."""

import threading
import time
from collections import Counter, defaultdict, deque
from statistics import fmean

import numpy as np

# A frame is lost in DDS or received; one received meets exactly one of the other four fates.
_FATES = ("lost", "received", "skipped", "rejected", "restored", "passed_raw")


class Tally:
    def __init__(self) -> None:
        self.last_rejection = ""
        self._lock = threading.Lock()
        self._totals: Counter[str] = Counter()
        self._latest: dict[str, float] = {}
        self._latencies: deque[float] = deque(maxlen=300)
        self._stages: defaultdict[str, list[float]] = defaultdict(list)
        self._reported = time.monotonic(), self._totals.copy()

    def count(self, fate: str, frames: int = 1) -> None:
        with self._lock:
            self._totals[fate] += frames
            self._latest[fate] = time.monotonic()

    def time(self, latency: float, stages: dict[str, float]) -> None:
        with self._lock:
            self._latencies.append(latency)
            for stage, seconds in stages.items():
                self._stages[stage].append(seconds)

    def since(self, fate: str) -> float:
        """Return the seconds since a frame last met this fate."""
        return time.monotonic() - self._latest.get(fate, -np.inf)

    def report(self) -> dict[str, str]:
        """Return running totals, recent latency, and rates and stages since the last report."""
        with self._lock:
            now, totals, latencies = time.monotonic(), self._totals.copy(), list(self._latencies)
            (then, before), self._reported = self._reported, (now, totals)
            stages, self._stages = self._stages, defaultdict(list)
        new = totals - before
        figures = {
            "rate_in_hz": new["received"] / (now - then),
            "rate_out_hz": (new["restored"] + new["passed_raw"]) / (now - then),
        }
        for rank in (50, 95, 99) if latencies else ():
            figures[f"latency_p{rank}_ms"] = 1e3 * float(np.percentile(latencies, rank))
        figures |= {f"stage_{name}_ms": 1e3 * fmean(times) for name, times in stages.items()}
        counts = {f"frames_{fate}": str(totals[fate]) for fate in _FATES}
        return counts | {key: f"{figure:.3f}" for key, figure in figures.items()}
