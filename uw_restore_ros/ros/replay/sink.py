"""The far end of a replay: it notes when each output arrives, and follows the node's reports."""

import threading
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import sensor_msgs.msg
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.time import Time

from uw_restore_ros.messages.kinds import Message
from uw_restore_ros.messages.topics import TOPICS
from uw_restore_ros.ros.replay.camera import now

Watcher = Callable[[str, int, Message], None]  # topic, stamp in nanoseconds, message


class Sink:
    def __init__(self, node: Node, topics: Sequence[str], watcher: Watcher | None = None) -> None:
        self.report: dict[str, str] = {}  # the latest
        self.reports = 0
        self.error = ""
        self._watcher = watcher
        self._lock = threading.Lock()
        self._arrivals = {topic: array("q") for topic in topics}  # stamp, arrival, stamp, ...
        self._stage_ms: defaultdict[str, float] = defaultdict(float)
        self._staged_frames = 0
        for topic in topics:
            kind = getattr(sensor_msgs.msg, TOPICS[topic])
            # Not `raw`, which copies a frame once more, on the cores that the node needs.
            node.create_subscription(kind, topic, partial(self._on_output, topic), 5)
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 10)

    def counts(self) -> dict[str, int]:
        """Return how many messages each topic has brought."""
        return {topic: len(times) // 2 for topic, times in self._arrivals.items()}

    def totals(self) -> Counter[str]:
        """Return the node's running count of frames, by fate."""
        counts = (entry for entry in self.report.items() if entry[0].startswith("frames_"))
        return Counter({key.removeprefix("frames_"): int(count) for key, count in counts})

    def stage_ms(self) -> dict[str, float]:
        with self._lock:
            return {name: total / self._staged_frames for name, total in self._stage_ms.items()}

    def delays(self, stamps: np.ndarray) -> np.ndarray:
        """Return each frame's milliseconds to its last topic, or NaN if any topic missed it."""
        slowest = np.zeros(len(stamps))
        for times in self._arrivals.values():
            heard, arrivals = np.reshape(times[:], (-1, 2)).T
            _, sent_at, heard_at = np.intersect1d(stamps, heard, return_indices=True)
            delays = np.full(len(stamps), np.nan)
            delays[sent_at] = (arrivals - heard)[heard_at] / 1e6
            slowest = np.maximum(slowest, delays)
        return slowest

    def clear(self) -> None:
        with self._lock:
            self._arrivals = {topic: array("q") for topic in self._arrivals}
            self._stage_ms.clear()
            self._staged_frames = 0

    def _on_output(self, topic: str, message: Message) -> None:
        arrival = now()
        stamp = Time.from_msg(message.header.stamp).nanoseconds
        self._arrivals[topic].extend((stamp, arrival))
        if self._watcher:
            self._watcher(topic, stamp, message)

    def _on_report(self, message: DiagnosticArray) -> None:
        status, before = message.status[0], self.totals()["restored"]
        with self._lock:
            self.report = {each.key: each.value for each in status.values}
            frames = self.totals()["restored"] - before
            self._staged_frames += frames
            for key, value in self.report.items():
                if frames and key.startswith("stage_"):  # a mean since the last report
                    name = key.removeprefix("stage_").removesuffix("_ms")
                    self._stage_ms[name] += frames * float(value)
        if status.level == DiagnosticStatus.ERROR:
            self.error = status.message
        self.reports += 1
