"""A node in its own process, between a camera and a sink, in a private DDS domain on loopback."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import get_args

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import LoggingSeverity
from rclpy.node import Node

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.tally import Fate
from uw_restore_ros.messages.kinds import Message
from uw_restore_ros.ros.environment import loopback, tune_this_process
from uw_restore_ros.ros.replay.camera import Camera
from uw_restore_ros.ros.replay.sink import Sink, Watcher

RELAY = ("-m", "uw_restore_ros.ros.replay.relay")
REPORT_PERIOD = 0.5  # seconds
PATIENCE = 60.0  # seconds
WARM_UP_FRAMES = 10


def restore_node(model: str, backend: str, threads: int, more: Sequence[str] = ()) -> list[str]:
    """Return Python's arguments for the real node. `more` holds further NAME:=VALUE parameters."""
    values = {"model": model, "backend": backend, "threads": threads}
    # ROS reads a value as YAML, of which JSON is a part.
    settings = [f"{name}:={json.dumps(each, ensure_ascii=False)}" for name, each in values.items()]
    settings += [f"diagnostics_period:={REPORT_PERIOD}", *more]
    flags = [word for setting in settings for word in ("-p", setting)]
    return ["-m", "uw_restore_ros.ros.main", "--ros-args", *flags]


@dataclass(frozen=True)
class Playback:
    stamps: np.ndarray  # when each frame was sent, in nanoseconds
    delays: np.ndarray  # milliseconds until it had arrived on every topic; NaN if it never did
    fates: Counter[str] | None  # the node's own count; the relay keeps none
    stage_ms: dict[str, float]


class Rig:
    def __init__(self, camera: Camera, sink: Sink, arguments: Sequence[str], log: Path) -> None:
        self.camera, self.sink, self._log = camera, sink, log
        self._reports = tuple(arguments) != RELAY
        self._born = time.monotonic()
        with log.open("wb") as file:
            command = [sys.executable, *arguments]
            self.process = subprocess.Popen(command, stdout=file, stderr=file)

    def warm_up(self, *messages: Message) -> float:
        """Loop frames until every topic flows. Return the seconds from start to the first."""
        due, frames = 0.0, cycle(messages)

        def flowed(count: int) -> bool:
            nonlocal due
            if time.monotonic() > due and self.camera.heard(messages[0]):
                due = time.monotonic() + 0.05
                self.camera.send(next(frames))
            return min(self.sink.counts().values()) >= count

        self.wait(lambda: flowed(1))
        first = time.monotonic() - self._born
        self.wait(lambda: flowed(WARM_UP_FRAMES))
        self._settle()
        return first

    def play(self, messages: Iterable[Message]) -> Playback:
        """Send each message as it comes, and find out what became of it."""
        self.sink.clear()
        before, stamps = self.sink.totals(), array("q")
        for message in messages:
            stamps.append(self.camera.send(message))
            self._check()
        self._settle()
        fates, sent = self.sink.totals() - before, np.array(stamps)
        return Playback(
            sent, self.sink.delays(sent), fates if self._reports else None, self.sink.stage_ms()
        )

    def close(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def _settle(self) -> None:
        """Wait until the node has dealt with every frame, and has reported that."""
        seen, state = self._periods(), None

        def settled() -> bool:
            nonlocal seen, state
            if seen == self._periods():
                return False
            seen, totals = self._periods(), self.sink.totals()
            before, state = state, (self.sink.counts(), totals)
            ended = sum(totals[fate] for fate in get_args(Fate))
            return state == before and ended >= totals["received"]

        self.wait(settled)

    def _periods(self) -> int:
        return self.sink.reports if self._reports else int(time.monotonic() / REPORT_PERIOD)

    def wait(self, condition: Callable[[], bool]) -> None:
        """Return once `condition` holds, or raise with the cause if the node fails or stalls."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self._check()
            if time.monotonic() > deadline:
                silent = [topic for topic, count in self.sink.counts().items() if not count]
                what = f"Nothing came on {', '.join(silent)}" if silent else "The node stalled"
                raise RestoreError(f"{what} for {PATIENCE:.0f} s. {self._last_words()}")
            time.sleep(0.01)

    def _check(self) -> None:
        if self.process.poll() is not None:
            raise RestoreError(
                f"The node stopped with status {self.process.returncode}. {self._last_words()}"
            )
        if self.sink.error:  # timings of raw frames, or of another back end, would mislead
            raise RestoreError(f"The node reports: {self.sink.error}")

    def _last_words(self) -> str:
        lines = self._log.read_text(errors="replace").splitlines()
        return "\n".join(["Its log ends:", *lines[-5:]])


@contextmanager
def open_rig(
    arguments: Sequence[str], topics: Sequence[str], watcher: Watcher | None = None
) -> Iterator[Rig]:
    """Run Python with `arguments` as the node. This changes the process's ROS environment."""
    with ExitStack() as cleanup:
        # Otherwise `kill` would leave the node running.
        handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        cleanup.callback(signal.signal, signal.SIGTERM, handler)
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="uw-restore-"))
        os.environ.update(loopback(), ROS_LOG_DIR=folder)
        tune_this_process()
        context = rclpy.Context()
        context.init([], initialize_logging=False)
        cleanup.callback(context.shutdown)
        node = rclpy.create_node("replay", context=context, start_parameter_services=False)
        cleanup.callback(node.destroy_node)
        node.get_logger().set_level(LoggingSeverity.ERROR)  # a restart briefly mismatches QoS
        sink = Sink(node, topics, watcher)
        cleanup.enter_context(_spinning(node))
        rig = Rig(Camera(node), sink, arguments, Path(folder) / "node.txt")
        cleanup.callback(rig.close)
        yield rig


@contextmanager
def _spinning(node: Node) -> Iterator[None]:
    executor, done = SingleThreadedExecutor(context=node.context), threading.Event()
    stop = node.create_guard_condition(done.set)
    executor.add_node(node)

    def spin() -> None:
        while not done.is_set():
            executor.spin_once(0.5)  # rclpy can lose the wake-up

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.trigger()
        thread.join()
        executor.shutdown()
