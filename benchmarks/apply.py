"""Time and peak memory of `uw-restore apply` on video, bags, a folder and an image.

    python benchmarks/apply.py VIDEO [--frames 600] [--size 1920 1080] [--kind KIND] [--also=OPTION]

VIDEO is scaled and looped to make the inputs. Each run is a process of its own, timed
from start to exit. "Unrestored" is the same command with a restorer that hands each frame back,
so it reads the same input and writes the same outputs: once as a plain loop, and once with its
stages overlapped as the command's are. Video is also set against the `ffmpeg` command with the same
encoder settings. The default needs 12 GB in TMPDIR.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import cast

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.media.bags import TYPES, Topic
from uw_restore_ros.media.bags.cameras import COMPRESSED, IMAGE
from uw_restore_ros.media.bags.writer import BagWriter
from uw_restore_ros.media.streams.encoder import LiveEncoder, Quality
from uw_restore_ros.media.video.reader import read_frames
from uw_restore_ros.media.video.writer import write_video
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.kinds import Header, Message

# The peak is VmHWM, since a child's ru_maxrss starts from its parent's.
RESTORED = """
import atexit
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
from uw_restore_ros.tools.cli import main
main()
"""
UNRESTORED = f"""
from types import SimpleNamespace
import numpy as np
import uw_restore_ros

ramp = np.linspace(1, 2, {{0}} * {{1}}, dtype=np.float32).reshape({{0}}, {{1}})
maps = dict(depth=ramp, open_water=ramp < 0, backscatter=np.zeros((*ramp.shape, 3), np.uint8))
maps |= dict(no_surface=ramp < 0, haze=0.0, metres=None)
uw_restore_ros.Restorer = lambda *_, threads, **settings: SimpleNamespace(
    model=SimpleNamespace(name="none", has_depth=True, has_findings=True),
    reset=lambda: None,
    restore=lambda frame, *_, **__: SimpleNamespace(image=frame, **maps),
    **settings,
)
{RESTORED}"""
IN_TURN = """
from uw_restore_ros.tools.apply import overlap
overlap._ahead = lambda items, lead: (item for item in items)
"""


KINDS = ("video", "raw bag", "JPEG bag", "H.264 bag", "JPEG folder", "JPEG image")
X264 = ("-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-bf", "0")


def looped(video: Path, count: int, size: tuple[int, int]) -> Iterator[np.ndarray]:
    while count:
        for _, frame in islice(read_frames(video), count):
            count -= 1
            yield cv2.resize(frame, size)


def make_input(kind: str, frames: Iterator[np.ndarray], folder: Path) -> Path:
    folder.mkdir()
    if kind == "video":
        write_video(folder / "in.mp4", frames)
        return folder / "in.mp4"
    if kind in ("JPEG folder", "JPEG image"):
        for index, frame in enumerate(islice(frames, 1 if kind == "JPEG image" else None)):
            cv2.imwrite(str(folder / f"{index}.jpg"), frame)
        return folder / "0.jpg" if kind == "JPEG image" else folder
    build, types, encoder = Builder.for_rosbags(TYPES), TYPES.types, LiveEncoder()
    with BagWriter(folder, "in") as writer:
        for index, frame in enumerate(frames):
            nanoseconds = index * 10**9 // 30
            stamp = types["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9))
            header = cast(Header, types["std_msgs/msg/Header"](stamp, "camera"))
            image: Message = build.image(header, frame)
            if kind == "JPEG bag":
                image = build.jpeg(header, frame, 90)
            elif kind == "H.264 bag":
                coded = encoder.encode(frame, index / 30, Quality(10_000_000, 20, 1)).data
                image = build.compressed(header, "h264", np.frombuffer(coded, np.uint8))
            topic = Topic("/image_raw", IMAGE if kind == "raw bag" else COMPRESSED)
            writer.write(topic, nanoseconds, TYPES.serialize_cdr(image, topic.type))
    return folder


def run(program: str, source: Path, folder: Path, also: list[str]) -> tuple[float, float]:
    """Return the seconds and peak megabytes of one run."""
    output = folder / "out" / f"out{source.suffix}"
    command = [sys.executable, "-c", program, "apply", "--backend=cpu", *also]
    command += [str(source), str(output)]
    os.sync()  # so that no run pays for the writes of the last
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(done.stderr)
    shutil.rmtree(output.parent)
    return seconds, int(done.stdout.split()[-1]) * 1024 / 1e6


def transcode(source: Path) -> float:
    """Return the seconds that FFmpeg takes."""
    output, start = source.with_name("ffmpeg.mp4"), time.perf_counter()
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", source, *X264, output], check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=600, help="in the longer inputs")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080))
    parser.add_argument("--kind", choices=KINDS, action="append", help="default: all")
    parser.add_argument("--also", action="append", default=[], help="an option for apply")
    options = parser.parse_args()
    frames = partial(looped, options.video, size=tuple(options.size))
    depth = Restorer(backend="cpu").restore(next(frames(1))).depth
    assert depth is not None
    unrestored = UNRESTORED.format(*depth.shape)
    many, few = options.frames, options.frames // 10
    print(
        "| Input | Restored, s | Times unrestored, plain loop | Times unrestored, overlapped "
        f"| Times FFmpeg | MB, {few} frames | MB, {many} frames |\n{'|---' * 7}|"
    )
    for kind in options.kind or KINDS:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            short, long = (make_input(kind, frames(n), folder / str(n)) for n in (few, many))
            runs = (
                (RESTORED, long),
                (IN_TURN + unrestored, long),
                (unrestored, long),
                (RESTORED, short),
            )
            rounds, theirs = [], []
            for _ in range(options.repeats):
                rounds.append([run(*one, folder, options.also) for one in runs])
                theirs += [transcode(long)] if kind == "video" and shutil.which("ffmpeg") else []
        (seconds, long_mb), (plain, _), (overlapped, _), (_, short_mb) = np.median(rounds, axis=0)
        over_ffmpeg = f"{seconds / np.median(theirs):.2f}" if theirs else ""
        print(
            f"| {kind} | {seconds:.1f} | {seconds / plain:.2f} | {seconds / overlapped:.2f} "
            f"| {over_ffmpeg} | {short_mb:.0f} | {long_mb:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
