"""Restoring one image, or a folder of them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.album import Album
from uw_restore_ros.media.photos.reader import (
    IMAGE_FORMATS,
    Photo,
    is_image,
    list_files,
)
from uw_restore_ros.media.photos.writer import write_photo
from uw_restore_ros.samples import to_bgr8
from uw_restore_ros.tools.apply.destination import staged
from uw_restore_ros.tools.apply.job import RESTORED, Job, beside, progress_bar
from uw_restore_ros.tools.apply.overlap import overlapped

_MAP_ENDINGS = {"depth": ("depth.png", "depth.tif"), "backscatter": ("backscatter.png",)}
_SURVEYED = 200  # images, evenly spread; more would only cost a second decoding of each


def restore_image(job: Job) -> None:
    output = job.output / job.source.name if job.output.is_dir() else job.output
    if output.suffix.lower() not in IMAGE_FORMATS:
        raise RestoreError(
            f"The output must end in {', '.join(IMAGE_FORMATS)}, or be a folder that exists."
        )
    if _restore_all(job, {job.source: Path(output.name)}, output.parent, [job.source]):
        job.notes.append(f"Restored {job.source} to {output}.")


def restore_folder(job: Job) -> None:
    files = list(list_files(job.source))
    names = {path: path.relative_to(job.source) for path in files if is_image(path)}
    if not names:
        raise RestoreError(f"{job.source} holds no images and no bag. Give videos one at a time.")
    # Nothing tells an earlier output in there from photos that are the user's only copy.
    inside = job.output.resolve().is_relative_to(job.source.resolve())
    if inside and any(path.resolve().is_relative_to(job.output.resolve()) for path in names):
        raise RestoreError(
            f"{job.output} holds images of the input, which is never overwritten. "
            "Name a new folder, or one outside the input."
        )
    done = _restore_all(job, names, job.output, files)
    job.notes.append(f"Restored {done} of {len(names)} images to {job.output}.")
    if strays := len(files) - len(names):
        job.notes.append(f"Passed over {strays} other file(s).")


def _restore_all(job: Job, names: dict[Path, Path], folder: Path, inputs: list[Path]) -> int:
    """Restore each image to its name in `folder`, and return how many were."""
    endings = [ending for kind in job.map_files for ending in _MAP_ENDINGS[kind]]
    maps = [beside(name, ending) for name in names.values() for ending in endings]
    done, album = 0, Album(list(names), job.bits)
    with staged(folder, [*names.values(), *maps], inputs=inputs, force=job.force) as draft:
        restorer = job.restorer()
        water = _survey(restorer, album, list(names)) if job.survey else None
        with (
            progress_bar("Images", len(names)) as advance,
            overlapped(
                _read(job, album, names), partial(_restore, job, restorer, water), lead=1
            ) as results,
        ):
            for photos in results:
                done += _write(job, draft, photos)
                advance(1)
    job.notes += album.notes()
    return done


def _survey(restorer: Restorer, album: Album, paths: list[Path]) -> np.ndarray:
    def readable() -> Iterator[np.ndarray]:
        sample = paths[:: -(-len(paths) // _SURVEYED)]
        with progress_bar("Survey", len(sample)) as advance:
            for path in sample:
                with suppress(RestoreError):  # reported when its turn comes to be restored
                    yield to_bgr8(album.read(path).pixels)
                advance(1)

    return restorer.survey(readable())


def _read(job: Job, album: Album, names: dict[Path, Path]) -> Iterator[tuple[Path, Photo | None]]:
    for path, name in names.items():
        try:
            yield name, album.read(path)
        except RestoreError as error:
            job.problems.append(str(error))
            yield name, None


def _restore(
    job: Job, restorer: Restorer, water: np.ndarray | None, item: tuple[Path, Photo | None]
) -> dict[Path, Photo]:
    name, photo = item
    if photo is None:
        return {}
    result = restorer.restore(photo.pixels, water=water)
    pictures = job.pictures(photo.pixels, result)
    picture = pictures.pop(RESTORED)
    # A view of several pictures is no photo from that camera, so it gets no EXIF.
    photos = {name: Photo(picture) if job.side_by_side else replace(photo, pixels=picture)}
    photos |= {beside(name, f"{kind}.png"): Photo(pictures[kind]) for kind in pictures}
    if "depth" in pictures and result.depth is not None:
        photos[beside(name, "depth.tif")] = Photo(result.depth)
    return photos


def _write(job: Job, draft: Path, photos: dict[Path, Photo]) -> bool:
    for name, photo in photos.items():
        path = draft / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            job.problems.append(f"{name} is left out: this disk takes it for another's name.")
            return False
        try:
            write_photo(path, photo)
        except RestoreError as error:
            path.unlink(missing_ok=True)
            job.problems.append(str(error))
            return False
    return bool(photos)
