"""Where the shipped data and the user's cache live."""

import os
from pathlib import Path

from uw_restore_ros.errors import RestoreError


def shipped(folder: str) -> Path:
    """Return the package's `models`, `config` or `launch` folder, in a checkout or installed."""
    package = Path(__file__).resolve().parent
    # pip and colcon both put data under <prefix>/share, some way above the code.
    installed = (prefix / "share" / package.name for prefix in package.parents)
    for root in (package.parent, *installed):
        if (root / "package.xml").is_file() and (root / folder).is_dir():
            return root / folder
    raise RestoreError(f"The package's {folder} folder is missing. Reinstall uw_restore_ros.")


def cache() -> Path:
    """Return the folder for what can be rebuilt, such as TensorRT engines."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "uw_restore"


def assembled_models() -> Path:
    """Return the folder for models that took a download."""
    return _lasting()


def web_token() -> Path:
    """Return the file that keeps the page's address the same from one dive to the next."""
    return _lasting() / "web-token"


def _lasting() -> Path:
    """No cache cleaner touches this."""
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "uw_restore"
