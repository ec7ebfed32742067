"""Frames from a camera's topic, and the likely cause when none arrive."""

from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.live.tally import Tally
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.decoding import decode
from uw_restore_ros.ros.follower import Follower
from uw_restore_ros.ros.parameters import Settings

LOST_IN_DDS = (
    "DDS loses large frames with its default settings: make the camera's QoS reliable, or "
    "start it with the DDS profile that `uw-restore doctor` names."
)


class TopicCamera:
    def __init__(self, node: Node, inbox: Inbox, tally: Tally) -> None:
        self.calibration: Calibration | None = None
        self._inbox = inbox
        self._settings = Settings()
        self._images = Follower(node, self._on_image, partial(tally.count, "lost"))
        self._infos = Follower(node, self._on_info)

        # As with image_transport, remapping image_raw takes its companions along.
        self._raw_name = raw = node.resolve_topic_name("image_raw")
        compressed = _unless_remapped(node, "image_raw/compressed", f"{raw}/compressed")
        self._info = _unless_remapped(node, "camera_info", f"{raw.rpartition('/')[0]}/camera_info")
        self._topics: dict[str, list[tuple[str, type]]] = {
            "raw": [("image_raw", Image)],
            "compressed": [(compressed, CompressedImage), ("image_raw", CompressedImage)],
        }
        self._topics["auto"] = self._topics["raw"] + self._topics["compressed"]

    def listen(self, settings: Settings) -> None:
        """Start listening, or catch up with the publishers. Called several times a second."""
        self._settings = settings
        self._images.follow(self._topics[settings.transport], settings.input_qos)
        self._infos.follow([(self._info, CameraInfo)])

    def stop(self) -> None:
        self._images.stop()
        self._infos.stop()

    def name(self) -> str:
        subscription = self._images.subscription
        return subscription.topic_name if subscription else self._raw_name

    def why_silent(self) -> str:
        transport, found = self._settings.transport, {}
        for name, topics in self._topics.items():
            found[name] = [each for topic in topics for each in self._images.publishers(*topic)]
        if not found["auto"]:
            return (
                f"There is no publisher on {self.name()}. Start the camera, remap image_raw to "
                "its topic, and check ROS_DOMAIN_ID."
            )
        if not found[transport]:
            other = "compressed" if transport == "raw" else "raw"
            return f"The camera has only a {other} topic. Set transport to auto."
        offers = {publisher.qos_profile.reliability for publisher in found[transport]}
        if self._settings.input_qos == "reliable" and ReliabilityPolicy.RELIABLE not in offers:
            return "The camera is best effort, but input_qos is reliable. Set it to auto."
        return (
            f"{self.name()} has a publisher but no frames arrive. If it is sending: {LOST_IN_DDS}"
        )

    def _on_image(self, message: Any) -> None:
        bits = self._settings.significant_bits
        self._inbox.put(message.header, partial(decode, message, bits=bits))

    def _on_info(self, message: CameraInfo) -> None:
        self.calibration = Calibration.from_message(message)


def _unless_remapped(node: Node, topic: str, otherwise: str) -> str:
    remapped = node.resolve_topic_name(topic) != node.resolve_topic_name(topic, only_expand=True)
    return topic if remapped else otherwise
