"""The shipped Fast DDS profiles, and which of them fits this machine."""

import filecmp
import os
import shutil
from pathlib import Path

from uw_restore_ros.paths import shipped

LARGE, SMALL = 64 << 20, 16 << 20  # bytes of /dev/shm that a process takes


def profile(segment: int, *, tether: bool = False) -> Path:
    """A profile for a `tether` has UDP that never blocks. The others leave the network to ROS."""
    return shipped("config") / f"fastdds{'_small' * (segment == SMALL)}{'_tether' * tether}.xml"


def free_shared_memory() -> int:
    return shutil.disk_usage("/dev/shm").free if Path("/dev/shm").is_dir() else 0


def fitting_segment() -> int:
    """Return the large segment where it leaves as much again for others, or else the small."""
    return LARGE if free_shared_memory() >= 2 * LARGE else SMALL


def shipped_segment(file: str) -> int | None:
    """Return the segment of a shipped profile, from whichever install, and None for any other."""
    for segment in (LARGE, SMALL) if os.access(file, os.R_OK) else ():
        if any(filecmp.cmp(file, profile(segment, tether=each), False) for each in (False, True)):
            return segment
    return None
