"""Restoring a video into a video."""

from contextlib import ExitStack, closing
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from uw_restore_ros.media.video.cargo import describe, plan_cargo
from uw_restore_ros.media.video.look import TimedPicture
from uw_restore_ros.media.video.reader import Video
from uw_restore_ros.media.video.writer import WRITABLE_ENDINGS, VideoWriter
from uw_restore_ros.tools.apply.job import RESTORED, Job, beside, progress_bar
from uw_restore_ros.tools.apply.overlap import overlapped
from uw_restore_ros.tools.apply.work import Work

_LEAD = 4  # frames and audio packets, of which there are about two to a frame

Shape = tuple[tuple[int, int], Fraction]  # a frame's size, and its pixels' aspect


class _Outgrown(Exception):
    """The video has larger frames than its first, which would lose detail at that size."""

    def __init__(self, largest: Shape) -> None:
        self.largest = largest


def video_name(name: Path) -> Path:
    return name if name.suffix.lower() in WRITABLE_ENDINGS else beside(name, "mkv")


def video_files(job: Job, name: Path) -> dict[str, Path]:
    """Return the output's name as `RESTORED`, and those of its maps."""
    return {RESTORED: name} | {kind: beside(name, kind + name.suffix) for kind in job.map_files}


def restore_video(work: Work, source: Path, name: Path) -> int:
    """Restore a video to `name` in the draft, and return the number of frames."""
    paths = {kind: work.draft / file for kind, file in video_files(work.job, name).items()}
    try:
        return _write(work, source, paths, None)
    except _Outgrown as outgrown:
        return _write(work, source, paths, outgrown.largest)


def _write(work: Work, source: Path, paths: dict[str, Path], largest: Shape | None) -> int:
    job, restorer = work.job, work.restorer
    restorer.reset()
    with ExitStack() as stack:
        video = stack.enter_context(closing(Video(source, job.bits)))
        cargo = plan_cargo(video, paths[RESTORED].suffix)
        cargo.add_comment(" ".join(f"{key}={text}" for key, text in job.record(restorer).items()))
        size, aspect = largest or (None, video.look.pixel_aspect)
        look = replace(video.look, pixel_aspect=aspect)
        own, size = (look.plain(), None) if job.side_by_side else (look, size)
        main = VideoWriter(paths[RESTORED], own, cargo=cargo, size=size, crf=job.crf)
        writers = {RESTORED: stack.enter_context(main)}
        for kind in job.map_files:
            writers[kind] = stack.enter_context(VideoWriter(paths[kind], look.plain(), crf=job.crf))
        advance = stack.enter_context(progress_bar("Frames", video.expected_frames))
        items = video.read(tracks=[route.source.index for route in cargo.routes])
        restore, frames = partial(_restore, work, video), 0
        for item in stack.enter_context(overlapped(items, restore, lead=_LEAD)):
            if isinstance(item, av.Packet):
                main.carry(item)
                continue
            if video.changes_size and not largest:
                largest = video.largest_size()
                if largest[0] != video.size and not job.side_by_side:
                    raise _Outgrown(largest)
            for kind, frame in item.items():
                writers[kind].write(frame)
            frames += 1
            advance(1)
        tracks = {route.source.index: describe(route.source) for route in cargo.routes}
    job.problems += video.problems
    job.problems += [
        f"{source} is damaged in {count} packet(s) of {tracks[index]}, which are left out."
        for index, count in main.spoilt.items()
    ]
    notes = [
        video.depth.note,
        video.fields > 1 and f"Deinterlaced, to {float(look.rate):.4g} frames a second.",
        largest and "The size changes. All frames are fitted into {}x{}.".format(*largest[0]),
        cargo.recoded and f"Re-encoded {'; '.join(cargo.recoded)}.",
        cargo.left_out and f"Left out {'; '.join(cargo.left_out)}.",
    ]
    job.notes += [f"{source}: {note}" for note in notes if note]
    return frames


def _restore(
    work: Work, video: Video, item: TimedPicture | av.Packet
) -> dict[str, TimedPicture] | av.Packet:
    if isinstance(item, av.Packet):
        return item
    raw, seconds = video.standard(item), video.seconds_of(item)
    job = work.job
    result = work.restorer.restore(raw, seconds, water=work.waters.of(video.path, seconds, raw))
    pictures = {
        kind: picture if picture is result.image else _even(picture)
        for kind, picture in job.pictures(raw, result).items()
    }
    if video.light and not job.side_by_side:
        pictures[RESTORED] = video.light.merged(item.pixels, result.image)
    return {kind: item._replace(pixels=picture) for kind, picture in pictures.items()}


def _even(picture: np.ndarray) -> np.ndarray:
    """Odd sizes need 4:4:4, which not every player takes, and a view need not be exact."""
    height, width = picture.shape[:2]
    return cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
