"""Sensors' mounting poses as users type them. Launch files import this, so it needs no NumPy."""

import math
import re
from functools import lru_cache

from uw_restore_ros.errors import RestoreError

_EXAMPLE = "Write FRAME X Y Z ROLL PITCH YAW in metres and radians, with ; between sensors."


@lru_cache(maxsize=4)
def parse_mounts(text: str) -> dict[str, list[float]]:
    """Return each frame's six numbers."""
    mounts = {}
    for entry in filter(None, map(str.strip, re.split("[;\n]", text))):
        frame, *words = re.split(r",?\s+|,", entry)
        try:
            numbers = [float(word) for word in words]
        except ValueError:
            numbers = []
        if len(numbers) != 6 or not all(map(math.isfinite, numbers)):
            raise RestoreError(f"Cannot read the mount {entry!r}. {_EXAMPLE}")
        if (frame := bare(frame.removesuffix(":"))) in mounts:
            raise RestoreError(f"The mount {frame!r} is given twice.")
        if max(map(abs, numbers[3:])) > 2 * math.pi:
            raise RestoreError(f"The angles of the mount {frame!r} must be radians, not degrees.")
        mounts[frame] = numbers
    return mounts


def bare(frame: str) -> str:
    """ROS 1 allows a slash before a frame's name."""
    return frame.lstrip("/")
