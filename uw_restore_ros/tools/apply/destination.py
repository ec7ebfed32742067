"""Where outputs may go, and putting them there whole or not at all."""

import os
import signal
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside

# Only Windows has SIGBREAK, and it has no SIGHUP.
STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


@contextmanager
def staged(
    folder: Path, names: Collection[Path], *, inputs: Iterable[Path], force: bool
) -> Iterator[Path]:
    """Yield a hidden draft of `folder` to write `names` in, and move them over on success.

    Refuses, before any work, to replace an input, or any file without `force`. Nothing in
    `folder` but `names` is ever touched. Names that are added later are checked before the move.
    """
    folder = Path(os.path.realpath(folder))
    inputs = list(inputs)
    check_free(folder, names, inputs=inputs, force=force)

    @contextmanager
    def moving() -> Iterator[None]:
        check_free(folder, names, inputs=inputs, force=force)  # hours may have passed
        with _undisturbed():
            yield

    with written_aside(folder, moving) as draft:
        draft.mkdir()
        yield draft


def check_free(
    folder: Path, names: Collection[Path], *, inputs: Iterable[Path], force: bool
) -> None:
    """Asks through `os.path`, which takes a name that is too long for one that does not exist."""
    protected = {_identity(path) for path in inputs if os.path.exists(path)}
    targets: set[Path] = set()
    for target in (folder / name for name in names):
        if os.path.exists(target) and _identity(target) in protected:
            raise RestoreError(f"{target} is an input, and is never overwritten. Name another.")
        if (real := Path(os.path.realpath(target.parent), target.name)) in targets:
            raise RestoreError(f"Two outputs would both be {target}. Rename one of their inputs.")
        targets.add(real)
    parents = {parent for target in targets for parent in target.parents}
    for parent in parents:
        if parent in targets or (os.path.lexists(parent) and not parent.is_dir()):
            raise RestoreError(f"{parent} is a file, where the output needs a folder.")
    for target in sorted(targets):
        if os.path.isdir(target):
            raise RestoreError(f"{target} is a folder, where the output needs a file.")
        if os.path.lexists(target) and not force:
            raise RestoreError(f"{target} exists. Add --force to replace it.")


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name of a file: links of both kinds, other mounts, other case."""
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def _undisturbed() -> Iterator[None]:
    """With only renaming left to do, finishing is the one way not to leave half an output."""
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
