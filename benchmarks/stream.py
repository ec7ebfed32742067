"""Time the BlueROV path: H.264 over RTP on loopback, into the real node, out to a subscriber.

    python benchmarks/stream.py [VIDEO] [--size 1920 1080] [--seconds 20]

The opening frames are encoded beforehand and sent in a loop at 30 Hz. Latency runs from the
arrival of a frame's last packet, which is its stamp, so it includes decoding.
"""

import argparse
import socket
import time
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from uw_restore_ros.media.recording import Recording
from uw_restore_ros.messages.topics import RESTORED
from uw_restore_ros.ros.replay.camera import now
from uw_restore_ros.ros.replay.frames import paced
from uw_restore_ros.ros.replay.rig import open_rig, restore_node
from uw_restore_ros.tools.bench.machine import Usage

RATE, BITS_A_SECOND = 30, 10_000_000


class Sender:
    def __init__(self, output: Any, recording: Recording, size: tuple[int, int]) -> None:
        self._output, self._sent = output, 0
        options = {"tune": "zerolatency", "preset": "veryfast", "g": str(RATE)}
        self._stream = output.add_stream("libx264", RATE, options=options, bit_rate=BITS_A_SECOND)
        self._stream.codec_context.width, self._stream.codec_context.height = size
        coded: list[bytes] = []
        for index, (_, bgr) in enumerate(islice(recording.pictures(size), RATE)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(bgr), "bgr24")
            frame.pts = index
            coded += map(bytes, self._stream.encode(frame))
        self._coded = cycle(coded)

    def play(self, count: int) -> None:
        for data in paced(enumerate(islice(self._coded, count)), RATE):
            packet = av.Packet(data)
            packet.stream, packet.time_base = self._stream, Fraction(1, RATE)
            packet.pts = packet.dts = self._sent
            self._output.mux(packet)
            self._sent += 1
        time.sleep(1 / RATE)  # the last frame's turn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, nargs="?", help="default: the simulated dive")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080))
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--model", default="hybrur-rt")
    parser.add_argument("--backend", default="cpu")
    options = parser.parse_args()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"udp://127.0.0.1:{probe.getsockname()[1]}"
    node = restore_node(options.model, options.backend, 0, [f'stream:="{address}"'])
    count, delays = round(options.seconds * RATE), []

    def watch(topic: str, stamp: int, message: object) -> None:
        delays.append((now() - stamp) / 1e6)

    with (
        av.open(f"{address}?localaddr=127.0.0.1", "w", format="rtp") as output,
        open_rig(node, [RESTORED], watch) as rig,
    ):
        sender = Sender(output, Recording(options.video), tuple(options.size))

        def flowing() -> bool:
            sender.play(RATE)
            return len(delays) > RATE

        rig.wait(flowing)
        delays.clear()
        with Usage(rig.process.pid) as usage:
            sender.play(count)
    p50, p99 = np.percentile(delays, (50, 99))
    print(
        f"Delivered {len(delays)} of {count} frames. Latency p50 {p50:.1f} ms, p99 {p99:.1f} ms. "
        f"CPU {1e3 * usage.cpu_seconds / len(delays):.1f} ms a frame, {usage.memory_mb:.0f} MB."
    )


if __name__ == "__main__":
    main()
