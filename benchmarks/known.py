"""Time the node with distances from another sensor, as far as its depth in metres.

    python benchmarks/known.py [VIDEO] [--size 1920 1080] [--seconds 8]

The opening frames loop at 30 Hz. Each is followed by distances with its stamp, taken from the
model's own depth of the first: 200 points, a dense image, or a stereo pair's cloud. The last two
are 640x360. The subscriber listens to the picture and to depth/image.
"""

import argparse
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import sensor_msgs.msg
from std_msgs.msg import Header

from uw_restore_ros import Restorer
from uw_restore_ros.media.recording import Recording, Size
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.geometry import metric_points
from uw_restore_ros.messages.kinds import Message
from uw_restore_ros.messages.ranging import DEPTH, POINTS
from uw_restore_ros.messages.topics import METRIC, RESTORED
from uw_restore_ros.ros.replay.frames import FRAME_ID, messages, opening, paced
from uw_restore_ros.ros.replay.rig import WARM_UP_FRAMES, open_rig, restore_node
from uw_restore_ros.tools.bench.replay import timed

BUILDER = Builder.for_rclpy(sensor_msgs.msg)
RATE, DENSE = 30, (640, 360)


def lens_of(size: Size) -> Calibration:
    (width, height), focal = size, size[0] / 0.9
    k = [focal, 0, width / 2, 0, focal, height / 2, 0, 0, 1]
    info = sensor_msgs.msg.CameraInfo(width=width, height=height, k=np.array(k, float))
    return Calibration.from_message(info)


def soundings(bgr: np.ndarray, lens: Calibration) -> dict[str, tuple[str, Any]]:
    """Each kind's topic and message."""
    depth, header = Restorer(backend="cpu").restore(bgr).depth, Header(frame_id=FRAME_ID)
    assert depth is not None
    points, colours = metric_points(cv2.resize(2 * depth, DENSE), lens), cv2.resize(bgr, DENSE)
    some = np.random.default_rng(0).integers(DENSE[::-1], size=(1, 200, 2)).transpose(2, 0, 1)
    organised: Any = BUILDER.cloud(header, points, colours)
    (organised.width, organised.height), organised.row_step = DENSE, DENSE[0] * organised.point_step
    return {
        "200 points": (POINTS, BUILDER.cloud(header, points[tuple(some)], colours[tuple(some)])),
        "A dense image": (DEPTH, BUILDER.image(header, points[..., 2])),
        "A dense cloud": (POINTS, organised),
    }


def figures_of(
    frames: list[Any], lens: Calibration, topic: str, sounding: Any, seconds: float
) -> dict[str, Any]:
    node = restore_node("hybrur-rt", "cpu", 0, ["metric_depth:=true"])
    info = BUILDER.camera_info(Header(frame_id=FRAME_ID), lens)
    with open_rig(node, [RESTORED, METRIC]) as rig:
        sensor = rig.camera.node.create_publisher(type(sounding), topic, 5)

        def sounded(seconds: float) -> Iterator[Message]:
            rig.camera.send(info)
            for frame in paced(cycle(frames), RATE, seconds):
                yield frame
                sounding.header = frame.header
                sensor.publish(sounding)

        def flowing() -> bool:
            for frame in sounded(0.2):
                rig.camera.send(frame)
            return min(rig.sink.counts().values()) >= WARM_UP_FRAMES

        rig.wait(flowing)
        rig.play(sounded(1))  # which also lets the node catch up
        return timed(rig, sounded(seconds))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, nargs="?", help="default: the simulated dive")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080))
    parser.add_argument("--seconds", type=float, default=8)
    options = parser.parse_args()
    recording, size = Recording(options.video), tuple(options.size)
    frames, lens = opening(messages(recording, size)), lens_of(size)
    print("| Known | Delivered, % | Delay p50, ms | p99, ms | CPU a frame, ms | Memory, MB |")
    print("|---|---|---|---|---|---|")
    for name, sent in soundings(next(recording.pictures(size))[1], lens).items():
        figures = figures_of(frames, lens, *sent, options.seconds)
        keys = "delivered_percent", "p50_ms", "p99_ms", "cpu_ms_per_frame", "memory_mb"
        print(f"| {name} |", " | ".join(f"{figures.get(key, np.nan):.1f}" for key in keys), "|")


if __name__ == "__main__":
    main()
