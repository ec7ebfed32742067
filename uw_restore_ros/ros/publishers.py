"""The output topics: who listens to them, and who else publishes them."""

import threading
from collections.abc import Iterator

import sensor_msgs.msg
import std_msgs.msg
from rclpy.node import Node
from rclpy.publisher import Publisher

from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.kinds import Message
from uw_restore_ros.ros.events import NO_PUBLISHER_EVENTS
from uw_restore_ros.ros.remapping import is_remapped

# Reliable suits both kinds of subscriber. Keeping only the last frames means that the writer
# never waits for a slow one, and that a slow one is never sent a backlog.
_DEPTH = 2
_OF_DEPTH_CAMERAS = (topics.DEPTH_INFO, topics.METRIC, topics.POINTS)  # names that they use too
_ASIDE = "restored/"


class Publishers:
    def __init__(self, node: Node, settings: Settings) -> None:
        self.kinds = (
            topics.TOPICS | topics.SCALARS | (topics.STREAM_TOPICS if settings.stream else {})
        )
        if not settings.metric_depth:
            del self.kinds[topics.METRIC], self.kinds[topics.POINTS]
        self._node = node
        self._publishers = {topic: [self._create(topic)] for topic in self.kinds}
        self._gave_way = False
        self._lock = threading.Lock()  # so that no publisher is destroyed while it is in use

    def heard(self) -> set[str]:
        """Return the topics that have a subscriber."""
        with self._lock:
            return {
                topic
                for topic, publishers in self._publishers.items()
                if any(each.get_subscription_count() for each in publishers)
            }

    def publish(self, topic: str, message: Message) -> None:
        with self._lock:
            # A depth camera may have appeared since the last look.
            if not (topic in _OF_DEPTH_CAMERAS and self._meets_depth_camera()):
                for publisher in self._publishers[topic]:
                    publisher.publish(message)

    def give_way(self) -> None:
        """Leave a depth camera its topics for good, and offer all of ours under restored/depth."""
        if not self._meets_depth_camera():
            return
        with self._lock:
            for topic, publishers in self._publishers.items():
                if topic in _OF_DEPTH_CAMERAS and not is_remapped(self._node, topic):
                    self._node.destroy_publisher(publishers.pop())
                if topic.startswith("depth/"):
                    publishers.append(self._create(topic, _ASIDE))
            self._gave_way = True

    def jpeg_is_paired_with_full_info(self) -> bool:
        """Whether some node takes the JPEG with the full picture's CameraInfo, and no other."""
        pairing = self._listeners(topics.COMPRESSED) & self._listeners(topics.RESTORED_INFO)
        return bool(pairing and pairing - self._listeners(topics.COMPRESSED_INFO))

    def preview_is_paired_with_info(self) -> bool:
        """Whether some node takes the preview with the depth's CameraInfo, so that it must fit."""
        prefix = _ASIDE if self._gave_way else ""
        viewers = self._listeners(topics.PREVIEW) | self._listeners(prefix + topics.PREVIEW)
        return bool(viewers & self._listeners(prefix + topics.DEPTH_INFO))

    def remarks(self) -> Iterator[Remark]:
        self.give_way()
        if self._gave_way:
            text = f"Another node publishes under depth/, so this one's depth is in {_ASIDE}depth/."
            yield Remark(Level.OK, text)
        own = (each for publishers in self._publishers.values() for each in publishers)
        if shared := next((each.topic_name for each in own if self._is_shared(each)), None):
            text = f"Another node also publishes {shared}. Give this one a namespace of its own."
            yield Remark(Level.WARN, text)

    def _create(self, topic: str, prefix: str = "") -> Publisher:
        kind = getattr(
            std_msgs.msg if topic in topics.SCALARS else sensor_msgs.msg, self.kinds[topic]
        )
        return self._node.create_publisher(
            kind, prefix + topic, _DEPTH, event_callbacks=NO_PUBLISHER_EVENTS
        )

    def _meets_depth_camera(self) -> bool:
        return not self._gave_way and any(
            self._is_shared(self._publishers[topic][0]) and not is_remapped(self._node, topic)
            for topic in _OF_DEPTH_CAMERAS
            if topic in self._publishers
        )

    def _is_shared(self, publisher: Publisher) -> bool:
        return self._node.count_publishers(publisher.topic_name) > 1

    def _listeners(self, topic: str) -> set[tuple[str, str]]:
        found = self._node.get_subscriptions_info_by_topic(topic)
        return {(each.node_namespace, each.node_name) for each in found}
