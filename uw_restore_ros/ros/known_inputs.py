"""The topics that tell what other sensors and nodes know: distances, and the water."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import sensor_msgs.msg
from rclpy.node import Node
from std_msgs.msg import Float32MultiArray, MultiArrayDimension

from uw_restore_ros import RestoreError, Restorer
from uw_restore_ros.live.ends import Aid, Level, Remark
from uw_restore_ros.live.inbox import Frame
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.live.supervisor import Supervisor
from uw_restore_ros.messages.geometry import usable
from uw_restore_ros.messages.kinds import Message
from uw_restore_ros.messages.ranging import INPUTS, Matching, Ranging
from uw_restore_ros.ros.follower import Follower
from uw_restore_ros.ros.transforms import Tf

WATER = "known/water"
_KEPT = 2.0  # seconds for which what came last still counts


def water_message(restorer: Restorer) -> Float32MultiArray | None:
    """A stream's estimate of the water, labelled with the model that it means something to."""
    if (water := restorer.water) is None:
        return None
    message = Float32MultiArray(data=water.tolist())
    label, size = restorer.model.digest, len(water)
    message.layout.dim = [MultiArrayDimension(label=label, size=size, stride=size)]
    return message


def matching(settings: Settings) -> Matching:
    return Matching(*(getattr(settings, name) for name in Matching._fields))


class KnownInputs:
    def __init__(self, node: Node, supervisor: Supervisor) -> None:
        self._tf, self._supervisor = Tf(node), supervisor
        self.ranging = Ranging(self._tf.pose if self._tf.installed else None)
        self.news = threading.Condition()  # notified when a distance comes
        self.published: list[str] = []  # those of INPUTS that have a publisher
        self._followers = {name: Follower(node, partial(self._add, name)) for name in INPUTS}
        self._water_follower = Follower(node, self._on_water)
        self._water: tuple[float, list[str], np.ndarray] | None = None  # arrival, model, numbers

    def listen(self, settings: Settings) -> None:
        self._tf.poll()
        self.ranging.forget(_KEPT + settings.range_tolerance + settings.known_wait)
        published = []
        for name, follower in self._followers.items():
            kind = getattr(sensor_msgs.msg, INPUTS[name])
            follower.follow([(name, kind)])
            published += [name] * bool(follower.publishers(name, kind))
        self.published = published
        self._water_follower.follow([(WATER, Float32MultiArray)])
        if self._water and time.monotonic() - self._water[0] > _KEPT:
            self._water = None

    def stop(self) -> None:
        for follower in (*self._followers.values(), self._water_follower):
            follower.stop()
        self.ranging.forget(0)
        self._water = None

    def aid(self, frame: Frame, size: tuple[int, int], settings: Settings) -> Aid:
        lens = None
        with suppress(RestoreError):  # the metres' own thread tells of it
            lens = usable(frame.calibration, size)
        known = self.ranging.dense(frame.header, lens, matching(settings))
        return Aid(known, self._shared_water())

    def remarks(self) -> Iterator[Remark]:
        if self._water and self._shared_water() is None:
            yield Remark(
                Level.WARN, f"The estimate on {WATER} is another model's, and is not used."
            )

    def _shared_water(self) -> np.ndarray | None:
        shared, restorer = self._water, self._supervisor.restorer
        if not (shared and restorer):
            return None
        (_, labels, water), model = shared, restorer.model
        fitting = labels == [model.digest] and len(water) == model.water_size > 0
        return water if fitting and np.isfinite(water).all() else None

    def _add(self, name: str, message: Message) -> None:
        self.ranging.add(name, message)
        with self.news:
            self.news.notify_all()

    def _on_water(self, message: Float32MultiArray) -> None:
        labels = [dimension.label for dimension in message.layout.dim]
        self._water = time.monotonic(), labels, np.array(message.data, np.float32)
