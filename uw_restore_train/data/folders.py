"""Training images from disk, split so that nothing is judged on what it was trained on."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from zlib import crc32

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.depth_map import DEPTH_ENDINGS
from uw_restore_ros.media.photos.reader import (
    IMAGE_FORMATS,
    is_image,
    list_files,
    list_images,
    read_image,
)

SHORT_SIDE = 256  # larger images are reduced as they load
FOLDS = 5
NAMED = 5  # files in one message
DEPTH_MARK = re.compile(r"(?<=.)[-_.]depth$", re.IGNORECASE)  # a_depth.png goes with a.jpg
SAME_SCENE = 0.045  # RMS difference of 4x4 thumbnails, from 0 to 1

# "report" is never trained on or chosen by; "validation" is for choosing.
Part = Literal["training", "validation", "report"]


@dataclass(frozen=True)
class Pair:
    raw: np.ndarray
    reference: np.ndarray


def subfolder(folder: Path, name: str) -> Path:
    """In whatever case it is spelt."""
    named = (path for path in sorted(folder.iterdir()) if path.name.lower() == name)
    return next(named, folder / name)


def raw_folder(folder: Path) -> Path:
    """Where the camera's own pictures are, apart from any references or depth."""
    raw = subfolder(folder, "raw")
    return raw if raw.is_dir() and list_images(raw) else folder


def is_depth(path: Path) -> bool:
    return is_image(path, (*IMAGE_FORMATS, *DEPTH_ENDINGS))


def image_files(folder: Path, wanted: Callable[[Path], bool] = is_image) -> list[Path]:
    files = list(filter(wanted, list_files(folder))) if folder.is_dir() else []
    if not files:
        raise RestoreError(f"There are no images in {folder}.")
    return files


def load(path: Path) -> np.ndarray:
    """Read an image as 8-bit BGR, no larger than training needs."""
    return reduced(read_image(path))


def reduced(image: np.ndarray) -> np.ndarray:
    scale = SHORT_SIDE / min(image.shape[:2])
    if scale >= 1:
        return image
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def matched_files(first: Path, second: Path, *, depth: bool = False) -> list[tuple[Path, Path]]:
    """Pair the images of two folders by name, whatever their endings."""
    left, right = _by_name(first, depth=False), _by_name(second, depth=depth)
    if lonely := [str((left | right)[name]) for name in sorted(left.keys() ^ right.keys())]:
        more = f" and {len(lonely) - NAMED} more" * (len(lonely) > NAMED)
        raise RestoreError(
            f"{first} and {second} must match. No partner for: {', '.join(lonely[:NAMED])}{more}"
        )
    return [(path, right[name]) for name, path in left.items()]


def _by_name(folder: Path, *, depth: bool) -> dict[Path, Path]:
    files: dict[Path, Path] = {}
    for path in image_files(folder, is_depth if depth else is_image):
        name = path.relative_to(folder).with_name(DEPTH_MARK.sub("", path.stem))
        if files.setdefault(name, path) != path:
            raise RestoreError(f"{files[name]} and {path} would have one partner. Remove one.")
    return files


def part_of(index: int) -> Part:
    """Split a folder 8:1:1 in runs of five, since neighbours often show one place."""
    parts: dict[int, Part] = {3: "validation", 7: "report"}
    return parts.get(index // 5 % 10, "training")


def _alike(first: list[Pair], second: list[Pair]) -> np.ndarray:
    """For each of `first` and each of `second`, whether they may show one scene."""
    looks = (
        np.reshape(
            [cv2.resize(p.raw, (4, 4), interpolation=cv2.INTER_AREA) for p in side], (-1, 48)
        )
        for side in (first, second)
    )
    return cdist(*looks) < 255 * SAME_SCENE * 48**0.5


def unlike(pairs: list[Pair], others: list[Pair]) -> list[Pair]:
    return [pair for pair, row in zip(pairs, _alike(pairs, others), strict=True) if not row.any()]


def scene_folds(folder: Path) -> list[list[Pair]]:
    """Split `folder`/{raw,reference} into folds; look-alike frames stay together."""
    files = matched_files(subfolder(folder, "raw"), subfolder(folder, "reference"))
    pairs = [Pair(load(raw), load(reference)) for raw, reference in files]
    _, scenes = connected_components(_alike(pairs, pairs))
    folds: list[list[Pair]] = [[] for _ in range(FOLDS)]
    for pair, scene in zip(pairs, scenes, strict=True):
        first, _ = files[int(np.argmax(scenes == scene))]
        folds[crc32(first.stem.encode(errors="replace")) % FOLDS].append(pair)
    return folds
