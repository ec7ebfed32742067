"""The report on /diagnostics (REP 107). Each new problem is also logged, once."""

import time
from collections.abc import Iterator

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from uw_restore_ros.live.supervisor import Supervisor
from uw_restore_ros.messages import outputs
from uw_restore_ros.ros.camera import LOST_IN_DDS
from uw_restore_ros.ros.pipeline import Pipeline

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_PATIENCE = 2.0  # seconds without a frame before that is a problem
_MEMORY = 5.0  # seconds for which a lost or rejected frame stays one


class Diagnostics:
    def __init__(self, node: Node, pipeline: Pipeline, supervisor: Supervisor) -> None:
        self._node, self._pipeline, self._supervisor = node, pipeline, supervisor
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged: dict[str, float] = {}

    def publish(self) -> None:
        problems = sorted(self._problems(), key=lambda problem: problem[0], reverse=True)
        self._log(problems)
        pipeline, restorer = self._pipeline, self._supervisor.restorer
        values = {
            "backend": restorer.backend if restorer else "",
            "backend_reason": self._supervisor.backend_reason,
            "model": restorer.model.name if restorer else "",
            "input": pipeline.camera.name(),
            **pipeline.tally.report(),
            "last_rejection": pipeline.tally.last_rejection,
        }
        status = DiagnosticStatus(
            level=problems[0][0] if problems else OK,
            name=f"{self._node.get_fully_qualified_name()}: restoration",
            message=" ".join(text for _, text in problems) or self._state(),
            hardware_id=pipeline.camera.name(),
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _state(self) -> str:
        if not self._pipeline.active:
            return "Inactive."
        return "Restoring." if self._pipeline.listening_since else "Idle: no output has a listener."

    def _problems(self) -> Iterator[tuple[bytes, str]]:
        pipeline, supervisor, tally = self._pipeline, self._supervisor, self._pipeline.tally
        if supervisor.gpu_failure:
            yield ERROR, f"The GPU failed, so the CPU takes over: {supervisor.gpu_failure}"
        if supervisor.load_failure:
            yield WARN, f"Loading failed, and nothing was changed: {supervisor.load_failure}"
        if not pipeline.listening_since:
            return
        if supervisor.failure:
            yield ERROR, f"Restoration failed, so frames are passed on raw: {supervisor.failure}"
        if pipeline.output_problem:
            yield ERROR, f"An output failed: {pipeline.output_problem}"
        if min(tally.since("received"), time.monotonic() - pipeline.listening_since) > _PATIENCE:
            yield WARN, pipeline.camera.why_silent()
        elif tally.since("lost") < _MEMORY:
            yield WARN, f"Frames are lost on the way here. {LOST_IN_DDS}"
        if tally.since("rejected") < _MEMORY:
            yield WARN, "Bad frames are being dropped: see last_rejection."
        restorer = supervisor.restorer
        if restorer and not restorer.model.has_depth:
            if not outputs.SMALL.isdisjoint(pipeline.publishers.heard()):
                yield WARN, f"The model {restorer.model.name} gives no depth and no backscatter."
        elif pipeline.depth_problem and not supervisor.failure:
            yield WARN, f"No metric depth. {pipeline.depth_problem}"

    def _log(self, problems: list[tuple[bytes, str]]) -> None:
        """Log what has not been a problem in the last minute, so that flapping fills no disk."""
        now = time.monotonic()
        self._logged = {text: seen for text, seen in self._logged.items() if now - seen < 60}
        for level, text in problems:
            if text not in self._logged:
                # rclpy ties a severity to each line that logs.
                if level == ERROR:
                    self._node.get_logger().error(text)
                else:
                    self._node.get_logger().warning(text)
            self._logged[text] = now
