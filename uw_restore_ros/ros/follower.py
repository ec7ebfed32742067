"""A subscription that follows its publisher's type and QoS, through restarts too."""

import time
from collections.abc import Callable, Container, Sequence
from functools import cache
from importlib import import_module
from typing import Generic, TypeVar, cast

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.topic_endpoint_info import TopicEndpointInfo

from uw_restore_ros.ros.events import subscription_events

Received = TypeVar("Received")

# Room for a frame to be repaired while the next ones arrive. The executor empties it at once.
_DEPTH = 5
_PACKET_DEPTH = 60  # video needs every packet, even when the executor is held up
_RESTART = 0.5  # seconds of silence after which a new publisher is taken to replace the old


Kind = type | str  # a message's class, or its name as in `foxglove_msgs/msg/CompressedVideo`


@cache
def message_class(kind: Kind) -> type | None:
    """Return None if the type's package is not installed."""
    if isinstance(kind, type):
        return kind
    package, _, name = kind.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError):
        return None


def _name(kind: Kind) -> str:
    if isinstance(kind, str):
        return kind
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


class Follower(Generic[Received]):
    def __init__(
        self,
        node: Node,
        receive: Callable[[Received], None],
        lost: Callable[[int], None] | None = None,
        *,
        packets: Container[Kind] = (),
    ) -> None:
        """`packets` are the types that may carry video."""
        self._packets = packets
        self.subscription: Subscription | None = None
        self._node, self._receive = node, receive
        self._events = subscription_events(lost)
        self._plan: tuple[str, Kind, str, bool] | None = None
        self._heard = self._resumed = 0.0  # the last message, and the first after a silence
        self._known: set[bytes] = set()
        self._replaced: set[bytes] = set()

    def publishers(self, topic: str, kind: Kind) -> list[TopicEndpointInfo]:
        found = self._node.get_publishers_info_by_topic(topic)
        return [each for each in found if each.topic_type == _name(kind)]

    def follow(self, candidates: Sequence[tuple[str, Kind]], reliability: str = "auto") -> bool:
        """Subscribe to the first published (topic, type). Return whether it has a new publisher.

        A best-effort subscription loses large frames from an untuned publisher, and a reliable
        one hears nothing from a best-effort publisher, so each gets its own kind.
        """
        published = (
            (topic, kind, found)
            for topic, kind in candidates
            if (found := self.publishers(topic, kind)) and message_class(kind)
        )
        # Subscribe regardless, for drivers that publish only to a listener.
        topic, kind, found = next(published, (*candidates[0], []))
        known = self._known
        offers = [publisher.qos_profile for publisher in self._current(found)]
        if reliability == "auto":
            lossy = any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers)
            reliability = "best_effort" if lossy else "reliable"
        latched = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        plan = topic, kind, reliability, latched
        if plan != self._plan:
            self.stop()
            qos = QoSProfile(
                depth=_PACKET_DEPTH if kind in self._packets else _DEPTH,
                reliability=ReliabilityPolicy[reliability.upper()],
                durability=DurabilityPolicy["TRANSIENT_LOCAL" if latched else "VOLATILE"],
            )
            self.subscription = self._node.create_subscription(
                cast(type, message_class(kind)),
                topic,
                self._on_message,
                qos,
                event_callbacks=self._events,
            )
            self._plan = plan
        return not self._known <= known

    def stop(self) -> None:
        if self.subscription is not None:
            self._node.destroy_subscription(self.subscription)
        self.subscription = self._plan = None

    def _current(self, found: list[TopicEndpointInfo]) -> list[TopicEndpointInfo]:
        """Leave out publishers that crashed, which DDS goes on listing for many seconds."""
        by_id = {bytes(publisher.endpoint_gid): publisher for publisher in found}
        now = time.monotonic()
        flowing = now - self._heard < _RESTART < now - self._resumed
        if by_id.keys() - self._known and not flowing:
            self._replaced = self._known
        self._known = set(by_id)
        return [by_id[each] for each in self._known - self._replaced] or found

    def _on_message(self, message: Received) -> None:
        now = time.monotonic()
        if now - self._heard > _RESTART:
            self._resumed = now
        self._heard = now
        self._receive(message)
