"""Real-time underwater image restoration."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.imports import failed_import

if TYPE_CHECKING:
    from uw_restore_ros.engine.restorer import Restorer
    from uw_restore_ros.engine.result import Result

__all__ = ["RestoreError", "Restorer", "Result"]

# ONNX Runtime reads this as it loads, and PyTorch's exporter may load it before the engine does.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    # Launch files and --help import this package, and should not wait for Numba.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        module = import_module(f"{__name__}.engine.{name.lower()}")
    except Exception as error:
        # Python would take an AttributeError for a missing name, and drop it.
        raise failed_import(error) or ImportError(f"{name} cannot be imported: {error}") from error
    return getattr(module, name)
