"""Files named as camera drivers name their calibration."""

import os
from pathlib import Path
from urllib.parse import unquote

from ament_index_python.packages import get_package_share_directory

from uw_restore_ros.errors import RestoreError


def file_at(location: str) -> Path:
    """Return the file of a path, a `file://` URL or a `package://` URL."""
    location = location.strip().replace("${ROS_HOME}", os.environ.get("ROS_HOME") or "~/.ros")
    if "${NAME}" in location:
        raise RestoreError(f"Write the camera's name in place of ${{NAME}} in {location}.")
    scheme, is_url, rest = location.partition("://")
    if not is_url:
        return Path(location).expanduser()
    if scheme.lower() == "file":
        return Path(unquote(rest).removeprefix("localhost")).expanduser()
    if scheme.lower() != "package":
        raise RestoreError(f"Give a path, a file:// URL or a package:// URL, not {scheme}://.")
    package, _, inside = unquote(rest).partition("/")
    try:
        return Path(get_package_share_directory(package), inside.lstrip("/"))
    except (LookupError, OSError, ValueError) as error:
        raise RestoreError(
            f"There is no package {package!r} for {location}. Source its workspace."
        ) from error
