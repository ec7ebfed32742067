"""Checks of ROS 2 and of its DDS settings."""

import os
import shlex
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

from uw_restore_ros.imports import failed_import
from uw_restore_ros.ros.dds_profiles import fitting_segment, free_shared_memory, profile
from uw_restore_ros.ros.environment import (
    chosen_transports,
    confining_variables,
    exported_profiles,
    profile_variables,
)
from uw_restore_ros.tools.doctor.findings import Finding

GET_ROS = (
    "Source your ROS 2 setup.bash, in a venv made from its Python with --system-site-packages. "
    "Without ROS 2, `make demo` installs rclpy from PyPI."
)
FRAME = 8 << 20  # bytes of a raw 1080p frame, with room to spare


def ros_problem() -> str:
    """Return why the node cannot run here, with the fix, or else nothing."""
    finding = next(check_ros())
    return finding.fix and f"{finding.text} {finding.fix}"


def check_ros() -> Iterator[Finding]:
    try:
        for name in ("rclpy", "sensor_msgs.msg", "diagnostic_msgs.msg"):
            import_module(name)
    except Exception as error:
        cause = failed_import(error) or error
        yield Finding("error", "ROS 2", f"ROS 2 cannot be imported: {cause}", GET_ROS)
        return
    origin = os.environ.get("ROS_DISTRO") or "rclpy with no distribution sourced"
    yield Finding("ok", "ROS 2", f"{origin}, on Python {sys.version.split()[0]}.")


def check_dds() -> Iterator[Finding]:
    middleware = os.environ.get("RMW_IMPLEMENTATION") or "rmw_fastrtps_cpp"
    if middleware.startswith("rmw_fastrtps"):
        yield from _profile()
        yield _shared_memory()
    else:
        yield Finding(
            "warning",
            "Middleware",
            f"{middleware} is in use, and the shipped tuning is for Fast DDS.",
            "Measure it with `uw-restore bench`, or: export RMW_IMPLEMENTATION=rmw_fastrtps_cpp",
        )
    yield _socket_buffer()
    yield _discovery()


def _profile() -> Iterator[Finding]:
    ours = profile(fitting_segment())
    fix = "export " + " ".join(f"{name}={shlex.quote(str(ours))}" for name in profile_variables())
    files = exported_profiles()
    chosen = " ".join(chosen_transports())
    if chosen and not files:
        text = f"None is used, as {chosen} is set. Large best-effort frames can be lost."
        yield Finding("note", "DDS profile", text, f"If they are: unset {chosen}")
    elif not files:
        text = "None is set. The node uses its own, but an untuned camera can lose large frames."
        yield Finding("note", "DDS profile", text, f"Before starting the camera: {fix}")
    for file in sorted(files):
        try:
            settings = ElementTree.parse(file).getroot()
            sizes = settings.findall(".//{*}segment_size")
            largest = max((int(size.text or 0) for size in sizes), default=0)
        except (OSError, ElementTree.ParseError, ValueError) as error:
            yield Finding("error", "DDS profile", f"{file!r} cannot be read: {error}.", fix)
            continue
        if "ROS_LOCALHOST_ONLY" in confining_variables() and _opens_the_network(settings):
            text = f"{file} has a network transport that ROS_LOCALHOST_ONLY does not close."
            yield Finding("warning", "DDS profile", text, fix)
        elif largest < FRAME:
            text = f"{file} has no shared-memory segment that holds a 1080p frame."
            yield Finding("warning", "DDS profile", text, fix)
        elif largest >= free_shared_memory():
            text = f"{file} takes {largest >> 20} MiB a process, more than /dev/shm has free."
            yield Finding("warning", "DDS profile", text, fix)
        else:
            yield Finding("ok", "DDS profile", file)


def _opens_the_network(settings: ElementTree.Element) -> bool:
    return any(
        each.findtext("{*}type") != "SHM" and each.find("{*}interfaceWhiteList") is None
        for each in settings.findall(".//{*}transport_descriptor")
    )


def _shared_memory() -> Finding:
    free, segment = free_shared_memory(), fitting_segment()
    text = f"{free >> 20} MiB free in /dev/shm"
    each = f"{profile(segment).name} takes {segment >> 20} in each process"
    if free >= 2 * segment:  # the camera and the node
        return Finding("ok", "Shared memory", f"{text}, and {each}.")
    fix = "In Docker, add --ipc=host or --shm-size=1g. After crashes: fastdds shm clean"
    return Finding("warning", "Shared memory", f"{text}, and even {each}.", fix)


def _socket_buffer() -> Finding:
    limit = Path("/proc/sys/net/core/rmem_default")
    size = int(limit.read_text()) if limit.exists() else 0  # absent in some containers
    if size >= FRAME:
        return Finding("ok", "UDP buffer", f"{size >> 10} KiB.")
    return Finding(
        "note",
        "UDP buffer",
        f"{f'{size >> 10} KiB' if size else 'Unknown'}. Raw frames from another machine need more.",
        f"sudo sysctl -w net.core.rmem_max={FRAME} net.core.rmem_default={FRAME}",
    )


def _discovery() -> Finding:
    domain = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not (domain.isdecimal() and int(domain) <= 232):
        text = f"ROS_DOMAIN_ID is {domain!r}, which is no domain."
        return Finding("error", "Discovery", text, "Set it from 0 to 101, as on the camera.")
    if names := confining_variables():
        text = f"Domain {domain}, but other machines, such as the topside one, are not sought."
        return Finding("note", "Discovery", text, f"unset {' '.join(names)}")
    return Finding("ok", "Discovery", f"Domain {domain}. The camera must use the same one.")
