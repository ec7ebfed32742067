"""Everything that a recipe reads from its sources, loaded on first use."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.reader import is_image, list_files
from uw_restore_train.data.depth import filled, load_depth
from uw_restore_train.data.dives import Dive, submerge
from uw_restore_train.data.folders import (
    FOLDS,
    Pair,
    Part,
    image_files,
    is_depth,
    load,
    matched_files,
    part_of,
    raw_folder,
    scene_folds,
    subfolder,
    unlike,
)
from uw_restore_train.data.sampling import Item, pick
from uw_restore_train.data.scenes import Scene, room, seabed
from uw_restore_train.data.sources import (
    ROLES,
    WITH_DEPTH,
    Folders,
    Source,
    usual_sources,
    weighted,
)
from uw_restore_train.data.store import digest

Files = TypeVar("Files")
REPORT_FOLD = 0
OPTIONAL = ("site", "captioned", "close_up", "measured")


class Library:
    """One part of the data: what is trained on, chosen by or reported on."""

    def __init__(self, folders: Folders, part: Part = "training") -> None:
        self.folders, self.part, self.sources = folders, part, folders.in_use()
        self._folds: dict[str, list[list[Pair]]] = {}

    @cached_property
    def aside(self) -> "Library":
        """The part to choose by."""
        aside = Library(self.folders, "validation")
        aside._folds = self._folds
        return aside

    @cached_property
    def pairs(self) -> list[Pair]:
        return self._pairs(extra=False, part=self.part)

    @cached_property
    def extra_pairs(self) -> list[Pair]:
        return self._pairs(extra=True, part=self.part)

    @cached_property
    def raw_sides(self) -> list[np.ndarray]:
        return [pair.raw for pair in self.pairs + self.extra_pairs]

    @cached_property
    def underwater(self) -> list[np.ndarray]:
        return self._images("varied")

    @cached_property
    def turbid(self) -> list[np.ndarray]:
        return self._images("turbid")

    @cached_property
    def lamp_lit(self) -> list[np.ndarray]:
        return self._images("lamp_lit")

    @cached_property
    def sites(self) -> list[np.ndarray]:
        return self._images("site")

    @cached_property
    def captioned(self) -> list[np.ndarray]:
        return self._images("captioned")

    @cached_property
    def close_ups(self) -> list[np.ndarray]:
        return self._images("close_up")

    @cached_property
    def outdoor(self) -> list[np.ndarray]:
        return self._images("outdoor")

    @cached_property
    def indoor(self) -> list[np.ndarray]:
        return self._images("indoor")

    @cached_property
    def indoor_depth(self) -> list[np.ndarray]:
        """A depth map with no gaps for each of `indoor`."""
        return self._loaded("indoor", _with_depth, lambda files: filled(load_depth(files[1])))

    @cached_property
    def measured(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Underwater pictures and their depth."""
        return self._loaded("measured", _with_depth, lambda f: (load(f[0]), load_depth(f[1])))

    @cached_property
    def textures(self) -> list[np.ndarray]:
        references = [pair.reference for pair in self.pairs * 2 + self.extra_pairs[::3]]
        return references + self.close_ups + self.outdoor[::3]

    def pair(self, rng: np.random.Generator, *, extra: bool = False) -> Pair:
        """With no fold of its own, validation takes the one reported on, or else any."""
        if pairs := self.extra_pairs if extra else self.pairs:
            return pick(rng, pairs)
        unseen = self._pairs(extra=extra, part="report")
        return pick(rng, unseen or self._pairs(extra=extra, part="training"))

    def scene(self, rng: np.random.Generator, size: int) -> Scene:
        if rng.random() < 0.78:
            return seabed(rng, self.textures, size)
        index = rng.integers(len(self.indoor))
        return room(rng, self.indoor[index], self.indoor_depth[index], size)

    def dive(self, rng: np.random.Generator, size: int) -> Dive:
        return submerge(rng, self.scene(rng, size), lamps=rng.random() < 0.17)

    def digests(self) -> dict[str, str]:
        """For each source, of what is in its files."""

        def contents(source: Source) -> Iterator[bytes]:
            wanted = is_depth if source.role in WITH_DEPTH else is_image
            for folder in filter(
                Path.is_dir, map(Path, filter(None, (source.folder, source.depth)))
            ):
                for path in filter(wanted, list_files(folder)):
                    yield os.fsencode(path.name) + path.read_bytes()

        try:
            return {name: digest(contents(source)) for name, source in self.sources.items()}
        except OSError as error:
            raise RestoreError(f"Cannot read {error.filename}: {error.strerror}.") from error

    def _playing(self, role: str) -> list[Source]:
        sources = [source for source in self.sources.values() if source.role == role]
        if not sources and role not in OPTIONAL:
            kind = next(kind for kind, roles in ROLES.items() if role in roles)
            usual = next(
                name
                for name, each in usual_sources().items()
                if (each.kind, each.role or ROLES[kind][0]) == (kind, role)
            )
            raise RestoreError(
                f"This recipe needs a source of the kind {kind} in the role {role}, such as "
                f"{Path(self.folders.root, usual)}. Add one under data.sources."
            )
        return sources

    def _loaded(
        self, role: str, find: Callable[[Source], Sequence[Files]], read: Callable[[Files], Item]
    ) -> list[Item]:
        """A role with too few files to keep any aside is validated on what it trains on."""
        found = [(source, find(source)) for source in self._playing(role)]
        few = not any(part_of(i) == "validation" for _, files in found for i in range(len(files)))
        part = "training" if few and self.part == "validation" else self.part
        loaded = []
        for source, files in found:
            own = [read(each) for index, each in enumerate(files) if part_of(index) == part]
            loaded += self._weighted(own, source)
        return loaded

    def _weighted(self, items: list[Item], source: Source) -> list[Item]:
        return weighted(items, source.weight) if self.part == "training" else items

    def _images(self, role: str) -> list[np.ndarray]:
        return self._loaded(role, lambda each: image_files(raw_folder(Path(each.folder))), load)

    def _folds_of(self, source: Source) -> list[list[Pair]]:
        """The first source in other styles is reported on, and the rest add nothing like it."""
        key = f"{source.role} {source.folder}"
        if key not in self._folds:
            folds, first = scene_folds(Path(source.folder)), self._playing(source.role)[0]
            if source.role == "other_style" and source != first:
                folds = [unlike(fold, self._folds_of(first)[REPORT_FOLD]) for fold in folds]
                folds[REPORT_FOLD + 1][:0], folds[REPORT_FOLD] = folds[REPORT_FOLD], []
            self._folds[key] = folds
        return self._folds[key]

    def _pairs(self, *, extra: bool, part: Part) -> list[Pair]:
        role, report_fold = ROLES["pairs"][extra], REPORT_FOLD if extra else None
        parts = {self.folders.validation_fold: "validation", report_fold: "report"}
        own = [index for index in range(FOLDS) if parts.get(index, "training") == part]
        pairs = [
            pair
            for index in own
            for source in self._playing(role)
            for pair in self._weighted(self._folds_of(source)[index], source)
        ]
        if not pairs and part == "training":
            folders = ", ".join(source.folder for source in self._playing(role))
            raise RestoreError(f"The pairs of {folders} show too few scenes: all are kept aside.")
        return pairs


def _with_depth(source: Source) -> list[tuple[Path, Path]]:
    folder = Path(source.folder)
    depth = Path(source.depth) if source.depth else subfolder(folder, "depth")
    return matched_files(raw_folder(folder), depth, depth=True)
