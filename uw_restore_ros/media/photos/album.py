"""One bit depth for all the photos of a camera, so that a dark one is not taken for fewer bits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.light import linear
from uw_restore_ros.media.photos.photo import Photo
from uw_restore_ros.media.photos.reader import IMAGE_FORMATS, read_photo
from uw_restore_ros.samples import BitDepth


class Album:
    """Photos of one size in one folder are taken to come from one camera."""

    def __init__(self, paths: Sequence[Path], bits: int = 0, *, is_linear: bool = False) -> None:
        """`is_linear` is said of the PNGs and TIFFs, whatever they state."""
        self._paths, self._bits, self._is_linear = paths, bits, is_linear
        self._depths: dict[tuple[Path, int], BitDepth] = {}
        self._dark: set[Path] = set()

    def read(self, path: Path) -> Photo:
        """Read one of the photos, with 16-bit pixels at full scale."""
        photo = read_photo(path)
        if self._is_linear and _may_be_deep(path) and not photo.light:
            photo = replace(photo, light=linear())
        if photo.pixels.dtype == np.uint8 or photo.full_scale:
            return photo
        depth = BitDepth(self._bits)
        depth.see(photo.pixels)
        if not depth.settled:
            depth = self._shared_depth(path.parent, photo.pixels.size)
            if depth.settled:
                self._dark.add(path)
        return replace(photo, pixels=depth.full_scale(photo.pixels))

    def notes(self) -> Iterator[str]:
        yield from dict.fromkeys(depth.note for depth in self._depths.values() if depth.note)
        if self._dark:
            yield (
                f"{len(self._dark)} image(s), such as {min(self._dark)}, were taken for dark, "
                "since others of their size in that folder use all 16 bits. If they come from a "
                "10- or 12-bit camera, restore them apart."
            )

    def _shared_depth(self, folder: Path, size: int) -> BitDepth:
        if (folder, size) not in self._depths:
            depth = self._depths[folder, size] = BitDepth()
            for path in self._paths:
                if path.parent == folder and _may_be_deep(path) and not depth.settled:
                    with suppress(RestoreError):  # raised again when that photo is asked for
                        pixels = read_photo(path).pixels
                        if pixels.dtype == np.uint16 and pixels.size == size:
                            depth.see(pixels)
        return self._depths[folder, size]


def _may_be_deep(path: Path) -> bool:
    return IMAGE_FORMATS.get(path.suffix.lower()) in ("PNG", "TIFF")
