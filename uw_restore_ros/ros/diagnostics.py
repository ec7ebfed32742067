"""The report on /diagnostics (REP 107). Each new remark is also logged, once."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from uw_restore_ros.live import health
from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.pipeline import Pipeline


class Diagnostics:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._pipeline = node, pipeline
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._news = health.News()
        self._rejected = "0"

    def publish(self) -> None:
        remarks, figures = health.remarks(self._pipeline), health.figures(self._pipeline)
        self._log(remarks)
        if figures["frames_rejected"] != self._rejected:
            self._rejected, text = figures["frames_rejected"], figures["last_rejection"]
            self._node.get_logger().warning(f"Dropped a frame: {text}", throttle_duration_sec=5)
        level = remarks[0].level if remarks else Level.OK
        state = [health.state(self._pipeline)] if level == Level.OK else []
        status = DiagnosticStatus(
            level=bytes([level]),
            name=f"{self._node.get_fully_qualified_name()}: restoration",
            message=" ".join([*state, *(remark.text for remark in remarks)]),
            hardware_id=figures["input"],
            values=[KeyValue(key=key, value=value) for key, value in figures.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _log(self, remarks: list[Remark]) -> None:
        logger = self._node.get_logger()
        for level, text in self._news.among(remarks):
            # rclpy ties a severity to each line that logs.
            if level == Level.ERROR:
                logger.error(text)
            elif level == Level.WARN:
                logger.warning(text)
            else:
                logger.info(text)
