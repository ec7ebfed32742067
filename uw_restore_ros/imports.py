"""Loading libraries: quickly, and finding which one failed and why."""

import gc
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from uw_restore_ros.errors import RestoreError


class LibraryError(RestoreError, ImportError):
    """A library cannot be imported. `name` is the package that the failure points to."""


@contextmanager
def uncollected() -> Iterator[None]:
    """Hide what a command loads, which stays until it ends, from the garbage collector.

    Searching it takes a quarter of a short run, and holds a stream up for several frames.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def failed_import(error: BaseException) -> LibraryError | None:
    """Explain `error` if it came from importing a library, whatever its type."""
    if isinstance(error, LibraryError):
        return error
    importing = [
        frame.f_globals.get("__name__", "")
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name == "<module>"
    ]
    if isinstance(error, ImportError) and error.name:
        importing.append(error.name)
    elif isinstance(error, AttributeError) and isinstance(error.obj, ModuleType) and importing:
        importing.append(error.obj.__name__)
    elif isinstance(error, SyntaxError) and error.filename:  # its module never began to run
        importing.append(_package_of(Path(error.filename)))
    packages = [name.partition(".")[0] for name in importing]
    libraries = [name for name in packages if not name.startswith(("uw_restore_", "__main__"))]
    if not libraries:
        return None
    first, last = libraries[0], libraries[-1]
    through = "" if first == last else f", as it fails on {last}"
    cause = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".")
    return LibraryError(f"{first} cannot be imported{through} ({cause}).", name=last)


def _package_of(file: Path) -> str:
    while (file.parent / "__init__.py").exists():
        file = file.parent
    return file.stem
