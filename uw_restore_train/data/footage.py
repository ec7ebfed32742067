"""Frames from a user's own bag, video or folder, spread evenly over its length."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from uw_restore_ros.media.bags import bag_files
from uw_restore_ros.media.recording import Recording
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
    if path.is_dir() and not bag_files(path):
        return map(load, image_files(path))
    return (frame for _, frame in Recording(path).pictures())
