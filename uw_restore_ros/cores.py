"""How many of the machine's cores to use."""

import os

MOST_THREADS = 4  # by default; a vehicle has other work for the rest


def usable_cores() -> int:
    """Only Linux tells which cores a process is confined to."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usual_threads() -> int:
    return min(usable_cores(), MOST_THREADS)
