"""`--save-water`, for any kind of input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uw_restore_ros.engine.water_file import write_water
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.reader import PHOTO_ENDINGS
from uw_restore_ros.media.video.reader import VIDEO_ENDINGS
from uw_restore_ros.tools.apply.destination import check_free
from uw_restore_ros.tools.apply.job import Job

_RECORDINGS = PHOTO_ENDINGS | VIDEO_ENDINGS | {".bag", ".db3", ".mcap", ".npy", ".pfm", ".onnx"}


@contextmanager
def saving_water(job: Job) -> Iterator[None]:
    """Check the file's name before the work, and write the file after it."""
    if not (path := job.save_water):
        yield
        return
    if path.suffix.lower() in _RECORDINGS or path.name == "metadata.yaml":
        raise RestoreError(f"{path} is named as a recording. Give the water a name like site.yaml.")
    inputs = [job.water] if job.water else []
    check_free(path.parent, [Path(path.name)], inputs=inputs, force=job.force)
    yield
    # Without a survey, as for a bag, it is where the first camera's estimate ended.
    waters = (job.found_water, *(restorer.water for restorer in job.restorers))
    if (water := next((one for one in waters if one is not None), None)) is None:
        job.problems.append(f"No water was estimated, so {path} is not written.")
        return
    try:
        check_free(path.parent, [Path(path.name)], inputs=inputs, force=job.force)
        write_water(path, water, job.restorers[0].model)
    except RestoreError as error:
        job.problems.append(str(error))
    else:
        job.notes.append(f"Saved the water to {path}.")
