"""Samples that are slow to make, kept in a run's folder and read back without loading them all."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from rich.progress import track

from uw_restore_ros.files import written_aside


def stored(
    path: Path, count: int, make: Callable[[int], Mapping[str, ArrayLike]], *, progress: bool
) -> np.ndarray:
    """`count` records with the fields that `make(index)` gives, which are made on first use."""
    if not path.exists():
        fields = [
            (name, np.asarray(value).dtype, np.shape(value)) for name, value in make(0).items()
        ]
        with written_aside(path) as draft:
            records = np.lib.format.open_memmap(draft, "w+", np.dtype(fields), (count,))
            for index in track(range(count), f"Making {path.stem}", disable=not progress):
                records[index] = tuple(make(index).values())
            records.flush()
    return np.load(path, mmap_mode="r")


def digest(contents: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for content in contents:
        whole.update(content)
    return whole.hexdigest()[:20]


def fields(record: np.void) -> Iterator[tuple[str, np.ndarray]]:
    return ((name, np.array(record[name])) for name in record.dtype.names or ())
