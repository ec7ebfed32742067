"""The node's work for one camera of a bag."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from posixpath import dirname, join

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.canvas import restore_onto
from uw_restore_ros.media.bags import TYPES, Bag, Topic, camera_decoder
from uw_restore_ros.media.bags.cameras import COMPRESSED
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.kinds import Header, stamp_seconds
from uw_restore_ros.messages.outputs import Jpeg, Outgoing
from uw_restore_ros.tools.apply.job import RESTORED, Job

Decoded = tuple[Header, np.ndarray]

_BUILDER = Builder.for_rosbags(TYPES)
_VIEW = "side_by_side/image/compressed"
_KINDS = {**topics.TOPICS, _VIEW: "CompressedImage"}
_JPEG = Jpeg(quality=95)  # a record to keep, where the node's JPEG is a preview for the tether
_PICTURES = {
    "raw": (topics.RESTORED,),
    "compressed": (topics.COMPRESSED,),
    "both": (topics.RESTORED, topics.COMPRESSED),
}
_BESIDES = (
    *(topics.RELATIVE, topics.BACKSCATTER, topics.PREVIEW),
    *(topics.RESTORED_INFO, topics.BACKSCATTER_INFO, topics.DEPTH_INFO),
)


class BagCamera:
    def __init__(self, job: Job, bag: Bag, topic: Topic, taken: set[str]) -> None:
        """Choose names for the outputs that are not in `taken`, and add them to it."""
        self.topic = topic
        self.restored = self.rejected = 0
        self.rejection = ""  # the cause of the first
        self._job, self._restorer = job, job.restorer()
        self._decoder = camera_decoder(bag, topic, job.bits)
        self._fitting = ""

        same = "compressed" if topic.type == COMPRESSED else "raw"
        self._wanted = _PICTURES.get(job.transport, _PICTURES[same]) + _BESIDES
        self.namespace = _free_namespace(topics.raw_topic(topic.name), taken)
        self._topics = {
            name: Topic(join(self.namespace, name), f"sensor_msgs/msg/{kind}")
            for name, kind in _KINDS.items()
        }
        taken.update(output.name.strip("/") for output in self._topics.values())

        self.info = Topic(topics.info_topic(topic.name), "sensor_msgs/msg/CameraInfo")
        self._calibration: Calibration | None = None
        # Drivers publish it after the image, so the first frame would go without.
        if first := next(bag.records([self.info]), None):
            self.calibrate(first[2])

    def calibrate(self, data: bytes) -> None:
        with suppress(RestoreError):
            self._calibration = Calibration.from_message(Bag.message(self.info, data))

    def decode(self, data: bytes) -> Decoded | None:
        """Return a record's header and pixels, or None for a frame that the node would drop."""
        try:
            message = Bag.message(self.topic, data)
            return message.header, self._decoder.decode(message)
        except RestoreError as error:
            self.rejected += 1
            self.rejection = self.rejection or str(error)
            return None

    def restore(self, header: Header, raw: np.ndarray) -> list[tuple[Topic, memoryview]]:
        outgoing = Outgoing(_BUILDER, header, raw, self._wanted, self._calibration, _JPEG)
        result = restore_onto(outgoing.canvas, self._restorer, raw, stamp_seconds(header))
        outgoing.finish(result)
        made = {self._topics[name]: outgoing.message(name) for name in self._wanted}
        if self._job.side_by_side:
            view = self._job.pictures(raw, result)[RESTORED]
            made[self._topics[_VIEW]] = _BUILDER.jpeg(header, view, _JPEG.quality)
        if self._calibration and not self._fitting:
            self._fitting = self._calibration.fitting(raw.shape[1], raw.shape[0])
        self.restored += 1
        return [(to, TYPES.serialize_cdr(each, to.type)) for to, each in made.items() if each]

    def notes(self) -> Iterator[str]:
        target = join(self.namespace, "restored")
        yield f"Restored {self.restored} frames of {self.topic.name} to {target}."
        yield from filter(
            None, (self._decoder.depth.note, self._decoder.lost_colour, self._fitting)
        )


def _free_namespace(camera: str, taken: set[str]) -> str:
    """Return the camera's namespace, as for the node, unless the outputs would meet other topics.

    They would with two cameras in it, with a depth camera's topics, or in a bag restored before.
    """
    for attempt in count():
        namespace = (dirname(camera), camera)[attempt] if attempt < 2 else f"{camera}_{attempt}"
        if taken.isdisjoint(join(namespace, name).strip("/") for name in _KINDS):
            break
    return namespace
