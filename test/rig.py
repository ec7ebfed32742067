"""The real node in its own process, and a probe that talks to it over DDS on loopback."""

import itertools
import os
import signal
import subprocess
import sys
import time
from array import array
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import cameras
import numpy as np
import plain_model
import pytest
import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs import msg as sensor_msgs
from waiting import DEADLINE

from uw_restore_ros.messages.kinds import stamp_seconds
from uw_restore_ros.messages.topics import RESTORED, TOPICS
from uw_restore_ros.ros.environment import PROFILE_VARIABLES, loopback

RELIABLE = QoSProfile(depth=50)
BEST_EFFORT = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
OK, WARN, ERROR = range(3)
NODE = ("-m", "uw_restore_ros.ros.main")
COMMAND = ("-c", "from uw_restore_ros.tools.cli import main; main()", "node")
PEER = str(Path(__file__).with_name("peer.py"))
SCENE = cameras.scene()


def image(bgr=SCENE, encoding="bgr8", **options):
    fields = cameras.raw_fields(bgr, encoding, **options)
    return sensor_msgs.Image(**fields | {"data": array("B", fields["data"])})


def compressed(data, label="jpeg"):
    return sensor_msgs.CompressedImage(format=label, data=array("B", data))


def camera_info(width, height, focal):
    k = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1.0]])
    p = np.column_stack([k, (-0.1 * focal, 0, 0)])
    matrices = {"k": k.ravel(), "r": np.eye(3).ravel(), "p": p.ravel(), "d": [0.0] * 5}
    return sensor_msgs.CameraInfo(
        width=width, height=height, distortion_model="plumb_bob", **matrices
    )


def pixels(message):
    dtype, channels = {"bgr8": (np.uint8, (3,)), "32FC1": (np.float32, ())}[message.encoding]
    return np.frombuffer(message.data, dtype).reshape(message.height, message.width, *channels)


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


class Rig:
    def __init__(self, folder, cleanup):
        self.folder, self._cleanup = folder, cleanup
        self.model = plain_model.write(folder)
        context = rclpy.Context()
        context.init([], domain_id=int(os.environ["ROS_DOMAIN_ID"]), initialize_logging=False)
        cleanup.callback(context.shutdown)
        self.probe = rclpy.create_node("probe", context=context, enable_rosout=False)
        cleanup.callback(self.probe.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.probe)
        cleanup.callback(self._executor.shutdown)
        self._seconds, self._files = itertools.count(1000), itertools.count()
        self._heard, self._clients = {}, {}
        self.reports = []
        self.probe.create_subscription(DiagnosticArray, "/diagnostics", self.reports.append, 50)

    def run(self, *arguments, prefix=(), **variables):
        """Start Python with untuned DDS. `.log()` gives what it has printed."""
        log = self.folder / f"{next(self._files)}.log"
        environment = {k: v for k, v in os.environ.items() if k not in PROFILE_VARIABLES}
        with log.open("w") as file:
            process = subprocess.Popen(
                ["env", "--default-signal=INT", *prefix, sys.executable, *map(str, arguments)],
                stdout=file,
                stderr=file,
                env=environment | variables,
            )
        process.log = log.read_text
        self._cleanup.callback(_end, process)
        return process

    def start(self, *ros_arguments, program=NODE, how=None, **parameters):
        """Start a node with these parameters, without waiting for it."""
        file = self.folder / f"{next(self._files)}.yaml"
        usual = {"model": self.model, "diagnostics_period": 0.1, "threads": 1, "smoothing": 0.0}
        parameters = usual | parameters
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
        arguments = (*program, "--ros-args", "--params-file", file, *ros_arguments)
        self.node = self.run(*arguments, **how or {})
        return self.node

    def until(self, condition, action=None):
        """Spin until `condition()` gives something, calling `action()` every 50 ms meanwhile."""
        deadline, due = time.monotonic() + DEADLINE, 0
        while not (found := condition()):
            assert time.monotonic() < deadline, f"timed out; last report: {self.reports[-1:]}"
            if action and time.monotonic() > due:
                action()
                due = time.monotonic() + 0.05
            self._executor.spin_once(timeout_sec=0.02)
        return found

    def listen(self, topic, qos=RELIABLE, kind=None):
        """Return the list that the topic's messages are added to."""
        if topic not in self._heard:
            kind, messages = kind or getattr(sensor_msgs, TOPICS.get(topic, "Image")), []
            subscription = self.probe.create_subscription(kind, topic, messages.append, qos)
            self._heard[topic] = subscription, messages
        return self._heard[topic][1]

    def publisher(self, topic="image_raw", kind=sensor_msgs.Image, qos=RELIABLE):
        return self.probe.create_publisher(kind, topic, qos)

    def disconnect(self):
        """Stop listening to outputs and publishing inputs."""
        while self._heard:
            self.probe.destroy_subscription(self._heard.popitem()[1][0])
        for publisher in list(self.probe.publishers):
            if publisher.topic_name != "/parameter_events":
                self.probe.destroy_publisher(publisher)

    def send(self, camera, message):
        """Publish once under a new stamp."""
        message.header.stamp.sec, message.header.frame_id = next(self._seconds), "lens"
        camera.publish(message)

    def exchange(self, camera, message, *topics):
        """Send a frame again and again until one sending has come out on all the topics."""
        heard = [self.listen(topic) for topic in topics or [RESTORED]]
        first = next(self._seconds)

        def answer():
            by_stamp = [{each.header.stamp.sec: each for each in messages} for messages in heard]
            stamps = [sec for sec in set.intersection(*map(set, by_stamp)) if sec > first]
            return stamps and [messages[stamps[0]] for messages in by_stamp]

        answers = self.until(answer, lambda: self.send(camera, message))
        return answers if len(answers) > 1 else answers[0]

    def status(self, condition=lambda status: True, action=None, node="/uw_restore"):
        """Wait for a new report that meets the condition."""
        self.reports.clear()
        now = time.time()

        def matching():
            fresh = (r for r in self.reports[-3:] if not 0 < stamp_seconds(r.header) < now)
            for each in (status for report in fresh for status in report.status):
                values = {
                    v.key: int(v.value) if v.value.isdigit() else v.value for v in each.values
                }
                status = SimpleNamespace(level=ord(each.level), message=each.message, **values)
                if each.name == f"{node}: restoration" and condition(status):
                    return status
            return None

        return self.until(matching, action)

    def says(self, text, action=None):
        return self.status(lambda status: text in status.message, action)

    def call(self, kind, name, **request):
        """Call one of the node's services, again if discovery swallowed the answer."""
        if name not in self._clients:
            self._clients[name] = self.probe.create_client(kind, f"uw_restore/{name}")
        self.until(self._clients[name].service_is_ready)
        for _ in range(DEADLINE // 10):
            future = self._clients[name].call_async(kind.Request(**request))
            self._executor.spin_until_future_complete(future, 10)
            if future.done():
                return future.result()
        raise AssertionError(f"no answer from {name}")

    def set(self, **values):
        """Set parameters, and return the reasons for any refusal."""
        changes = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        results = self.call(SetParameters, "set_parameters", parameters=changes).results
        return " ".join(result.reason for result in results if not result.successful)

    def get(self, name):
        values = self.call(GetParameters, "get_parameters", names=[name]).values
        return parameter_value_to_python(values[0])


@contextmanager
def open_rig(folder):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as cleanup:
        for name, value in (loopback() | {"ROS_LOG_DIR": str(folder)}).items():
            patch.setenv(name, value)
        yield Rig(folder, cleanup)


def _end(process):
    process.send_signal(signal.SIGCONT)
    process.send_signal(signal.SIGINT)  # on SIGTERM, `ros2 launch` leaves its nodes running
    try:
        process.wait(20)
    finally:
        process.kill()
    print(process.log()[-3000:])  # pytest shows it if the test failed
