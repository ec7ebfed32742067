"""Restoring an image, a video or a folder of both: what goes where, and the summary."""

import os
from collections import defaultdict
from pathlib import Path

import av

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.album import Album
from uw_restore_ros.media.photos.reader import IMAGE_FORMATS, PHOTO_ENDINGS, is_image, list_files
from uw_restore_ros.media.video.reader import is_video
from uw_restore_ros.media.video.writer import WRITABLE_ENDINGS
from uw_restore_ros.tools.apply.destination import staged
from uw_restore_ros.tools.apply.job import Job, listed
from uw_restore_ros.tools.apply.known import KnownDepths
from uw_restore_ros.tools.apply.stills import BAD_NAME, restore_photos, still_files, still_name
from uw_restore_ros.tools.apply.video import restore_video, video_files, video_name
from uw_restore_ros.tools.apply.video_stills import frame_name, restore_frames
from uw_restore_ros.tools.apply.waters import survey
from uw_restore_ros.tools.apply.work import Work

Names = dict[Path, Path]  # for each input, its output's name in the output folder


def restore_one_image(job: Job) -> None:
    output = _output(job, still_name(job, Path(job.source.name)), tuple(IMAGE_FORMATS))
    done, _ = _restore(job, output.parent, {job.source: Path(output.name)}, {}, [job.source])
    if done:
        job.notes.append(f"Restored {job.source} to {output}.")


def restore_one_video(job: Job) -> None:
    if not job.every:
        output = _output(job, video_name(Path(job.source.name)), WRITABLE_ENDINGS)
        folder, name = output.parent, Path(output.name)
    elif job.output.suffix.lower() in (*IMAGE_FORMATS, *WRITABLE_ENDINGS):
        raise RestoreError(f"With --every the output is a folder. Leave off {job.output.suffix}.")
    else:
        output, folder, name = job.output, job.output, Path(job.source.name)
    if counts := _restore(job, folder, {}, {job.source: name}, [job.source])[1]:
        job.notes.append(f"Restored {counts[0]} {'stills' if job.every else 'frames'} to {output}.")


def restore_folder(job: Job) -> None:
    files = {path: path.relative_to(job.source) for path in list_files(job.source)}
    if job.known and not job.source.resolve().is_relative_to(known := job.known.resolve()):
        files = {p: name for p, name in files.items() if not p.resolve().is_relative_to(known)}
    photos = {p: still_name(job, name) for p, name in files.items() if is_image(p, PHOTO_ENDINGS)}
    videos = {
        p: name if job.every else video_name(name) for p, name in files.items() if is_video(p)
    }
    if not photos and not videos:
        raise RestoreError(f"{job.source} holds no images, no videos and no bag.")
    # Nothing tells an earlier output in there from files that are the user's only copy.
    output = job.output.resolve()
    inside = output.is_relative_to(job.source.resolve())
    if inside and any(path.resolve().is_relative_to(output) for path in (*photos, *videos)):
        raise RestoreError(
            f"{job.output} holds images or videos of the input, which is never overwritten. "
            "Name a new folder, or one outside the input."
        )
    done, counts = _restore(job, job.output, photos, videos, list(files))
    parts = [f"{done} of {len(photos)} images"] * bool(photos)
    if videos:
        parts.append(f"{len(counts)} of {len(videos)} videos")
        parts[-1] += f" as {sum(counts)} stills" * bool(job.every)
    job.notes.append(f"Restored {' and '.join(parts)} to {job.output}.")
    strays = defaultdict(list)  # by ending, so that a thousand sidecars hide no other kind
    for path, name in files.items():
        if path not in photos and path not in videos:
            strays[path.suffix.lower()].append(name)
    if strays:
        count, kinds = sum(map(len, strays.values())), "; ".join(map(listed, strays.values()))
        job.notes.append(f"Passed over {count} other file(s): {kinds}.")


def _output(job: Job, usual: Path, endings: tuple[str, ...]) -> Path:
    if job.output.is_dir():
        return job.output / usual
    if job.output.suffix.lower() not in endings:
        raise RestoreError(
            f"The output must end in {', '.join(endings)}, or be a folder that exists."
        )
    return job.output


def _restore(
    job: Job, folder: Path, photos: Names, videos: Names, inputs: list[Path]
) -> tuple[int, list[int]]:
    """Return the number of images restored, and of the frames of each video that was."""
    names = [file for name in photos.values() for file in still_files(job, name)]
    for name in videos.values():
        names += (
            still_files(job, frame_name(job, name))
            if job.every
            else video_files(job, name).values()
        )
    album = Album(list(photos), job.bits, is_linear=job.linear)
    depths = KnownDepths(job, list(photos))
    with staged(folder, names, inputs=[*inputs, *depths.files], force=job.force) as draft:
        restorer = job.restorer()
        work = Work(job, restorer, survey(job, restorer, album, [*photos], [*videos]), draft)
        done = restore_photos(work, album, depths, photos) if photos else 0
        counts = [_video(work, *each, names) for each in videos.items()]
    job.notes += [
        f"Left out the {what} of {listed(paths)}." for what, paths in job.left_out.items()
    ]
    return done, [count for count in counts if count]


def _video(work: Work, source: Path, name: Path, names: list[Path]) -> int:
    """One video that cannot be read or named costs a folder nothing else."""
    job = work.job
    paths = [] if job.every else [work.draft / file for file in video_files(job, name).values()]
    if any(map(os.path.exists, paths)):
        job.problems.append(f"{name} is left out: this disk takes it for another's name.")
        return 0
    try:
        if job.every:
            return restore_frames(work, source, name, names)
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        return restore_video(work, source, name)
    except RestoreError as error:
        job.problems.append(str(error))
    except (OSError, av.FFmpegError) as error:
        if isinstance(error, OSError) and error.errno not in BAD_NAME:
            raise
        job.problems.append(f"Cannot write {name}: {error.strerror}.")
    for path in filter(os.path.exists, paths):
        path.unlink()
    return 0
