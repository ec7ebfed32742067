"""The pictures that the scene networks learn from: synthetic dives and real frames."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from uw_restore_train.data.labelled import DIVE_SIZE, Labelled, dive_record
from uw_restore_train.data.library import Library
from uw_restore_train.data.store import stored

TURBID_STRIDE = 5  # neighbouring turbid frames are nearly the same
PARTS = ("training", "validation", "report")


def dives(library: Library, folder: Path, count: int, seed: int, *, progress: bool) -> np.ndarray:
    """Records for `Labelled.of_dive`."""

    def make(index: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([seed, 1, PARTS.index(library.part), index])
        return dive_record(library.dive(rng, DIVE_SIZE))

    return stored(folder / f"{library.part}-dives.npy", count, make, progress=progress)


def real_frames(library: Library) -> list[Labelled]:
    """With no range yet. They start with the raw sides of the pairs, in order."""
    wet = library.raw_sides + library.underwater + library.turbid[::TURBID_STRIDE]
    frames = [Labelled.unlabelled(image) for image in wet + library.sites]
    # Some have rims and captions of their own, and many close-ups were taken ashore.
    lit = library.lamp_lit + library.captioned
    frames += [Labelled.unlabelled(image, of_obstruction=0) for image in lit]
    frames += [Labelled.unlabelled(image, of_wet=0) for image in library.close_ups]
    dry = [Labelled.unlabelled(image, wet=False) for image in library.outdoor]
    return frames + dry + [replace(dry[0], image=image) for image in library.indoor[::8]]
