"""The node's work for one camera of a bag."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from posixpath import dirname, join
from typing import Any

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import TYPES, Bag, Topic
from uw_restore_ros.media.bags.cameras import COMPRESSED
from uw_restore_ros.messages import outputs
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.decoding import decode
from uw_restore_ros.tools.apply.job import RESTORED, Job

_VIEW = "side_by_side/image/compressed"
_JPEG_QUALITY = 95  # a record to keep, where the node's JPEG is a preview for the tether
_PICTURES = {
    "raw": {outputs.RESTORED, outputs.RESTORED_INFO},
    "compressed": {outputs.COMPRESSED, outputs.RESTORED_INFO},
    "both": {outputs.RESTORED, outputs.COMPRESSED, outputs.RESTORED_INFO},
}
_MAPS = {
    *(outputs.RELATIVE, outputs.PREVIEW, outputs.DEPTH_INFO),
    *(outputs.BACKSCATTER, outputs.BACKSCATTER_INFO),
}


class Camera:
    def __init__(self, job: Job, bag: Bag, topic: Topic, taken: set[str]) -> None:
        """Choose names for the outputs that are not in `taken`, and add them to it."""
        self.topic = topic
        self.restored = self.rejected = 0
        self.rejection = ""  # the cause of the first
        self._job = job
        self._restorer = job.restorer()
        self._outputs = outputs.Outputs(Builder.for_rosbags(TYPES), self._restore, _JPEG_QUALITY)
        self._result: Any = None

        same = "compressed" if topic.type == COMPRESSED else "raw"
        self._wanted = _PICTURES.get(job.transport, _PICTURES[same]) | _MAPS
        base = topic.name.removesuffix("/compressed")
        self.namespace = _free_namespace(base, taken)
        self._topics = {
            name: Topic(join(self.namespace, name), f"sensor_msgs/msg/{kind}")
            for name, kind in {**outputs.TOPICS, _VIEW: "CompressedImage"}.items()
        }
        taken.update(output.name.strip("/") for output in self._topics.values())

        self.info = Topic(join(dirname(base), "camera_info"), "sensor_msgs/msg/CameraInfo")
        self._calibration: Calibration | None = None
        # Drivers publish it after the image, so the first frame would go without.
        if first := next(bag.records([self.info]), None):
            self.calibrate(first[2])

    def calibrate(self, data: bytes) -> None:
        with suppress(RestoreError):
            self._calibration = Calibration.from_message(Bag.message(self.info, data))

    def decode(self, data: bytes) -> tuple[Any, np.ndarray] | None:
        """Return a record's header and pixels, or None for a frame that the node would drop."""
        try:
            message = Bag.message(self.topic, data)
            return message.header, decode(message, bits=self._job.bits)
        except RestoreError as error:
            self.rejected += 1
            self.rejection = self.rejection or str(error)
            return None

    def restore(self, header: Any, frame: np.ndarray) -> Iterator[tuple[Topic, memoryview]]:
        messages = dict(self._outputs.messages(frame, header, self._wanted, self._calibration))
        if self._job.side_by_side:
            view = self._job.pictures(frame, self._result)[RESTORED]
            messages[_VIEW] = self._outputs.builder.jpeg(header, view, _JPEG_QUALITY)
        self.restored += 1
        for name, message in messages.items():
            yield self._topics[name], TYPES.serialize_cdr(message, self._topics[name].type)

    def _restore(self, *arguments: Any, **options: Any) -> Any:
        self._result = self._restorer.restore(*arguments, **options)
        return self._result


def _free_namespace(camera: str, taken: set[str]) -> str:
    """Return the camera's namespace, as for the node, unless the outputs would meet other topics.

    They would with two cameras in it, with a depth camera's topics, or in a bag restored before.
    """
    for attempt in count():
        namespace = (dirname(camera), camera)[attempt] if attempt < 2 else f"{camera}_{attempt}"
        if taken.isdisjoint(join(namespace, name).strip("/") for name in (*outputs.TOPICS, _VIEW)):
            break
    return namespace
