"""Frames from a camera's topic, and the likely cause when none arrive."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.messages import kinds
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.decoding import Decoder
from uw_restore_ros.messages.packets import NO_KEY_FRAME, header_of, video_packet
from uw_restore_ros.messages.topics import RAW, RAW_INFO, TRANSPORTS, info_topic
from uw_restore_ros.ros.follower import Follower, Kind, message_class
from uw_restore_ros.ros.remapping import is_remapped

if TYPE_CHECKING:
    from uw_restore_ros.ros.topic_video import TopicVideo

_COMPRESSED_KINDS = tuple(dict.fromkeys(TRANSPORTS.values()))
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
        self._video: TopicVideo | None = None
        lost = partial(inbox.tally.count, "lost")
        self._images = Follower(node, self._on_image, lost, packets=_COMPRESSED_KINDS)
        self._infos = Follower(node, self._on_info)

        # As with image_transport, remapping image_raw takes its companions along.
        self._raw_name = raw = node.resolve_topic_name(RAW)
        companions = [
            (f"{RAW if is_remapped(node, f'{RAW}/{name}') else raw}/{name}", kind)
            for name, kind in TRANSPORTS.items()
        ]
        self._info = RAW_INFO if is_remapped(node, RAW_INFO) else info_topic(raw)
        self._topics: dict[str, list[tuple[str, Kind]]] = {
            "raw": [(RAW, Image)],
            "compressed": [
                companions[0],
                *((RAW, kind) for kind in _COMPRESSED_KINDS),
                *companions[1:],
            ],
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
        if self._video:
            self._video.interrupt()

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
        published = [str(each.topic_type) for each in found[transport]]
        if published and not any(map(message_class, published)):
            package = published[0].partition("/")[0]
            return f"The camera sends {published[0]}. Install {package}, and start the node again."
        if not published:
            other = "compressed" if transport == "raw" else "raw"
            return f"The camera has only a {other} topic. Set transport to auto."
        offers = {publisher.qos_profile.reliability for publisher in found[transport]}
        if self._settings.input_qos == "reliable" and ReliabilityPolicy.RELIABLE not in offers:
            return "The camera is best effort, but input_qos is reliable. Set it to auto."
        if self._video and self._video.awaits_key_frame:
            return f"Waiting on {self.name}. {NO_KEY_FRAME}"
        return f"{self.name} has a publisher but no frames arrive. If it is sending: {_LOST_IN_DDS}"

    def remarks(self) -> Iterator[Remark]:
        if self._inbox.tally.lately("lost"):
            yield Remark(Level.WARN, f"Frames are lost on the way here. {_LOST_IN_DDS}")
        elif self._inbox.tally.lately("damaged"):
            yield Remark(Level.WARN, "Frames arrive damaged, as when packets are lost on the way.")
        if self._inbox.tally.lately("behind"):
            yield Remark(Level.WARN, "Decoding cannot keep up. Lower the video's size or rate.")
        if text := self._decoder.lost_colour:
            yield Remark(Level.WARN, text)
        if text := self._decoder.depth.note:
            yield Remark(Level.OK, text)

    def _on_image(self, message: kinds.CameraMessage) -> None:
        if not (packet := video_packet(message, Header)):
            self._put(header_of(message, Header), partial(self._decoder.decode, message))
            return
        if not self._video:
            from uw_restore_ros.ros.topic_video import TopicVideo  # loads FFmpeg

            self._video = TopicVideo(self._put, self._inbox.tally)
        self._video.put(packet)

    def _put(self, header: kinds.Header, decode: Callable[[], np.ndarray]) -> None:
        self._inbox.put(header, decode, self._given or self._published)

    def _on_info(self, message: CameraInfo) -> None:
        self._published = Calibration.from_message(message)
