"""Restoring a video file."""

from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.video.reader import Video
from uw_restore_ros.media.video.writer import WRITABLE_ENDINGS, Look, TimedPicture, VideoWriter
from uw_restore_ros.tools.apply.destination import staged
from uw_restore_ros.tools.apply.job import RESTORED, Job, beside, progress_bar
from uw_restore_ros.tools.apply.overlap import overlapped

_LEAD = 4  # frames and audio packets, of which there are about two to a frame


def restore_video(job: Job) -> None:
    output = _output(job)
    name = Path(output.name)
    maps = {kind: beside(name, kind + name.suffix) for kind in job.map_files}
    frames = 0
    with ExitStack() as stack:
        draft = stack.enter_context(
            staged(output.parent, [name, *maps.values()], inputs=[job.source], force=job.force)
        )
        video = stack.enter_context(closing(Video(job.source, job.bits)))
        look = replace(video.look, deep=False, chroma="420") if job.side_by_side else video.look
        tags = video.container.metadata
        main = VideoWriter(draft / name, look, audio=video.audio, tags=tags, crf=job.crf)
        writers = {RESTORED: stack.enter_context(main)}
        for kind, map_name in maps.items():
            plain = Look(look.time_base, look.rate, pixel_aspect=look.pixel_aspect)
            writers[kind] = stack.enter_context(VideoWriter(draft / map_name, plain, crf=job.crf))
        restore = partial(_restore, job, job.restorer(), float(look.time_base))
        advance = stack.enter_context(progress_bar("Frames", video.expected_frames))
        items = video.read(keep_bits=look.deep)
        for item in stack.enter_context(overlapped(items, restore, lead=_LEAD)):
            if isinstance(item, av.Packet):
                main.copy_audio(item)
                continue
            for kind, frame in item.items():
                writers[kind].write(frame)
            frames += 1
            advance(1)
        others = len(video.container.streams) - len(video.audio) - 1
    job.problems += video.problems
    job.notes.append(f"Restored {frames} frames to {output}.")
    if video.depth.note:
        job.notes.append(video.depth.note)
    if others:
        job.notes.append(f"Left out {others} other track(s), such as telemetry or subtitles.")


def _output(job: Job) -> Path:
    if job.output.is_dir():
        writable = job.source.suffix.lower() in WRITABLE_ENDINGS
        return job.output / (job.source.name if writable else f"{job.source.name}.mkv")
    if job.output.suffix.lower() not in WRITABLE_ENDINGS:
        raise RestoreError(
            f"The output must end in {', '.join(WRITABLE_ENDINGS)}, or be a folder that exists."
        )
    return job.output


def _restore(
    job: Job, restorer: Restorer, time_base: float, item: TimedPicture | av.Packet
) -> dict[str, TimedPicture] | av.Packet:
    if isinstance(item, av.Packet):
        return item
    result = restorer.restore(item.pixels, item.pts * time_base)
    return {
        kind: item._replace(pixels=picture if picture is result.image else _even(picture))
        for kind, picture in job.pictures(item.pixels, result).items()
    }


def _even(picture: np.ndarray) -> np.ndarray:
    """Odd sizes need 4:4:4, which not every player takes, and a view need not be exact."""
    height, width = picture.shape[:2]
    return cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
