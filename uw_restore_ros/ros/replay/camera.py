"""A stand-in for a camera driver."""

import time

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from uw_restore_ros.messages.kinds import Message
from uw_restore_ros.messages.topics import RAW, RAW_INFO

_TOPICS = {Image: RAW, CompressedImage: f"{RAW}/compressed", CameraInfo: RAW_INFO}
_EPOCH = time.time_ns() - time.monotonic_ns()


def now() -> int:
    """Nanoseconds of wall time, but never stepped by a time server."""
    return _EPOCH + time.monotonic_ns()


class Camera:
    def __init__(self, node: Node) -> None:
        self.node = node
        self._publishers: dict[type, Publisher] = {}
        self._reliability = ReliabilityPolicy.RELIABLE

    def heard(self, message: Message) -> bool:
        return self._publisher(type(message)).get_subscription_count() > 0

    def send(self, message: Message) -> int:
        """Publish under a new stamp, and return that in nanoseconds."""
        publisher, stamp = self._publisher(type(message)), now()
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, 10**9)
        publisher.publish(message)
        return stamp

    def restart(self, reliability: ReliabilityPolicy) -> None:
        """Go away, and come back with this QoS at the next frame."""
        self._reliability = reliability
        while self._publishers:
            self.node.destroy_publisher(self._publishers.popitem()[1])

    def _publisher(self, kind: type) -> Publisher:
        if kind not in self._publishers:
            qos = QoSProfile(depth=5, reliability=self._reliability)
            self._publishers[kind] = self.node.create_publisher(kind, _TOPICS[kind], qos)
        return self._publishers[kind]
