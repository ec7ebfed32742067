"""Process settings that large frames need, and a private network for tests. Imports no ROS."""

import ctypes
import os
import random
import socket
import sys
from importlib import metadata

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.ros.dds_profiles import fitting_segment, profile, shipped_segment

# Fast DDS reads the first up to Jazzy, and the second from Kilted on.
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
# Each of these chooses Fast DDS's transports, which a profile would add to or replace.
TRANSPORT_VARIABLES = ("FASTDDS_BUILTIN_TRANSPORTS", "ROS2_EASY_MODE")
# With these values ROS sets up UDP itself, and keeps whatever a profile opens besides.
CONFINING = {"ROS_LOCALHOST_ONLY": ("1",), "ROS_AUTOMATIC_DISCOVERY_RANGE": ("LOCALHOST", "OFF")}
# These make glibc reuse freed frames, across threads, instead of faulting in new pages for each.
# Variable: its number in mallopt(3), its value.
ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": (-3, 32 << 20),
    "MALLOC_TRIM_THRESHOLD_": (-1, 256 << 20),
    "MALLOC_ARENA_MAX": (-8, 1),
}


def tuning() -> dict[str, str]:
    """Return the variables to add for a process that moves frames, less any that the user set."""
    variables = {name: str(size) for name, (_, size) in ALLOCATOR.items() if name not in os.environ}
    # A shipped profile that is exported, for the camera's sake, need not be the one for the node.
    segments = [*map(shipped_segment, exported_profiles()), fitting_segment()]
    if all(segments) and not chosen_transports():
        ours = profile(min(filter(None, segments)), tether=not confining_variables())
        variables |= dict.fromkeys(profile_variables(), str(ours))
    return variables


def tune_this_process() -> None:
    """Apply `tuning` here and to children. Call it before `rclpy.init`."""
    tune_allocator()
    variables = tuning()
    if all(map(shipped_segment, exported_profiles())):
        for name in PROFILE_VARIABLES:
            os.environ.pop(name, None)
    os.environ.update(variables)


def chosen_transports() -> list[str]:
    """Return the variables by which the user has chosen transports."""
    return [name for name in TRANSPORT_VARIABLES if os.environ.get(name)]


def confining_variables() -> list[str]:
    """Return the variables that are set to keep ROS on this machine."""
    return [name for name, values in CONFINING.items() if os.environ.get(name) in values]


def exported_profiles() -> set[str]:
    return {file for name in PROFILE_VARIABLES if (file := os.environ.get(name))}


def tune_allocator() -> None:
    """Apply the allocator settings, whose variables glibc reads only at start-up."""
    if sys.platform != "linux":
        return
    for name in ALLOCATOR.keys() - os.environ.keys():
        ctypes.CDLL(None).mallopt(*ALLOCATOR[name])


def loopback() -> dict[str, str]:
    """Return the variables that keep discovery on this machine, in a domain that is not in use."""
    variables = {
        "ROS_DOMAIN_ID": str(_unused_domain()),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        "ROS2_EASY_MODE": "",
    }
    if os.environ.get("ROS_DISTRO") == "humble":
        variables["ROS_LOCALHOST_ONLY"] = "1"
    return variables


def profile_variables() -> tuple[str, ...]:
    """Leave out the older name from Kilted (rclpy 9) on, where it draws a warning."""
    rclpy = next(iter(metadata.distributions(name="rclpy")), None)
    newer = rclpy and int(rclpy.version.split(".")[0]) >= 9
    return PROFILE_VARIABLES[1:] if newer else PROFILE_VARIABLES


def _unused_domain() -> int:
    # Above 101, a domain's ports fall among those that Linux hands out to other programs.
    for domain in random.SystemRandom().sample(range(1, 102), 101):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            try:
                probe.bind(("127.0.0.1", 7410 + 250 * domain))  # its first participant's port
            except OSError:
                continue
        return domain
    raise RestoreError("No ROS domain is free on loopback. Check that the interface lo is up.")
