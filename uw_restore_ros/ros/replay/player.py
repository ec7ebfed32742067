"""The node that launch/replay.launch.py starts: a bag's camera, or a video, as a live camera."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import rclpy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.recording import Recording
from uw_restore_ros.ros.environment import tune_this_process
from uw_restore_ros.ros.main import interrupt_once
from uw_restore_ros.ros.replay.camera import Camera
from uw_restore_ros.ros.replay.frames import FRAME_ID, Timed, messages, paced


def main() -> None:
    interrupt_once()
    tune_this_process()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        with suppress(KeyboardInterrupt):
            _play(rclpy.create_node("player"))
    except RestoreError as error:
        sys.exit(f"error: {error}")
    finally:
        rclpy.shutdown()


def _play(node: rclpy.node.Node) -> None:
    defaults = {"bag": "", "topic": "", "rate": 0.0, "loop": False, "frame_id": FRAME_ID}
    declared: list[Any] = [node.declare_parameter(*each) for each in defaults.items()]
    bag, topic, rate, loop, frame_id = (each.value for each in declared)
    if not rate >= 0:
        raise RestoreError(f"rate must be frames a second, or 0 for as recorded, not {rate}.")
    recording, camera = Recording(Path(bag).expanduser(), topic or None), Camera(node)

    def images() -> Iterator[Timed]:
        while True:
            for seconds, message in messages(recording, with_info=True):
                message.header.frame_id = frame_id
                if isinstance(message, CameraInfo):
                    camera.send(message)
                else:
                    yield seconds, message
            if not loop:
                return

    frames = images()
    first = next(frames)
    node.get_logger().info(f"{recording.name} plays once an output has a subscriber.")
    while not camera.heard(first[1]):
        time.sleep(0.05)
    for message in paced(chain([first], frames), rate):
        camera.send(message)
    node.get_logger().info(f"{recording.name} has ended.")
    time.sleep(1)  # lets the last frames through the node, which the launch file then stops
