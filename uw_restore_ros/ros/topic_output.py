"""The topics as an output: what to make of each frame, and publishing it."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import sensor_msgs.msg
from rclpy.node import Node
from std_msgs.msg import Float32

from uw_restore_ros import RestoreError, Result
from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.inbox import Frame
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.live.supervisor import Supervisor
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.outputs import Jpeg, Outgoing
from uw_restore_ros.messages.ranging import RANGE
from uw_restore_ros.ros.known_inputs import KnownInputs, water_message
from uw_restore_ros.ros.metric_output import MetricOutput
from uw_restore_ros.ros.publishers import Publishers

_BUILDER = Builder.for_rclpy(sensor_msgs.msg)
_TOPSIDE = frozenset({topics.COMPRESSED, topics.PREVIEW, topics.BACKSCATTER})
_PAIRED = Remark(
    Level.WARN,
    f"jpeg_max_width is set aside, since a subscriber pairs the JPEG with {topics.RESTORED_INFO}, "
    f"which describes {topics.RESTORED}. Have it read {topics.COMPRESSED_INFO}.",
)


class TopicOutput:
    def __init__(
        self, node: Node, settings: Settings, supervisor: Supervisor, inputs: KnownInputs
    ) -> None:
        self.publishers, self.supervisor = Publishers(node, settings), supervisor
        self.metres, self._inputs = MetricOutput(self.publishers, inputs), inputs
        self.last_remarks: list[Remark] = []  # on the last frame
        self._topside_due = -math.inf

    def poll(self) -> bool:
        self.publishers.give_way()
        heard = self.publishers.heard()
        if topics.IN_METRES.isdisjoint(heard):
            self.metres.remarks = []
        if not heard:
            self.last_remarks = []
        return bool(heard)

    def wanted(self, frame: Frame, settings: Settings) -> set[str]:
        heard, now = self.publishers.heard(), frame.arrival
        if settings.topside_max_rate:
            period = 1 / settings.topside_max_rate
            if now < self._topside_due <= now + period:
                return heard - _TOPSIDE
            # Counting from when it was due keeps the mean rate, though frames come a little late.
            late = now - self._topside_due
            self._topside_due = now + period - (late if 0 <= late < period else 0)
        return heard

    def prepare(
        self, frame: Frame, raw: np.ndarray, wanted: set[str], settings: Settings
    ) -> "Publication":
        (height, width), calibration = raw.shape[:2], frame.calibration
        remarks = []
        if calibration and (fitting := calibration.fitting(width, height)):
            remarks.append(
                Remark(Level.OK if calibration.fits(width, height) else Level.WARN, fitting)
            )
        jpeg = Jpeg(settings.jpeg_quality, settings.jpeg_max_width)
        # image_transport gives both transports one camera_info, which can describe only one size.
        if 0 < jpeg.max_width < width and topics.RESTORED_INFO in wanted:
            if topics.RESTORED not in wanted:
                jpeg = jpeg._replace(has_info=topics.COMPRESSED in self.publishers.heard())
            elif self.publishers.jpeg_is_paired_with_full_info():
                jpeg = jpeg._replace(max_width=0)
                remarks.append(_PAIRED)
        both = {topics.PREVIEW, topics.DEPTH_INFO} <= wanted
        light = not (both and self.publishers.preview_is_paired_with_info())
        outgoing = Outgoing(
            _BUILDER, frame.header, raw, wanted, calibration, jpeg, light_preview=light
        )
        return Publication(self, outgoing, wanted, settings, remarks)

    def remarks(self) -> Iterator[Remark]:
        yield from self.last_remarks + self.metres.remarks
        if topics.METRIC not in self.publishers.kinds and set(self._inputs.published) - {RANGE}:
            yield Remark(Level.OK, f"Distances are known. metric_depth offers {topics.POINTS}.")
        yield from self.publishers.remarks()
        restorer = self.supervisor.restorer
        if restorer and not restorer.model.has_depth and topics.SMALL & self.publishers.heard():
            text = f"The model {restorer.model.name} gives no depth and no backscatter."
            yield Remark(Level.WARN, text)
        if restorer and not restorer.model.has_findings and topics.HAZE in self.publishers.heard():
            yield Remark(Level.WARN, f"The model {restorer.model.name} gives no haze.")


@dataclass
class Publication:
    """One frame on its way to the topics."""

    output: TopicOutput
    outgoing: Outgoing
    wanted: set[str]
    settings: Settings
    remarks: list[Remark]

    @property
    def canvas(self) -> np.ndarray | None:
        return self.outgoing.canvas

    def send(self, result: Result | None) -> float:
        self.outgoing.finish(result)
        failures: list[str] = []
        seconds = self._publish(self.wanted - topics.IN_METRES - set(topics.SCALARS), failures)
        if result:
            self._publish_water(result)
        if (wanted := self.wanted & topics.IN_METRES) and result and result.depth is not None:
            try:
                metric = self.outgoing.metric(cloud=topics.POINTS in wanted)
                self.output.metres.submit(metric, wanted, self.settings)
            except RestoreError as error:
                self.output.metres.refuse(str(error), wanted)
        self.output.last_remarks = self.remarks
        if failures:
            raise RestoreError(" ".join(failures))
        return seconds

    def _publish_water(self, result: Result) -> None:
        publishers, restorer = self.output.publishers, self.output.supervisor.restorer
        if topics.HAZE in self.wanted and result.haze is not None:
            publishers.publish(topics.HAZE, Float32(data=result.haze))
        if topics.ESTIMATE in self.wanted and restorer and (message := water_message(restorer)):
            publishers.publish(topics.ESTIMATE, message)

    def _publish(self, wanted: set[str], failures: list[str]) -> float:
        seconds = 0.0
        for topic in filter(wanted.__contains__, self.output.publishers.kinds):
            try:
                if message := self.outgoing.message(topic):
                    began = time.monotonic()
                    self.output.publishers.publish(topic, message)
                    seconds += time.monotonic() - began
            except Exception as error:  # the other topics still get the frame
                failures.append(f"{topic}: {str(error) or repr(error)}")
        return seconds
