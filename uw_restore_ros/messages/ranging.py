"""Matching other sensors' distances to a frame, by stamp and by pose, for the node and bags."""

import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from uw_restore_ros.engine.known import Known
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.geometry import along_rays, known_of_points, lens_correction
from uw_restore_ros.messages.kinds import Header, Message, stamp_seconds
from uw_restore_ros.messages.mounts import bare, parse_mounts
from uw_restore_ros.messages.pose import ALONG_THE_AXIS, IN_PLACE, Pose
from uw_restore_ros.messages.soundings import Cloud, read_cloud, read_depth, read_range

DEPTH, POINTS, RANGE = "known/depth", "known/points", "range"
INPUTS = {DEPTH: "Image", POINTS: "PointCloud2", RANGE: "Range"}  # each one's type in sensor_msgs
_READERS: dict[str, Callable[[Any], Known | Cloud | float]] = {
    DEPTH: read_depth,
    POINTS: read_cloud,
    RANGE: read_range,
}
_KEPT = {DEPTH: 32, POINTS: 32, RANGE: 256}

# Gives the pose that takes points from the second frame to the first at a header's stamp, or None.
Transforms = Callable[[str, str, Header], Pose | None]


class Matching(NamedTuple):
    """The settings of these names."""

    known_frame: str = ""
    known_tolerance: float = 0.05
    mounts: str = ""
    range_frame: str = ""
    range_tolerance: float = 0.2
    fixed_range: float = 0.0

    @property
    def inputs(self) -> tuple[str, ...]:
        return (DEPTH, POINTS) if self.fixed_range else tuple(INPUTS)


class Sounding(NamedTuple):
    arrival: float  # on time.monotonic
    stamp: float
    frame: str
    content: Known | Cloud | float | str  # or why it cannot be read


class Ranging:
    """The recent soundings. One thread may add while others match."""

    def __init__(self, transforms: Transforms | None = None) -> None:
        self._transforms = transforms
        self._recent: dict[str, deque[Sounding]] = {n: deque(maxlen=_KEPT[n]) for n in INPUTS}
        self._last_seen: tuple[Cloud, object, Known] | None = None

    def add(self, name: str, message: Message) -> None:
        try:
            content: Known | Cloud | float | str = _READERS[name](message)
        except RestoreError as error:
            content = str(error) if name == RANGE else f"Cannot read {name}. {error}"
        stamp, frame = stamp_seconds(message.header), bare(message.header.frame_id)
        self._recent[name].appendleft(Sounding(time.monotonic(), stamp, frame, content))

    def forget(self, seconds: float) -> None:
        """Drop what came longer ago. With stamps that stay zero, a dead sensor would match."""
        oldest = time.monotonic() - seconds
        for recent in self._recent.values():
            while recent and recent[-1].arrival < oldest:
                recent.pop()

    def awaits(self, names: Collection[str], header: Header, matching: Matching) -> bool:
        """Whether a sounding that suits the frame better may still come on one of these inputs."""
        for name in set(names) & set(matching.inputs):
            early = matching.range_tolerance if name == RANGE else 1e-3
            newest = next(iter(self._recent[name].copy()), None)
            if not newest or newest.stamp < stamp_seconds(header) - early:
                return True
        return False

    def dense(self, header: Header, lens: Calibration | None, matching: Matching) -> Known | None:
        """Dense depth for the picture, which cannot wait, and so takes one a little older."""
        for name in DEPTH, POINTS:
            for sounding in self._nearest(name, header, matching.range_tolerance):
                if name == DEPTH or getattr(sounding.content, "organised", False):
                    try:
                        known = self._placed(sounding, header, lens, matching)
                    except RestoreError:
                        continue  # `match` tells of it
                    if known.dense is not None:
                        return known
        return None

    def match(
        self, header: Header, lens: Calibration, matching: Matching
    ) -> tuple[Known | None, list[str]]:
        """Return what is known of a frame, and why any sounding was left out."""
        parts, problems = [], []
        for name in matching.inputs:
            setting = "range_tolerance" if name == RANGE else "known_tolerance"
            nearest = list(self._nearest(name, header, getattr(matching, setting)))
            if self._recent[name] and not nearest:
                wait = "" if name == RANGE else ", or it comes later than known_wait"
                problems.append(
                    f"Nothing on {name} is within {setting} of the frame's stamp{wait}."
                )
            for sounding in nearest:
                try:
                    parts.append(self._placed(sounding, header, lens, matching))
                except RestoreError as error:
                    problems.append(str(error))
        if matching.fixed_range and not parts:
            on_axis = known_of_points(np.array([(0, 0, matching.fixed_range)]), lens)
            parts.append(replace(on_axis, everywhere=True))
        if not parts:
            silent = f"Nothing arrives on {RANGE}, {DEPTH} or {POINTS}, and fixed_range is 0."
            return None, problems or [silent]
        return replace(reduce(Known.joined, parts), lens=lens_correction(lens)), problems

    def _nearest(self, name: str, header: Header, tolerance: float) -> Iterator[Sounding]:
        """For each sensor on an input, as a DVL's beams are, its sounding nearest in time."""
        stamp, seen = stamp_seconds(header), set()
        for sounding in sorted(self._recent[name].copy(), key=lambda s: abs(s.stamp - stamp)):
            if abs(sounding.stamp - stamp) <= tolerance and sounding.frame not in seen:
                seen.add(sounding.frame)
                yield sounding

    def _placed(
        self, sounding: Sounding, header: Header, lens: Calibration | None, matching: Matching
    ) -> Known:
        content = sounding.content
        own = sounding.frame in (bare(header.frame_id), bare(matching.known_frame) or None)
        if isinstance(content, str):
            raise RestoreError(content)
        if isinstance(content, Known):
            if sounding.frame and not own:
                raise RestoreError(
                    f"{DEPTH} is in the frame {sounding.frame!r}, not the image's. If that is the "
                    f"same camera, set known_frame to it. If not, send its points on {POINTS}."
                )
            return along_rays(content, lens)
        if lens is None:
            raise RestoreError("There is no calibration.")
        if isinstance(content, Cloud):
            pose = IN_PLACE if own else self._pose(sounding.frame, header, matching)
            if own and content.organised and any(lens.r):  # it is of the rectified picture
                pose = Pose(np.reshape(lens.r, (3, 3)).T, np.zeros(3))
            return self._seen(content, pose, lens)
        along = own or sounding.frame == (bare(matching.range_frame) or None)
        pose = ALONG_THE_AXIS if along else self._pose(sounding.frame, header, matching)
        return known_of_points(pose.moved(np.array([(content, 0, 0)])), lens)

    def _seen(self, cloud: Cloud, pose: Pose, lens: Calibration) -> Known:
        """The picture and the metres ask for the same cloud in turn, which is placed once."""
        last, view = self._last_seen, (lens, pose.rotation.tolist(), pose.translation.tolist())
        if last and last[0] is cloud and last[1] == view:
            return last[2]
        known = known_of_points(pose.moved(cloud.points), lens, dense=cloud.organised)
        self._last_seen = cloud, view, known
        return known

    def _pose(self, frame: str, header: Header, matching: Matching) -> Pose:
        camera = bare(matching.known_frame or header.frame_id)
        if mount := parse_mounts(matching.mounts).get(frame):
            return Pose.of_mount(mount)
        if self._transforms and (pose := self._transforms(camera, frame, header)):
            return pose
        by_tf = f"publish its transform to {camera!r}, " if self._transforms else ""
        raise RestoreError(
            f"The frame {frame!r} is unknown. Give its pose in mounts, {by_tf}or set range_frame "
            "to it if it is a range sensor's that looks along the optical axis."
        )
