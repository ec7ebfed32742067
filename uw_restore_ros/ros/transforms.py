"""Poses from TF, where tf2_ros is installed."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from uw_restore_ros.messages.kinds import Header, stamp_seconds
from uw_restore_ros.messages.pose import Pose

_STALE = 0.1  # seconds by which the newest transform may trail a frame


class Tf:
    """Listens only once a pose has been asked for, as /tf is costly to follow in Python."""

    def __init__(self, node: Node) -> None:
        self.installed = find_spec("tf2_ros") is not None
        self._node, self._asked = node, False
        self._listener: Any = None

    def poll(self) -> None:
        if self._asked and not self._listener:
            tf2 = import_module("tf2_ros")
            self._listener = tf2.TransformListener(tf2.Buffer(), self._node)

    def pose(self, camera: str, frame: str, header: Header) -> Pose | None:
        self._asked = True
        if not self._listener:
            return None
        tf2, buffer = import_module("tf2_ros"), self._listener.buffer
        try:
            try:
                found = buffer.lookup_transform(camera, frame, Time.from_msg(header.stamp))
            except tf2.ExtrapolationException:
                found = buffer.lookup_transform(camera, frame, Time())
                if abs(stamp_seconds(found.header) - stamp_seconds(header)) > _STALE:
                    return None
        except tf2.TransformException:
            return None
        turn, shift = found.transform.rotation, found.transform.translation
        return Pose.of_quaternion((turn.x, turn.y, turn.z, turn.w), (shift.x, shift.y, shift.z))
