"""Everything that a recipe reads from its data folder, loaded on first use."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from uw_restore_train.data.dives import Dive, submerge
from uw_restore_train.data.folders import (
    Pair,
    Part,
    image_files,
    load,
    matched_files,
    part_of,
    scene_folds,
    unlike,
)
from uw_restore_train.data.sampling import Item
from uw_restore_train.data.scenes import Scene, room, seabed

REPORT_FOLD = 0
SITES = ("estuary", "pool", "quadrats", "aquarium")


@dataclass
class Folders:
    """Where each kind of image lies, below `root`."""

    root: str = "???"
    pairs: str = "uieb"  # raw/ and reference/, in the style that the model should produce
    extra_pairs: str = "lsui"  # more of the same, in any style; one fold is kept for reporting
    underwater: list[str] = field(default_factory=lambda: ["underwater/uieb"])
    turbid: str = "underwater/ruie"
    lamp_lit: str = "underwater/oceandark"
    outdoor: str = "air/bsds"
    indoor: str = "air/nyu"
    indoor_depth: str = "nyu_depth"
    # The rest are used where they exist.
    more_pairs: str = "uieb_more"  # in the style of `pairs`
    more_extra_pairs: str = "lsui_more"
    sites: list[str] = field(  # other kinds of water
        default_factory=lambda: [f"underwater/{name}" for name in SITES]
    )
    captioned: str = "underwater/deepsea"  # frames with text of their own on them
    close_ups: str = "underwater/reef"  # sea life with little or no water before it
    validation_fold: int = -1  # the fold of pairs kept aside to choose by; -1 trains on them all


class Library:
    """One part of the data: what is trained on, chosen by or reported on."""

    def __init__(self, folders: Folders, part: Part = "training") -> None:
        self.folders, self.part, self.root = folders, part, Path(folders.root)

    @cached_property
    def aside(self) -> "Library":
        """The part to choose by."""
        return Library(self.folders, "validation")

    @cached_property
    def pairs(self) -> list[Pair]:
        return self._pairs(self.folders.pairs, self.folders.more_pairs, None)

    @cached_property
    def extra_pairs(self) -> list[Pair]:
        return self._pairs(self.folders.extra_pairs, self.folders.more_extra_pairs, REPORT_FOLD)

    @cached_property
    def raw_sides(self) -> list[np.ndarray]:
        return [pair.raw for pair in self.pairs + self.extra_pairs]

    @cached_property
    def underwater(self) -> list[np.ndarray]:
        return [image for folder in self.folders.underwater for image in self._images(folder)]

    @cached_property
    def turbid(self) -> list[np.ndarray]:
        return self._images(self.folders.turbid)

    @cached_property
    def lamp_lit(self) -> list[np.ndarray]:
        return self._images(self.folders.lamp_lit)

    @cached_property
    def sites(self) -> list[np.ndarray]:
        return self._optional(*self.folders.sites)

    @cached_property
    def captioned(self) -> list[np.ndarray]:
        return self._optional(self.folders.captioned)

    @cached_property
    def close_ups(self) -> list[np.ndarray]:
        return self._optional(self.folders.close_ups)

    @cached_property
    def outdoor(self) -> list[np.ndarray]:
        return self._images(self.folders.outdoor)

    @cached_property
    def indoor(self) -> list[np.ndarray]:
        return self._images(self.folders.indoor)

    @cached_property
    def indoor_depth(self) -> list[np.ndarray]:
        """A depth map for each of `indoor`."""
        files = matched_files(
            self.root / self.folders.indoor, self.root / self.folders.indoor_depth
        )
        return [load(depth)[..., 0] for _, depth in self._own(files)]

    @cached_property
    def textures(self) -> list[np.ndarray]:
        references = [pair.reference for pair in self.pairs * 2 + self.extra_pairs[::3]]
        return references + self.close_ups + self.outdoor[::3]

    def scene(self, rng: np.random.Generator, size: int) -> Scene:
        if rng.random() < 0.78:
            return seabed(rng, self.textures, size)
        index = rng.integers(len(self.indoor))
        return room(rng, self.indoor[index], self.indoor_depth[index], size)

    def dive(self, rng: np.random.Generator, size: int) -> Dive:
        return submerge(rng, self.scene(rng, size), lamps=rng.random() < 0.17)

    def _own(self, items: Sequence[Item]) -> list[Item]:
        return [item for index, item in enumerate(items) if part_of(index) == self.part]

    def _images(self, folder: str) -> list[np.ndarray]:
        return [load(path) for path in self._own(image_files(self.root / folder))]

    def _optional(self, *folders: str) -> list[np.ndarray]:
        present = (folder for folder in folders if folder and (self.root / folder).exists())
        return [image for folder in present for image in self._images(folder)]

    def _pairs(self, folder: str, more: str, report_fold: int | None) -> list[Pair]:
        parts = {self.folders.validation_fold: "validation", report_fold: "report"}
        folds = scene_folds(self.root / folder)
        if more and (self.root / more).exists():
            for index, fold in enumerate(scene_folds(self.root / more)):
                # What is reported on stays the same, and nothing like it is added elsewhere.
                fold = fold if report_fold is None else unlike(fold, folds[report_fold])
                folds[index + (index == report_fold)] += fold
        own = (
            fold for index, fold in enumerate(folds) if parts.get(index, "training") == self.part
        )
        return [pair for fold in own for pair in fold]
