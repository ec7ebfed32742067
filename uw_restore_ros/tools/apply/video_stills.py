"""Restoring a video into stills, for photogrammetry."""

import math
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from uw_restore_ros.media.photos.photo import Photo
from uw_restore_ros.media.video.look import TimedPicture
from uw_restore_ros.media.video.reader import Video
from uw_restore_ros.tools.apply.job import Job, progress_bar
from uw_restore_ros.tools.apply.stills import Still, restore_stills, still_files
from uw_restore_ros.tools.apply.work import Work


def frame_name(job: Job, name: Path, seconds: float = 0) -> Path:
    """Name a still after its video, and the time since the first frame."""
    return name.with_name(f"{name.stem}_{round(1000 * seconds):08}ms.{job.format or 'jpg'}")


def restore_frames(work: Work, source: Path, name: Path, written: list[Path]) -> int:
    """Restore stills into the draft, and return how many. All but the first join `written`."""
    job = work.job

    def stills(video: Video) -> Iterator[Still]:
        start = None
        for frame in video.frames(job.every):
            first, now = start is None, video.seconds_of(frame)
            start = now if start is None else start
            still = frame_name(job, name, now - start)
            written.extend(() if first else still_files(job, still))
            pixels = _with_square_pixels(video.standard(frame), frame)
            yield Still(source, still, Photo(pixels, exif=_exif(video, now)), now)

    with closing(Video(source, job.bits)) as video:
        expected = min(video.expected_frames, math.ceil(video.seconds / job.every))
        with progress_bar("Stills", expected) as advance:
            done = restore_stills(work, stills(video), advance)
    job.problems += video.problems
    if video.depth.note:
        job.notes.append(f"{source}: {video.depth.note}")
    return done


def _with_square_pixels(pixels: np.ndarray, frame: TimedPicture) -> np.ndarray:
    """A still cannot state the shape of its pixels. Their longer side is divided."""
    aspect = float(frame.pixel_aspect or 1) ** (-1 if frame.turned else 1)
    if aspect == 1:
        return pixels
    return cv2.resize(pixels, None, None, max(1, aspect), max(1, 1 / aspect), cv2.INTER_CUBIC)


def _exif(video: Video, seconds: float) -> bytes:
    """The time of the frame, if the video states when it began."""
    with suppress(KeyError, ValueError, OverflowError):
        began = datetime.fromisoformat(video.container.metadata["creation_time"].rstrip("Z"))
        taken, exif = began + timedelta(seconds=seconds), Image.Exif()
        exif[IFD.Exif] = {
            Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}",
            Base.SubsecTimeOriginal: f"{taken:%f}"[:3],
        }
        return exif.tobytes()
    return b""
