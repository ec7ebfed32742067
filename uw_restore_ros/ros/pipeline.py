"""The frame thread: take the newest frame, decode it, restore it, publish what is wanted."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import sensor_msgs.msg
from rclpy.node import Node

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.inbox import Frame, Inbox
from uw_restore_ros.live.supervisor import Supervisor
from uw_restore_ros.live.tally import Tally
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.calibration_file import read_calibration
from uw_restore_ros.messages.outputs import METRIC, POINTS, TOPICS, Outputs
from uw_restore_ros.ros.camera import TopicCamera
from uw_restore_ros.ros.parameters import Settings
from uw_restore_ros.ros.publishers import RAW, RAW_INFO, Publishers
from uw_restore_ros.ros.scale import Scale, check_calibration
from uw_restore_ros.ros.urls import file_at
from uw_restore_ros.samples import to_bgr8

_BUILDER = Builder.for_rclpy(sensor_msgs.msg)


class Pipeline:
    def __init__(
        self, node: Node, settings: Callable[[], Settings], supervisor: Supervisor
    ) -> None:
        self.active = False
        self.listening_since: float | None = None  # on time.monotonic; None while idle
        self.depth_problem = self.output_problem = ""  # of the last frame
        self.tally = Tally()
        self._log, self._settings, self._supervisor = node.get_logger(), settings, supervisor
        self._inbox, self._scale = Inbox(self.tally), Scale(node)
        file = settings().calibration_file
        self._calibration = (
            read_calibration(file_at(file), settings().calibration_camera) if file else None
        )
        self.camera: Any
        if settings().stream:
            from uw_restore_ros.ros.stream_camera import StreamCamera  # loads FFmpeg

            self.camera = StreamCamera(node, self._inbox, settings())
        else:
            self.camera = TopicCamera(node, self._inbox, self.tally)
        self.publishers = Publishers(node, settings())
        self._thread = threading.Thread(target=self._run, name="frames", daemon=True)
        self._thread.start()

    def update_inputs(self) -> None:
        """Listen to the camera while, and only while, someone listens to an output."""
        if self.active and self.publishers.heard():
            self.listening_since = self.listening_since or time.monotonic()
            self.camera.listen(self._settings())
            if self._settings().metric_depth:
                self._scale.listen()
        else:
            self.listening_since = None
            self.camera.stop()
            self._scale.stop()

    def close(self) -> None:
        self.active = False
        self.update_inputs()
        self._inbox.close()
        self._thread.join(0.5)

    def _run(self) -> None:
        for frame in iter(self._inbox.take, None):
            self.tally.count(self._process(frame, self._settings()))

    def _process(self, frame: Frame, settings: Settings) -> str:
        """Return the frame's fate."""
        wanted = self.publishers.wanted(frame.arrival, settings.topside_max_rate)
        if not (wanted and self.active):
            return "skipped"
        began = time.monotonic()
        try:
            pixels = frame.decode()
        except Exception as error:  # no frame, however broken, may end this thread
            self.tally.last_rejection = str(error)
            self._log.warning(f"Dropped a frame: {error}", throttle_duration_sec=5)
            return "rejected"
        stages = {"decode": time.monotonic() - began, "publish": 0.0}
        try:
            for topic, message in self._outputs(pixels, frame.header, wanted, settings):
                began = time.monotonic()
                if self.active:
                    self.publishers.publish(topic, message)
                stages["publish"] += time.monotonic() - began
            self.output_problem = ""
        except Exception as error:
            self.output_problem = str(error) or repr(error)
        self.tally.time(time.monotonic() - frame.arrival, stages | self._supervisor.seconds)
        return "passed_raw" if self._supervisor.failure else "restored"

    def _outputs(
        self, pixels: np.ndarray, header: Any, wanted: set[str], settings: Settings
    ) -> Iterator[tuple[str, Any]]:
        calibration, size = self._calibration or self.camera.calibration, pixels.shape[1::-1]
        metres, problem = None, ""
        if METRIC in wanted or POINTS in wanted:
            try:
                check_calibration(calibration, *size)
                metres = self._scale.axis_range(header, settings)
                problem = "The optical axis meets open water."  # unless metres come out below
            except RestoreError as error:
                problem = str(error)
        if not wanted.isdisjoint(TOPICS):
            restore = partial(
                self._supervisor.restore, strength=settings.strength, smoothing=settings.smoothing
            )
            outputs = Outputs(_BUILDER, restore, settings.jpeg_quality, settings.jpeg_max_width)
            for topic, message in outputs.messages(pixels, header, wanted, calibration, metres):
                problem = "" if topic in (METRIC, POINTS) else problem
                yield topic, message
        self.depth_problem = problem
        if RAW in wanted:
            yield RAW, _BUILDER.image(header, to_bgr8(pixels))
        if RAW_INFO in wanted and calibration and calibration.fits(*size):
            yield RAW_INFO, _BUILDER.camera_info(header, calibration.resized(*size))
