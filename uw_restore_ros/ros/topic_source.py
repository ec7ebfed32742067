"""Frames from a camera's topic, and the likely cause when none arrive."""

from collections.abc import Iterator
from functools import partial

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.decoding import Decoder
from uw_restore_ros.messages.topics import RAW, RAW_INFO, info_topic
from uw_restore_ros.ros.follower import Follower
from uw_restore_ros.ros.remapping import is_remapped

_LOST_IN_DDS = (
    "DDS loses large frames with its default settings: make the camera's QoS reliable, or "
    "start it with the DDS profile that `uw-restore doctor` names."
)


class TopicSource:
    def __init__(self, node: Node, inbox: Inbox, calibration: Calibration | None) -> None:
        """`calibration` replaces the camera's own."""
        self._inbox, self._given = inbox, calibration
        self._published: Calibration | None = None
        self._settings, self._decoder = Settings(), Decoder()
        self._images = Follower(node, self._on_image, partial(inbox.tally.count, "lost"))
        self._infos = Follower(node, self._on_info)

        # As with image_transport, remapping image_raw takes its companions along.
        self._raw_name = raw = node.resolve_topic_name(RAW)
        compressed = f"{RAW if is_remapped(node, f'{RAW}/compressed') else raw}/compressed"
        self._info = RAW_INFO if is_remapped(node, RAW_INFO) else info_topic(raw)
        self._topics: dict[str, list[tuple[str, type]]] = {
            "raw": [(RAW, Image)],
            "compressed": [(compressed, CompressedImage), (RAW, CompressedImage)],
        }
        self._topics["auto"] = self._topics["raw"] + self._topics["compressed"]

    def listen(self, settings: Settings) -> None:
        before, self._settings = self._settings, settings
        if settings.significant_bits != before.significant_bits:
            self._decoder = Decoder(settings.significant_bits)
        if self._images.follow(self._topics[settings.transport], settings.input_qos):
            self._decoder = Decoder(settings.significant_bits)  # it may be another camera
        self._infos.follow([(self._info, CameraInfo)])

    def stop(self) -> None:
        self._images.stop()
        self._infos.stop()

    @property
    def name(self) -> str:
        subscription = self._images.subscription
        return subscription.topic_name if subscription else self._raw_name

    def why_silent(self) -> str:
        transport, found = self._settings.transport, {}
        for name, topics in self._topics.items():
            found[name] = [each for topic in topics for each in self._images.publishers(*topic)]
        if not found["auto"]:
            return (
                f"There is no publisher on {self.name}. Start the camera, remap image_raw to "
                "its topic, and check ROS_DOMAIN_ID."
            )
        if not found[transport]:
            other = "compressed" if transport == "raw" else "raw"
            return f"The camera has only a {other} topic. Set transport to auto."
        offers = {publisher.qos_profile.reliability for publisher in found[transport]}
        if self._settings.input_qos == "reliable" and ReliabilityPolicy.RELIABLE not in offers:
            return "The camera is best effort, but input_qos is reliable. Set it to auto."
        return f"{self.name} has a publisher but no frames arrive. If it is sending: {_LOST_IN_DDS}"

    def remarks(self) -> Iterator[Remark]:
        if self._inbox.tally.lately("lost"):
            yield Remark(Level.WARN, f"Frames are lost on the way here. {_LOST_IN_DDS}")
        if text := self._decoder.lost_colour:
            yield Remark(Level.WARN, text)
        if text := self._decoder.depth.note:
            yield Remark(Level.OK, text)

    def _on_image(self, message: Image | CompressedImage) -> None:
        decode = partial(self._decoder.decode, message)
        self._inbox.put(message.header, decode, self._given or self._published)

    def _on_info(self, message: CameraInfo) -> None:
        self._published = Calibration.from_message(message)
