"""The distances that a bag's other sensors recorded, matched to one camera's frames."""

import re
from collections import Counter
from collections.abc import Iterator
from posixpath import dirname, join

from uw_restore_ros.engine.known import Known
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import Bag, Record, Topic
from uw_restore_ros.media.bags.types import ros_type
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.kinds import Header, stamp_seconds
from uw_restore_ros.messages.mounts import parse_mounts
from uw_restore_ros.messages.ranging import INPUTS, RANGE, Matching, Ranging
from uw_restore_ros.tools.apply.job import Job

_INPUT_OF = {f"sensor_msgs/msg/{kind}": name for name, kind in INPUTS.items()}
_LATEST = 5 * 10**9  # nanoseconds after a frame, by when its distances must have been recorded


class Feed:
    """One topic, read ahead of the frames, since distances are worked out after them."""

    def __init__(self, bag: Bag, topic: Topic) -> None:
        self.topic, self.input = topic, _INPUT_OF[ros_type(topic)]
        self._records = bag.read([topic])
        self._next: Record | None = next(self._records, None)
        self._stamp = -1.0

    def advance(self, ranging: Ranging, stamp: float, time: int) -> None:
        while self._next and self._stamp < stamp and self._next.time < time + _LATEST:
            record, self._next = self._next, next(self._records, None)
            message = Bag.message(self.topic, record.data)
            ranging.add(self.input, message)
            self._stamp = stamp_seconds(message.header)


class BagKnown:
    def __init__(self, job: Job, bag: Bag, camera: Topic) -> None:
        parse_mounts(job.mounts)
        self.feeds = [Feed(bag, topic) for topic in _chosen(job, bag, camera)]
        self._matching = Matching(known_frame=job.known_frame, mounts=job.mounts)
        self._camera, self._ranging = camera, Ranging()
        self._measured = 0
        self._causes: Counter[str] = Counter()

    def of(self, header: Header, time: int, lens: Calibration) -> Known | None:
        for feed in self.feeds:
            ahead = self._matching.range_tolerance if feed.input == RANGE else 0  # for every beam
            try:
                feed.advance(self._ranging, stamp_seconds(header) + ahead, time)
            except RestoreError as error:
                self.refuse(str(error))
        known, problems = self._ranging.match(header, lens, self._matching)
        self._causes.update(set(problems))
        return known

    def count(self) -> None:
        self._measured += 1

    def refuse(self, cause: str) -> None:
        self._causes[cause] += 1

    @property
    def failed(self) -> bool:
        return bool(self.feeds) and not self._measured

    def summary(self) -> Iterator[str]:
        if self.feeds:
            names = " and ".join(feed.topic.name for feed in self.feeds)
            causes = (f"In {count}: {cause}" for cause, count in self._causes.most_common(3))
            given = f"{self._measured} frames of {self._camera.name} have metres, from {names}."
            yield " ".join([given, *causes])


def _chosen(job: Job, bag: Bag, camera: Topic) -> list[Topic]:
    """Those that --known names, or else the node's inputs in the camera's namespace."""
    suitable = {
        t.name.strip("/"): t for t in bag.topics if ros_type(t) in _INPUT_OF and t != camera
    }
    if job.known:
        names = [name.strip("/") for name in re.findall(r"[^\s,;]+", job.known.as_posix())]
        if missing := [name for name in names if name not in suitable]:
            raise RestoreError(
                f"The bag has no depth image, point cloud or range named {missing[0]}. "
                f"It has: {', '.join(suitable) or 'none'}."
            )
        return [suitable[name] for name in names]
    namespace = dirname(topics.raw_topic(camera.name))
    # A range alone is mostly an altimeter's, which does not look where the camera does.
    usual = (join(namespace, name).strip("/") for name in INPUTS if name != RANGE or job.mounts)
    return [suitable[name] for name in usual if name in suitable]
