"""Restoring stills, from image files or out of a video."""

import errno
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.album import Album
from uw_restore_ros.media.photos.extras import outside_the_map
from uw_restore_ros.media.photos.photo import Photo
from uw_restore_ros.media.photos.reader import IMAGE_FORMATS, RAW_ENDINGS
from uw_restore_ros.media.photos.writer import write_photo
from uw_restore_ros.media.photos.xmp import with_record
from uw_restore_ros.tools.apply.job import RESTORED, Job, beside, progress_bar
from uw_restore_ros.tools.apply.known import KnownDepths, depth_file
from uw_restore_ros.tools.apply.overlap import overlapped
from uw_restore_ros.tools.apply.work import Work

_MAP_ENDINGS = {"depth": ("depth.png", "depth.tif"), "backscatter": ("backscatter.png",)}
BAD_NAME = (errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ)  # which spoil one file, not the disk


class Still(NamedTuple):
    source: Path
    name: Path  # of its output, in the output folder
    photo: Photo | None  # None could not be read
    seconds: float = 0  # in its video
    known: np.ndarray | None = None


def still_name(job: Job, name: Path) -> Path:
    """Name an image's output. A new ending is added, so that a.dng and a.jpg stay apart."""
    own = name.suffix.lower()
    usual = own if own in IMAGE_FORMATS else ".tif" if own in RAW_ENDINGS else ".jpg"
    ending = f".{job.format}" if job.format else usual
    return name if IMAGE_FORMATS[ending] == IMAGE_FORMATS.get(own) else beside(name, ending[1:])


def still_files(job: Job, name: Path) -> list[Path]:
    """Return the output's name, and those of its maps."""
    endings = [ending for kind in job.map_files for ending in _MAP_ENDINGS[kind]]
    endings += ["metres.tif"] * bool(job.known)
    return [name, *(beside(name, ending) for ending in endings)]


def restore_photos(work: Work, album: Album, depths: KnownDepths, names: dict[Path, Path]) -> int:
    """Restore each image to its name in the draft, and return how many were."""
    job = work.job

    def read() -> Iterator[Still]:
        for path, name in names.items():
            photo = known = None
            try:
                photo = album.read(path)
                known = depths.ranges(path, photo)
            except RestoreError as error:
                job.problems.append(str(error))
            yield Still(path, name, photo, known=known)

    with progress_bar("Images", len(names)) as advance:
        done = restore_stills(work, read(), advance)
    job.notes += album.notes()
    return done


def restore_stills(work: Work, stills: Iterator[Still], advance: Callable[[int], None]) -> int:
    done = 0
    with overlapped(stills, partial(_restore, work), lead=1) as results:
        for source, photos in results:
            # Without the picture itself, which comes first, its maps are not written.
            for index, (name, photo) in enumerate(photos.items()):
                if not _write(work, source, name, photo):
                    break
                done += not index
            advance(1)
    return done


def _restore(work: Work, still: Still) -> tuple[Path, dict[Path, Photo]]:
    job, restorer, waters, _ = work
    source, name, photo, seconds, known = still
    if photo is None:
        return source, {}
    raw, orientation = photo.standard(), photo.orientation
    try:
        result = restorer.restore(raw, water=waters.of(source, seconds, raw), known=known)
    except RestoreError as error:
        job.problems.append(f"Cannot restore {source}: {error}")
        return source, {}
    pictures = job.pictures(raw, result)
    picture = pictures.pop(RESTORED)
    if job.side_by_side:  # a view of several pictures is no photo from that camera
        photo = Photo(picture)
    else:
        if photo.light:
            picture = (
                photo.light.merged(photo.pixels, picture) if restorer.strength else photo.pixels
            )
        if (outside := outside_the_map(photo)) is not None:
            picture[outside] = photo.pixels[outside]
        photo = replace(photo, pixels=picture)
    extras = replace(photo.extras, xmp=with_record(photo.extras.xmp, job.record(restorer)))
    holds_record = name.suffix.lower() != ".bmp"
    photos = {name: replace(photo, extras=extras) if holds_record else photo}
    photos |= {beside(name, f"{kind}.png"): Photo(pictures[kind]) for kind in pictures}
    if "depth" in pictures and result.depth is not None:
        photos[beside(name, "depth.tif")] = Photo(result.depth)
    if result.metres is not None:
        photos[beside(name, "metres.tif")] = depth_file(result.metres, orientation)
        if np.isnan(result.metres).all():
            job.notes.append(f"No metres for {source}: {'; '.join(result.unmeasured)}.")
    return source, photos


def _write(work: Work, source: Path, name: Path, photo: Photo) -> bool:
    job, path = work.job, work.draft / name
    if os.path.exists(path):
        job.problems.append(f"{name} is left out: this disk takes it for another's name.")
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        for what in write_photo(path, photo):
            job.left_out[what].append(source)
    except RestoreError as error:
        path.unlink(missing_ok=True)
        job.problems.append(str(error))
    except OSError as error:
        if error.errno not in BAD_NAME:
            raise
        job.problems.append(f"Cannot write {name}: {error.strerror}.")
    else:
        return True
    return False
