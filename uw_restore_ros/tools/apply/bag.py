"""Copying a bag, with the node's topics added for each camera."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import Bag, Topic, bag_files, find_cameras, open_bag
from uw_restore_ros.media.bags.writer import BagWriter, bag_file_names
from uw_restore_ros.tools.apply.bag_camera import BagCamera, Decoded
from uw_restore_ros.tools.apply.destination import staged
from uw_restore_ros.tools.apply.job import Job, progress_bar
from uw_restore_ros.tools.apply.overlap import overlapped

Record = tuple[Topic, int, bytes | memoryview]
# Records up to and including one camera frame, and that frame's header and pixels.
Batch = tuple[list[Record], Decoded | None]
# Small messages go between threads in batches, since handing one over costs more than writing it.
_BATCH_RECORDS, _BATCH_BYTES = 1000, 4 << 20


def restore_bag(job: Job) -> None:
    name = job.output.resolve().name
    files = [Path(file) for file in bag_file_names(name)]
    _check_folder(job.output, files)
    inputs = [*bag_files(job.source), job.source / "metadata.yaml"]
    with (
        staged(job.output, files, inputs=inputs, force=job.force) as draft,
        open_bag(job.source, scratch=draft) as bag,
    ):
        taken = {topic.name.strip("/") for topic in bag.topics}
        cameras = {
            topic: BagCamera(job, bag, topic, taken) for topic in find_cameras(bag, job.topics)
        }
        with (
            BagWriter(draft, name) as writer,
            progress_bar("Messages", sum(topic.count for topic in bag.topics)) as advance,
            overlapped(_batches(bag, cameras), partial(_restore, cameras)) as batches,
        ):
            for topic in bag.topics:
                writer.add(topic)
            for originals, added in batches:
                for record in (*originals, *added):
                    writer.write(*record)
                advance(len(originals))
    job.problems += bag.problems
    for camera in cameras.values():
        job.notes += camera.notes()
        if camera.rejected:
            job.problems.append(
                f"{camera.rejected} frame(s) of {camera.topic.name} were only copied. "
                f"{camera.rejection}"
            )
    job.notes.append(f"Wrote the bag {job.output}.")


def _check_folder(output: Path, files: list[Path]) -> None:
    """Even --force replaces only a bag of the same file names, and never empties a folder."""
    if output.is_dir():
        ours = {output / file for file in files}
        foreign = any(output.iterdir()) and not (output / files[0]).exists()
        if foreign or not ours.issuperset(bag_files(output)):
            raise RestoreError(f"{output} holds other files. A bag needs a folder of its own.")
    elif output.suffix.lower() in (".bag", ".db3", ".mcap"):
        raise RestoreError(
            f"The output is a ROS 2 bag, which is a folder. Leave off the {output.suffix}."
        )


def _batches(bag: Bag, cameras: dict[Topic, BagCamera]) -> Iterator[Batch]:
    records: list[Record] = []
    size = 0
    for record in bag.records():
        topic, _, data = record
        records.append(record)
        size += len(data)
        frame = cameras[topic].decode(data) if topic in cameras else None
        if frame or len(records) >= _BATCH_RECORDS or size >= _BATCH_BYTES:
            yield records, frame
            records, size = [], 0
    yield records, None


def _restore(cameras: dict[Topic, BagCamera], batch: Batch) -> tuple[list[Record], list[Record]]:
    """Return a batch's records, and those made from its frame, which share its time."""
    records, frame = batch
    for camera in cameras.values():
        for topic, _, data in records:
            if topic.name == camera.info.name:
                camera.calibrate(bytes(data))
    if frame is None:
        return records, []
    topic, nanoseconds, _ = records[-1]
    return records, [(made, nanoseconds, data) for made, data in cameras[topic].restore(*frame)]
