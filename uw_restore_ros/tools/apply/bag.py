"""Copying a bag, with the node's topics added for each camera."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import Bag, Record, Topic, bag_files, open_bag
from uw_restore_ros.media.bags.cameras import listing, sort_images
from uw_restore_ros.media.bags.writer import METADATA, BagWriter
from uw_restore_ros.tools.apply.bag_camera import BagCamera, RawFrame
from uw_restore_ros.tools.apply.bag_plan import chosen_maps
from uw_restore_ros.tools.apply.bag_store import RestoredFrame, Store
from uw_restore_ros.tools.apply.destination import staged
from uw_restore_ros.tools.apply.job import Job, progress_bar
from uw_restore_ros.tools.apply.overlap import overlapped

Batch = tuple[list[Record], list[RawFrame]]  # records, and the frames that the last one completes
# Small messages go between threads in batches, since handing one over costs more than writing it.
_BATCH_RECORDS, _BATCH_BYTES = 1000, 4 << 20
_LARGE_PAGES = 50 << 20  # bytes of input, from which the spare room in such pages does not count


def restore_bag(job: Job) -> None:
    chosen_maps(job.bag_maps)  # a misspelling need not wait for the bag to open
    inputs = bag_files(job.source)
    folder, names = _output_files(job.output, inputs)
    with (
        staged(folder, names, inputs=[*inputs, job.source / METADATA], force=job.force) as draft,
        open_bag(job.source, scratch=draft) as bag,
    ):
        images = sort_images(bag, job.topics)
        taken = {topic.name.strip("/") for topic in bag.topics}
        packed = bool(bag.compression) and names[0].suffix != ".db3"
        cameras = {each: BagCamera(job, bag, each, taken, packed=packed) for each in images.cameras}
        large = sum(file.stat().st_size for file in inputs) > _LARGE_PAGES
        with BagWriter(
            draft, names[0].name, like=bag, alone=len(names) == 1, large_pages=large
        ) as writer:
            made = job.record(job.restorers[0])
            writer.custom_data |= {f"uw_restore.{key}": value for key, value in made.items()}
            _copy_and_restore(bag, cameras, writer)
    for camera in cameras.values():
        job.notes += camera.notes()
        job.problems += camera.problems()
    if images.others:
        job.notes.append(f"Only copied, unless --topic names them: {listing(images.others)}.")
    job.notes += [*bag.notes, f"Wrote the bag {job.output}."]
    job.problems += images.unread + bag.problems


def _copy_and_restore(bag: Bag, cameras: dict[Topic, BagCamera], writer: BagWriter) -> None:
    """One thread reads and decodes, another restores, and this one encodes and writes."""
    for topic in bag.topics:
        writer.add(topic)
    with (
        progress_bar("Messages", sum(topic.count for topic in bag.topics)) as advance,
        overlapped(_batches(bag, cameras), partial(_restore, cameras)) as batches,
    ):
        for records, frames in batches:
            added = [record for store, frame in frames for record in store.records(frame)]
            for record in records + added:
                writer.write(*record)
            advance(len(records))


def _batches(bag: Bag, cameras: dict[Topic, BagCamera]) -> Iterator[Batch]:
    records: list[Record] = []
    size = 0
    for record in bag.read():
        records.append(record)
        size += len(record.data)
        frames = camera.decode(record) if (camera := cameras.get(record.topic)) else []
        if frames or len(records) >= _BATCH_RECORDS or size >= _BATCH_BYTES:
            yield records, frames
            records, size = [], 0
    yield records, [frame for camera in cameras.values() for frame in camera.last_frames()]


def _restore(
    cameras: dict[Topic, BagCamera], batch: Batch
) -> tuple[list[Record], list[tuple[Store, RestoredFrame]]]:
    """Tell each camera what the records say of it, and then restore the frames."""
    records, frames = batch
    for camera in cameras.values():
        for record in records:
            if record.topic.name == camera.info.name:
                camera.calibrate(record)
    return records, [(frame.camera.store, frame.camera.restore(frame)) for frame in frames]


def _output_files(output: Path, inputs: list[Path]) -> tuple[Path, list[Path]]:
    """Return the folder to write in and the files to write, the storage first."""
    if not output.is_dir():
        if output.suffix.lower() == ".mcap":
            return output.parent, [Path(output.name)]
        if output.suffix.lower() in (".bag", ".db3"):
            raise RestoreError(
                f"The output is a ROS 2 bag. Leave off the {output.suffix} for its folder, "
                "or write .mcap for one file."
            )
    mcap = any(file.name.lower().endswith((".mcap", ".mcap.zstd")) for file in inputs)
    storage = output / f"{output.resolve().name}_0{'.mcap' if mcap else '.db3'}"
    # Even --force replaces only a bag of the same file names, and never empties a folder.
    if output.is_dir() and any(output.iterdir()) and bag_files(output) != [storage]:
        raise RestoreError(f"{output} holds other files. A bag needs a folder of its own.")
    return output, [Path(storage.name), Path(METADATA)]
