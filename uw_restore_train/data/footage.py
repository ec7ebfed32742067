"""A user's own images, videos and bags: one of them, or a folder of any."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import bag_files
from uw_restore_ros.media.photos.reader import PHOTO_ENDINGS, is_image, list_files
from uw_restore_ros.media.recording import Recording
from uw_restore_ros.media.video.reader import is_video
from uw_restore_train.data.folders import Pair, load, matched_files, reduced, subfolder
from uw_restore_train.data.sampling import Item

SHEET = "before-and-after.png"  # which a run may have left among the footage


@dataclass(frozen=True)
class Case:
    raw: Path
    reference: Path | None = None
    depth: Path | None = None


@dataclass(frozen=True)
class Footage:
    stills: list[Case]
    recordings: list[Recording]

    def frames(self, most: int) -> list[np.ndarray]:
        """Of all that has no reference. Each recording gives as many as all the stills do."""
        paths = [case.raw for case in self.stills if not case.reference]
        share = max(1, most // max(1, len(self.recordings) + bool(paths)))
        frames = [load(path) for path in spread(paths, share)]
        for recording in self.recordings:
            frames += spread((reduced(frame) for _, frame in recording.pictures()), share)
        return frames

    def pairs(self, most: int) -> list[Pair]:
        files = [(case.raw, case.reference) for case in self.stills if case.reference]
        return [Pair(load(raw), load(reference)) for raw, reference in spread(files, most)]


def spread(items: Iterable[Item], most: int) -> list[Item]:
    """Return `most` of them from start to end, or all if there are fewer."""
    kept: list[Item] = []
    stride = 1
    for index, item in enumerate(items):
        if index % stride == 0:
            kept.append(item)
        if len(kept) > 2 * most:  # the length is not known beforehand
            kept, stride = kept[::2], 2 * stride
    count = min(most, len(kept))
    return [kept[index * len(kept) // count] for index in range(count)]


def find_footage(path: Path, topic: str | None = None) -> Footage:
    if not path.is_dir():
        if is_image(path, PHOTO_ENDINGS) and path.exists() and not topic:
            return Footage([Case(path)], [])
        return Footage([], [Recording(path, topic)])
    files = [file for file in list_files(path) if file.name != SHEET]
    images = _cases([file for file in files if is_image(file)], path)
    bags = [bag for folder in sorted({file.parent for file in files}) for bag in _bags_in(folder)]
    if topic and not bags:
        raise RestoreError(f"Only a bag has topics, and there is none in {path}.")
    recordings = [Recording(bag, topic) for bag in bags]
    recordings += [
        Recording(file) for file in files if is_video(file) and not _beside_raw(file, path)
    ]
    if not images and not recordings:
        raise RestoreError(f"{path} holds no images, no videos and no bag.")
    return Footage(images, recordings)


def _bags_in(folder: Path) -> list[Path]:
    """Its files are one bag if they are the numbered parts of one, as a recorder leaves them."""
    files = bag_files(folder)
    names = {re.sub(r"_\d+\..*", "", file.name) for file in files}
    return [folder] if len(names) == 1 else files


def _beside_raw(file: Path, top: Path) -> bool:
    """Whether it is a reference, or else made from what the camera saw."""
    folders = (top / each for each in file.relative_to(top).parents[:-1])
    return any(
        each.name.lower() in ("reference", "depth") and subfolder(each.parent, "raw").is_dir()
        for each in folders
    )


def _cases(images: list[Path], top: Path) -> list[Case]:
    """Where a folder has images in raw/, its others are only their references or depth."""
    above = {top / folder for image in images for folder in image.relative_to(top).parents[:-1]}
    sets = {folder.parent: folder for folder in sorted(above) if folder.name.lower() == "raw"}
    for folder in sorted(above):
        if folder.name.lower() == "reference" and folder.parent not in sets:
            raise RestoreError(f"{folder} has no images in a raw/ beside it. Name the camera's so.")
    cases = [Case(image) for image in images if not sets.keys() & image.parents]
    for folder, raw in sets.items():
        references, depths = (
            dict(matched_files(raw, other, depth=name == "depth")) if other.is_dir() else {}
            for name in ("reference", "depth")
            for other in [subfolder(folder, name)]
        )
        own = (image for image in images if raw in image.parents)
        cases += [Case(image, references.get(image), depths.get(image)) for image in own]
    return cases
