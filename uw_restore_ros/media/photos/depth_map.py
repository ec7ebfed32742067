"""Depth maps as stereo and photogrammetry programs save them."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS
from uw_restore_ros.media.photos.reader import list_files

DEPTH_ENDINGS = (".png", ".tif", ".tiff", ".pfm", ".npy")


def find_depth_maps(folder: Path, names: Iterable[Path]) -> dict[Path, list[Path]]:
    """Return the maps for each image, by its name below its own folder.

    For day/a.jpg, those are day/a.png, day/a.jpg.png and the likes of day/a_depth.png.
    """
    maps = defaultdict(list)
    for path in list_files(folder):
        if path.suffix.lower() in DEPTH_ENDINGS:
            stem = re.sub(r"[-_.]depth$", "", path.stem, flags=re.IGNORECASE)
            maps[path.parent.relative_to(folder), stem].append(path)
    return {name: maps[name.parent, name.name] or maps[name.parent, name.stem] for name in names}


def read_depth_map(path: Path) -> np.ndarray:
    """Return float32 metres, with 0 where they are unknown. 16-bit samples are millimetres."""
    try:
        depth = _samples(path)
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RestoreError(f"Cannot read the depth map {path}: {cause}.") from None
    if depth.ndim != 2 or not (depth.dtype.kind == "f" or depth.dtype.str[1:] == "u2"):
        raise RestoreError(
            f"{path} is no depth map: that has one channel, of 16-bit millimetres or float metres."
        )
    if depth.dtype.kind == "f":
        return np.nan_to_num(depth.astype(np.float32), posinf=0, neginf=0)
    return np.where(depth < 65535, depth / np.float32(1000), np.float32(0))  # the top is a ceiling


def _samples(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        samples = np.load(path, mmap_mode="r").squeeze()
        _check_size(samples.size)
        return samples
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with Image.open(path, formats=["PNG", "TIFF", "PPM"]) as image:
            _check_size(image.width * image.height)
            return np.asarray(image)


def _check_size(pixels: int) -> None:
    if not 0 < pixels <= MAX_PIXELS:
        raise ValueError(f"it is empty, or has more than {MAX_PIXELS // 10**6} megapixels")
