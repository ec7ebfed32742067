"""Writing a file or folder so that it appears whole or not at all."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path


@contextmanager
def written_aside(
    target: Path, moving: Callable[[], AbstractContextManager[None]] = nullcontext
) -> Iterator[Path]:
    """Yield a hidden path with `target`'s name, and move it to `target` if the block succeeds.

    If it is made a folder, its files join those already in `target`. They move inside `moving()`.
    """
    # On the target's own file system, so that moving is only renaming.
    nearest = next(path for path in (target, *target.absolute().parents) if path.is_dir())
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=nearest) as hidden:
        draft = Path(hidden, target.name or "output")
        yield draft
        _flush(draft)
        with moving():
            _move(draft, target)


def _flush(path: Path) -> None:
    """Get each file onto the disk before it takes its name, which may be an older file's."""
    if path.is_dir():
        for child in path.iterdir():
            _flush(child)
    else:
        with path.open("r+b") as file:  # Windows syncs only a file that may be written
            os.fsync(file.fileno())


def _move(draft: Path, target: Path) -> None:
    if draft.is_dir() and target.is_dir():
        for child in sorted(draft.iterdir()):
            _move(child, target / child.name)
    elif draft.is_file() or any(draft.iterdir()):
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)
