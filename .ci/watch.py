"""Play a video through an installed node, and check its pictures. Usage: watch.py PROGRAMS VIDEO"""

import signal
import subprocess
import sys

import numpy as np
import rclpy
from sensor_msgs.msg import Image

FRAMES = 10


def watch(processes: list[subprocess.Popen]) -> list[list[np.ndarray]]:
    """Return the raw and the restored pixels of some frames."""
    rclpy.init()
    node = rclpy.create_node("watcher")
    heard: list[dict[tuple[int, int], Image]] = [{}, {}]
    for topic, images in zip(("image_raw", "restored/image"), heard, strict=True):

        def keep(image: Image, images: dict = images) -> None:
            images[image.header.stamp.sec, image.header.stamp.nanosec] = image

        node.create_subscription(Image, topic, keep, 5)
    while len(stamps := heard[0].keys() & heard[1].keys()) < FRAMES:
        if any(process.poll() is not None for process in processes):
            sys.exit("The node or the player has stopped.")
        rclpy.spin_once(node, timeout_sec=0.1)
    return [[np.asarray(images[stamp].data, float) for images in heard] for stamp in stamps]


def main(programs: str, video: str) -> None:
    playing = ["--ros-args", "-p", f"bag:={video}", "-p", "loop:=true", "-p", "rate:=2.0"]
    commands = [[f"{programs}/restore_node"], [f"{programs}/player_node", *playing]]
    processes = [subprocess.Popen(command) for command in commands]
    try:
        frames = watch(processes)
    finally:
        for process in processes:
            process.send_signal(signal.SIGINT)
            process.wait()
    change = min(np.abs(restored - raw).mean() for raw, restored in frames)
    likeness = min(np.corrcoef(raw[1::3], restored[1::3])[0, 1] for raw, restored in frames)
    print(f"{len(frames)} frames changed by {change:.0f} levels; green correlates {likeness:.2f}.")
    if not (change > 2 and likeness > 0.7):
        sys.exit("The node's pictures are not the video's, restored.")


if __name__ == "__main__":
    main(*sys.argv[1:])
