"""Waiting for something to happen, and never for a time to pass."""

import time

DEADLINE = 60  # seconds; only a failing test waits that long


def until(condition, action=lambda: None):
    """Call `action()` again and again until `condition()` gives something."""
    deadline = time.monotonic() + DEADLINE
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        action()
        time.sleep(0.02)
    return found
