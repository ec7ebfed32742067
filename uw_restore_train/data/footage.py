"""Frames from a user's own bag, video or folder, spread evenly over its length."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import bag_files, find_cameras, open_bag
from uw_restore_ros.media.video.reader import read_frames
from uw_restore_ros.messages.decoding import decode
from uw_restore_ros.samples import to_bgr8
from uw_restore_train.data.folders import image_files, load, reduced


def footage(path: Path, most: int) -> list[np.ndarray]:
    """Return from half of `most` to `most` frames, or all of them if there are fewer."""
    frames: list[np.ndarray] = []
    stride = 1
    for index, frame in enumerate(_frames(path)):
        if index % stride == 0:
            frames.append(reduced(frame))
        if len(frames) > most:  # the length is not known beforehand
            frames, stride = frames[::2], 2 * stride
    return frames


def _frames(path: Path) -> Iterator[np.ndarray]:
    if bag_files(path):
        with open_bag(path) as bag:
            for topic, _, data in bag.records(find_cameras(bag)[:1]):
                with suppress(RestoreError):  # as in the node, a bad frame is passed over
                    yield to_bgr8(decode(bag.message(topic, data)))
    elif path.is_dir():
        yield from map(load, image_files(path))
    else:
        yield from (frame for _, frame in read_frames(path))
