"""The output topics, and which of them are worth computing."""

import math
from typing import Any

import sensor_msgs.msg
from rclpy.node import Node

from uw_restore_ros.messages import outputs
from uw_restore_ros.ros.events import NO_PUBLISHER_EVENTS
from uw_restore_ros.ros.parameters import Settings

# Offered when the camera is a network stream, which has no topics of its own.
RAW, RAW_INFO = "image_raw", "camera_info"
_TOPSIDE = frozenset({outputs.COMPRESSED, outputs.PREVIEW, outputs.BACKSCATTER})
# Reliable suits both kinds of subscriber. Keeping only the last frames means that the writer
# never waits for a slow one, and that a slow one is never sent a backlog.
_DEPTH = 2


class Publishers:
    def __init__(self, node: Node, settings: Settings) -> None:
        topics = dict(outputs.TOPICS)
        if not settings.metric_depth:
            del topics[outputs.METRIC], topics[outputs.POINTS]
        if settings.stream:
            topics |= {RAW: "Image", RAW_INFO: "CameraInfo"}
        self._publishers = {
            topic: node.create_publisher(
                getattr(sensor_msgs.msg, kind), topic, _DEPTH, event_callbacks=NO_PUBLISHER_EVENTS
            )
            for topic, kind in topics.items()
        }
        self._topside_due = -math.inf

    def heard(self) -> set[str]:
        """Return the topics that have a subscriber."""
        return {topic for topic, each in self._publishers.items() if each.get_subscription_count()}

    def wanted(self, now: float, topside_max_rate: float) -> set[str]:
        """Return the topics to compute for a frame that arrived at `now`."""
        topics = self.heard()
        if topside_max_rate:
            period = 1 / topside_max_rate
            if now < self._topside_due <= now + period:
                return topics - _TOPSIDE
            # Counting from when it was due keeps the mean rate, though frames come a little late.
            late = now - self._topside_due
            self._topside_due = now + period - (late if 0 <= late < period else 0)
        return topics

    def publish(self, topic: str, message: Any) -> None:
        self._publishers[topic].publish(message)
