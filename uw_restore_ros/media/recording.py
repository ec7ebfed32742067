"""A video, a bag's camera or the simulated dive, as a stream of pictures."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import Bag, Topic, bag_files, camera_decoder, find_cameras, open_bag
from uw_restore_ros.media.dive import simulated_dive
from uw_restore_ros.messages.topics import info_topic
from uw_restore_ros.samples import to_bgr8

Size = tuple[int, int]  # width, height


@dataclass(frozen=True)
class Recording:
    path: Path | None = None  # None is the simulated dive
    topic: str | None = None  # None is a bag's first colour camera

    def __post_init__(self) -> None:
        if self.path and self.path.is_dir() and not self.is_bag:
            raise RestoreError(f"{self.path} is a folder with no bag in it. Give a bag or a video.")
        if self.path and not self.path.exists():
            raise RestoreError(f"{self.path} does not exist.")
        if self.topic and not self.is_bag:
            raise RestoreError(f"Only a bag has topics, and {self.name} is not one.")

    @property
    def name(self) -> str:
        if self.path is None:
            return "simulated dive"
        return self.path.resolve().name.encode(errors="replace").decode()  # it need not be UTF-8

    @property
    def is_bag(self) -> bool:
        return self.path is not None and bool(bag_files(self.path))

    def records(self, *, with_info: bool = False) -> Iterator[tuple[float, Topic, bytes]]:
        """Yield (seconds, topic, CDR) for a bag's camera, and its CameraInfo on request."""
        with self._camera() as (bag, camera):
            info = info_topic(camera.name)
            topics = [camera, *(each for each in bag.topics if with_info and each.name == info)]
            for topic, nanoseconds, data in bag.records(topics):
                yield nanoseconds / 1e9, topic, data

    def first_time(self) -> float:
        """Return the seconds of a bag's first frame that can be read."""
        return next(self._bag_pictures(bits=16))[0]  # a stated depth spares reading on

    def pictures(self, size: Size | None = None) -> Iterator[tuple[float, np.ndarray]]:
        """Yield (seconds, uint8 BGR), at `size` if given. There is at least one."""
        for seconds, bgr in self._pictures():
            yield seconds, cv2.resize(bgr, size) if size else bgr

    def _pictures(self) -> Iterator[tuple[float, np.ndarray]]:
        if self.path is None:
            return simulated_dive()
        if self.is_bag:
            return self._bag_pictures()
        from uw_restore_ros.media.video.reader import read_frames  # loads FFmpeg and Numba

        return read_frames(self.path)

    def _bag_pictures(self, bits: int = 0) -> Iterator[tuple[float, np.ndarray]]:
        problem, found = "", False
        with self._camera() as (bag, camera):
            decoder = camera_decoder(bag, camera, bits)
            for _, nanoseconds, data in bag.records([camera]):
                try:
                    picture = to_bgr8(decoder.decode(bag.message(camera, data)))
                except RestoreError as error:
                    problem = str(error)
                else:
                    found = True
                    yield nanoseconds / 1e9, picture
        if not found:
            raise RestoreError(f"No frame of {self.name} can be read. {problem}")

    @contextmanager
    def _camera(self) -> Iterator[tuple[Bag, Topic]]:
        if self.path is None:
            raise RestoreError("The simulated dive is not a bag.")
        with open_bag(self.path) as bag:
            yield bag, find_cameras(bag, [self.topic] if self.topic else [])[0]
