"""Choosing the job for an input, and ending it cleanly however it ends."""

import os
import signal
import sqlite3
import time
from collections.abc import Callable
from types import FrameType

import av

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import bag_files
from uw_restore_ros.media.photos.reader import IMAGE_FORMATS, list_images
from uw_restore_ros.media.video.reader import VIDEO_ENDINGS
from uw_restore_ros.ros.environment import tune_allocator
from uw_restore_ros.tools.apply.bag import restore_bag
from uw_restore_ros.tools.apply.destination import STOP_SIGNALS
from uw_restore_ros.tools.apply.job import Job
from uw_restore_ros.tools.apply.stills import restore_folder, restore_image
from uw_restore_ros.tools.apply.video import restore_video

_CLEANING_SECONDS = 10  # for which a second Ctrl-C does not cut the first one's cleaning short


class Stopped(BaseException):
    """A signal, raised so that unfinished outputs are removed on the way out."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def run(job: Job) -> None:
    tune_allocator()
    # A signal that is being ignored, as under nohup, stays so.
    handlers = {n: h for n in STOP_SIGNALS if (h := signal.getsignal(n)) != signal.SIG_IGN}
    stop = _stopper()
    for number in handlers:
        signal.signal(number, stop)
    try:
        _choose(job)(job)
    except (OSError, sqlite3.Error, av.FFmpegError) as error:
        cause = getattr(error, "strerror", None) or error
        raise RestoreError(f"Cannot write {job.output}: {cause}.") from error
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _stopper() -> Callable[[int, FrameType | None], None]:
    quiet_until = 0.0

    def stop(number: int, _: FrameType | None) -> None:
        nonlocal quiet_until
        if time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + _CLEANING_SECONDS
            raise Stopped(number)

    return stop


def _choose(job: Job) -> Callable[[Job], None]:
    source = job.source
    if not os.access(source, os.R_OK):
        raise RestoreError(f"{source} does not exist, or may not be read.")
    if source.name == "metadata.yaml":
        source = job.source = source.parent
    bag = bool(bag_files(source))
    if bag and source.is_dir() and not (source / "metadata.yaml").exists():
        bag = not list_images(source)  # among photos, a bag file is a stray
    if job.survey and (bag or not source.is_dir()):
        raise RestoreError("--survey is for a folder of images.")
    if bag:
        return restore_bag
    if job.topics:
        raise RestoreError("--topic is for a bag.")
    if source.is_dir():
        return restore_folder
    if source.suffix.lower() in IMAGE_FORMATS:
        return restore_image
    if source.suffix.lower() in VIDEO_ENDINGS:
        return restore_video
    raise RestoreError(
        f"{source} is not named as an image (JPEG, PNG, TIFF, WebP, BMP), "
        "a video (such as .mp4, .mov or .mkv) or a bag (.bag, .db3, .mcap)."
    )
