"""Choosing the job for an input, and ending it cleanly however it ends."""

import os
import signal
import sqlite3
import sys
import time
from collections.abc import Callable
from types import FrameType

import av

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import bag_files
from uw_restore_ros.media.photos.reader import PHOTO_ENDINGS, is_image, list_files
from uw_restore_ros.media.video.reader import VIDEO_ENDINGS, is_video
from uw_restore_ros.ros.environment import tune_allocator
from uw_restore_ros.tools.apply.bag import restore_bag
from uw_restore_ros.tools.apply.destination import STOP_SIGNALS
from uw_restore_ros.tools.apply.job import Job, listed
from uw_restore_ros.tools.apply.media import restore_folder, restore_one_image, restore_one_video
from uw_restore_ros.tools.apply.saved_water import saving_water

_BAG, _FOLDER, _IMAGE, _VIDEO = "a bag", "a folder", "an image", "a video"
_CLEANING_SECONDS = 10  # for which a second Ctrl-C does not cut the first one's cleaning short


class Stopped(BaseException):
    """A signal, raised so that unfinished outputs are removed on the way out."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def run(job: Job) -> None:
    if sys.platform == "linux":
        tune_allocator()
    # A signal that is being ignored, as under nohup, stays so.
    handlers = {n: h for n in STOP_SIGNALS if (h := signal.getsignal(n)) != signal.SIG_IGN}
    stop = _stopper()
    for number in handlers:
        signal.signal(number, stop)
    try:
        restore = _choose(job)
        with saving_water(job):
            restore(job)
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
        # Among photos, a bag file is a stray.
        bag = not any(is_image(path, PHOTO_ENDINGS) for path in list_files(source))
    ending = source.suffix.lower()
    if bag:
        kind, restore = _BAG, restore_bag
    elif source.is_dir():
        kind, restore = _FOLDER, restore_folder
    elif ending in PHOTO_ENDINGS:
        kind, restore = _IMAGE, restore_one_image
    elif ending in VIDEO_ENDINGS:
        kind, restore = _VIDEO, restore_one_video
    else:
        raise RestoreError(
            f"{source} is not named as an image (JPEG, PNG, TIFF, WebP, BMP, RAW, HEIC), "
            "a video (such as .mp4, .mov or .mkv) or a bag (.bag, .db3, .mcap)."
        )
    _check_options(job, kind)
    if bag and source.is_dir() and (videos := list(filter(is_video, sorted(source.iterdir())))):
        job.notes.append(f"Passed over the video(s) beside the bag: {listed(videos)}.")
    return restore


def _check_options(job: Job, kind: str) -> None:
    options = {
        "--survey": (job.survey, (_FOLDER, _VIDEO)),
        "--every": (job.every, (_FOLDER, _VIDEO)),
        "--grey-card": (job.grey_card, (_FOLDER, _VIDEO, _IMAGE)),
        "--known": (job.known, (_FOLDER, _IMAGE, _BAG)),
        "--known-frame": (job.known_frame, (_BAG,)),
        "--mounts": (job.mounts, (_BAG,)),
        "--linear": (job.linear, (_FOLDER, _IMAGE)),
        "--topic": (job.topics, (_BAG,)),
    }
    for option, (given, kinds) in options.items():
        if given and kind not in kinds:
            raise RestoreError(f"{option} is for {' or '.join(kinds)}.")
    if job.water and (job.survey or job.grey_card):
        raise RestoreError("--water gives the water, so there is none to survey. Leave one out.")
