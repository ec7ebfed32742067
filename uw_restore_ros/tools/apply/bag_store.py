"""A restored frame as the records that a bag stores, within the room that it has."""

from collections.abc import Iterator
from itertools import count
from posixpath import dirname, join
from typing import Any, NamedTuple

import numpy as np

from uw_restore_ros import Result
from uw_restore_ros.media.bags import TYPES, Record, Topic
from uw_restore_ros.media.bags.names import legal_name
from uw_restore_ros.media.bags.types import described, serialised
from uw_restore_ros.media.bags.video_writer import VideoMessages
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.kinds import Header
from uw_restore_ros.messages.metric import Metric
from uw_restore_ros.messages.outputs import Outgoing
from uw_restore_ros.tools.apply.bag_plan import GROWTH, MAPS, OVERHEAD, Map, Plan

BUILDER = Builder.for_rosbags(TYPES)
_FLOAT = TYPES.types["std_msgs/msg/Float32"]
_VIEW = "side_by_side/image/compressed"
_BEST, _WORST, _OF_MAPS = 95, 15, 80  # JPEG qualities
_NAMES = (
    *(*topics.TOPICS, *topics.SCALARS, _VIEW),
    *(f"{topics.RESTORED}/{transport}" for transport in (*topics.TRANSPORTS, "h264")),
    *(join(each.topic, each.transport) for each in MAPS.values()),
)


class RestoredFrame(NamedTuple):
    time: int
    earned: int  # the camera's bytes since its last frame
    header: Header
    outgoing: Outgoing
    result: Result
    view: np.ndarray | None  # side by side
    metric: Metric | None


class Store:
    def __init__(
        self, camera: Topic, plan: Plan, video: VideoMessages | None, taken: set[str]
    ) -> None:
        """Choose names for the outputs that are not in `taken`, and add them to it."""
        self.namespace = _free_namespace(topics.raw_topic(legal_name(camera.name)), taken)
        taken.update(join(self.namespace, name).strip("/") for name in _NAMES)
        self.lowest_quality = self._quality = _BEST
        self._plan, self._video = plan, video
        self._topics: dict[str, Topic] = {}
        self._saved = 0.0  # bytes that earlier frames left unused

    @property
    def pictures(self) -> list[str]:
        """The topics of the restored picture."""
        names = {"raw": topics.RESTORED, "compressed": topics.COMPRESSED}
        video = self._video.name if self._video else ""
        return [join(self.namespace, names.get(form, video)) for form in self._plan.forms]

    def records(self, frame: RestoredFrame) -> list[Record]:
        plan, outgoing = self._plan, frame.outgoing
        assert outgoing.canvas is not None
        messages: dict[str, Any] = {topics.RESTORED_INFO: outgoing.message(topics.RESTORED_INFO)}
        for name in plan.maps:
            if name not in plan.asked:
                messages.update(self._map(MAPS[name], frame))
        counted = self._serialised(messages, frame.time)

        messages = {}
        if "raw" in plan.forms:
            messages[topics.RESTORED] = outgoing.message(topics.RESTORED)
        if "compressed" in plan.forms:
            spent = sum(len(record.data) + OVERHEAD for record in counted)
            messages[topics.COMPRESSED] = self._jpeg(frame, outgoing.canvas, spent)
        if self._video:
            messages[self._video.name] = self._video.message(frame.header, outgoing.canvas)
        for name in plan.asked:
            messages.update(self._map(MAPS[name], frame))
        if frame.view is not None:
            messages[_VIEW] = BUILDER.jpeg(frame.header, frame.view, _BEST)
        # Two maps may share a CameraInfo.
        return list({r.topic: r for r in self._serialised(messages, frame.time) + counted}.values())

    def _serialised(self, messages: dict[str, Any], time: int) -> list[Record]:
        made = ((self._topic(name, each), each) for name, each in messages.items() if each)
        return [Record(topic, time, serialised(topic, message)) for topic, message in made]

    def _topic(self, name: str, message: Any) -> Topic:
        if name not in self._topics:
            full = join(self.namespace, name)
            if self._video and name == self._video.name:
                self._topics[name] = self._video.topic(full)
            else:
                self._topics[name] = described(Topic(full, message.__msgtype__))
        return self._topics[name]

    def _map(self, kind: Map, frame: RestoredFrame) -> Iterator[tuple[str, Any]]:
        if kind.topic == topics.HAZE:
            if (haze := frame.result.haze) is not None:
                yield kind.topic, _FLOAT(haze)
        elif kind.topic == topics.VISIBILITY:
            if frame.metric and (metres := frame.metric.visibility):
                yield kind.topic, _FLOAT(metres)
        elif kind.topic in topics.IN_METRES:
            if frame.metric:
                yield kind.topic, frame.metric.message(kind.topic)
                yield kind.info, frame.outgoing.message(kind.info)
        elif image := frame.outgoing.message(kind.topic):
            if self._plan.compressed_maps:
                yield join(kind.topic, kind.transport), _compressed(image)
            else:
                yield kind.topic, image
            yield kind.info, frame.outgoing.message(kind.info)

    def _jpeg(self, frame: RestoredFrame, bgr: np.ndarray, spent: int) -> Any:
        """Steer the quality a step a frame, and go further down only if the frame does not fit."""
        message = BUILDER.jpeg(frame.header, bgr, self._quality)
        if self._plan.least_room is None:
            return message
        room = max(GROWTH * frame.earned, self._plan.least_room) - spent - 2 * OVERHEAD
        while len(message.data) > room + self._saved and self._quality > _WORST:
            self._quality = max(_WORST, self._quality - 5)
            message = BUILDER.jpeg(frame.header, bgr, self._quality)
        self.lowest_quality = min(self.lowest_quality, self._quality)
        share = len(message.data) / max(room + self._saved / 8, 1)
        self._quality = min(max(self._quality + (share < 0.9) - (share > 1), _WORST), _BEST)
        self._saved += room - len(message.data)
        return message


def _compressed(image: Any) -> Any:
    if image.encoding == "32FC1":
        depth = image.data.view(np.float32).reshape(image.height, image.width)
        return BUILDER.compressed_depth(image.header, depth)
    pixels = image.data.reshape(image.height, image.width, -1)
    if image.encoding == "mono8":
        return BUILDER.png(image.header, pixels)
    return BUILDER.jpeg(image.header, pixels, _OF_MAPS)


def _free_namespace(camera: str, taken: set[str]) -> str:
    """Return the camera's namespace, as for the node, unless the outputs would meet other topics.

    They would with two cameras in it, with a depth camera's topics, or in a bag restored before.
    """
    for attempt in count():
        namespace = (dirname(camera), camera)[attempt] if attempt < 2 else f"{camera}_{attempt}"
        if taken.isdisjoint(join(namespace, name).strip("/") for name in _NAMES):
            break
    return namespace
