"""The node's command line. Imports no ROS."""

import re
from collections.abc import Sequence

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.settings import SETTINGS

# Exit statuses. Starting again helps after a crash, and not after a bad setting.
CANNOT_START, CRASHED = 1, 70


def refuse_strays(arguments: Sequence[str]) -> None:
    """Raise for anything outside `--ros-args ... --`, which ROS would pass over."""
    for_ros = False
    for word in arguments:
        if word in ("--ros-args", "--"):
            for_ros = word == "--ros-args"
        elif not for_ros:
            name = re.split("[:=]", word.lstrip("-"))[0].replace("-", "_")
            raise RestoreError(
                f"The node takes only ROS arguments, and not {without_secrets(word)}. Write "
                f"--ros-args -p {name if name in SETTINGS else 'NAME'}:=VALUE for a parameter, or "
                "--ros-args -r FROM:=TO for a topic. See `uw-restore node --help`."
            )


def without_secrets(text: str) -> str:
    """Cut each line at its first address. What follows it may be a password in any form."""
    return re.sub(r"(rtsps?://).*", r"\1...", text, flags=re.I)
