"""Time `uw-restore live` between a real GStreamer sender and receiver, on loopback.

    python benchmarks/live.py [VIDEO] [--size 1920 1080] [--seconds 30] [--record] [--page]
    python benchmarks/live.py [VIDEO] --soak

The opening frames are encoded beforehand, each with its number in a corner, and sent in a loop at
30 Hz. The sender and `live` each send a copy of their packets here, where the kernel stamps them.
Delay runs from a frame's last packet in to its last packet out. The frames are paired afterwards,
by decoding their numbers. A frame has arrived when the receiver has decoded it.

`--page` times the page in headless Chromium, in place of the video. It needs Playwright.
`--soak` runs for 20 minutes, and needs 1.2 GB in the temporary folder.
"""

import argparse
import pickle
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
import psutil

from uw_restore_ros.media.recording import Recording
from uw_restore_ros.media.streams.coded import H264, CodedPicture, Size
from uw_restore_ros.media.streams.muxer import Muxer
from uw_restore_ros.media.streams.rtp import Depacketiser
from uw_restore_ros.media.streams.sequence import Packet
from uw_restore_ros.media.video.yuv import BT709, from_bgr

RATE, BITS_A_SECOND = 30, 10_000_000
LOOP, BITS, CELL = 60, 6, 32  # frames; the bits of their numbers, and the pixels of each
WARM_UP, SOAK = 3, 1200  # seconds
SO_TIMESTAMP = 29  # Linux's
LIVE = [sys.executable, "-c", "from uw_restore_ros.tools.cli import main; main()", "live"]


def numbered_clip(recording: Recording, size: Size) -> list[CodedPicture]:
    encoder = av.CodecContext.create("libx264", "w")
    (encoder.width, encoder.height), encoder.pix_fmt = size, "yuv420p"
    encoder.framerate, encoder.bit_rate = RATE, BITS_A_SECOND  # type: ignore[assignment]
    encoder.colorspace = BT709
    # One slice a frame, as a camera's chip makes, which only one thread can decode.
    encoder.thread_count = 1
    encoder.options = {"tune": "zerolatency", "preset": "veryfast", "g": str(RATE)}
    clip = []
    for number, (_, bgr) in enumerate(islice(cycle(recording.pictures(size)), LOOP)):
        for bit in range(BITS):
            bgr[:CELL, bit * CELL : (bit + 1) * CELL] = 255 * (number >> bit & 1)
        (packet,) = encoder.encode(from_bgr(bgr, "yuv420p", BT709, False))
        clip.append(CodedPicture(H264, bytes(packet), 0.0, key=packet.is_keyframe))
    return clip


def number_in(luma: np.ndarray) -> int:
    levels = luma[CELL // 2, CELL // 2 : BITS * CELL : CELL]
    return sum(int(level > 128) << bit for bit, level in enumerate(levels))


def feed(clip: list[CodedPicture], count: int, pipe: IO[bytes]) -> None:
    """Write as fast as GStreamer reads, which is in real time."""
    ended = suppress(OSError, av.FFmpegError)  # the sender is killed when the run ends
    with ended, pipe, av.open(pipe, "w", format="matroska") as container:
        muxer = Muxer(container, clip[0])
        for at, picture in enumerate(islice(cycle(clip), count)):
            muxer.write(picture._replace(arrival=at / RATE))


class Tap:
    """Keeps when each frame's last packet came, and every packet if given a file."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self.ends: list[float] = []
        self._file, self._socket = file, socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 << 20)
        self._socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self.open = True
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while True:
            data, ((_, _, stamp),), _, _ = self._socket.recvmsg(2048, 64)
            seconds, microseconds = struct.unpack("ll", stamp)
            packet = Packet(data, seconds + microseconds / 1e6)
            if self.open and self._file:
                pickle.dump(packet, self._file)
            if data[1] & 0x80:
                self.ends.append(packet.arrival)


def delays(sent: list[float], file: IO[bytes]) -> Iterator[tuple[int, float]]:
    """Yield the place among `sent` of each frame that came out, and its delay in ms."""
    depacketiser, decoder = Depacketiser(), av.CodecContext.create("h264", "r")
    decoder.thread_type, times = "SLICE", np.array(sent)
    file.seek(0)
    with suppress(EOFError):
        while True:
            for picture in depacketiser.push(pickle.load(file)):
                for frame in decoder.decode(av.Packet(picture.data)):
                    latest = int(times.searchsorted(picture.arrival)) - 1
                    at = latest - (latest - number_in(frame.to_ndarray())) % LOOP
                    yield at, 1e3 * (picture.arrival - times[at])


class Crew:
    """The processes of one run."""

    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self._stack, self._options, self.port = stack, options, free_port()
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._clip = numbered_clip(Recording(options.video), tuple(options.size))
        self.first = WARM_UP * RATE
        self.last = self.first + round(options.seconds * RATE)
        self.sent = Tap()

    def run(self, command: list[str], **pipes: Any) -> subprocess.Popen:
        process = subprocess.Popen(command, **pipes)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def start(self, *arguments: str) -> str:
        """Start `live` and the sender, and return what `live` printed."""
        options, said = self._options, ""
        record = ["--record", str(self.folder / "dive.mkv")] * options.record
        model = ["--model", options.model, "--backend", options.backend]
        command = [*LIVE, f"udp://127.0.0.1:{self.port}", *arguments, *record, *model]
        live = self.run(command, stdout=subprocess.PIPE, text=True)
        assert live.stdout
        while "Ctrl-C" not in said:
            said += live.stdout.readline() or sys.exit("uw-restore live did not start.")
        self.live = psutil.Process(live.pid)
        time.sleep(0.5)  # for it to take its port
        clients = f"127.0.0.1:{self.sent.port},127.0.0.1:{self.port}"
        packer = "fdsrc ! matroskademux ! rtph264pay config-interval=-1"
        pipeline = f"{packer} ! multiudpsink clients={clients}"
        self.sender = self.run(["gst-launch-1.0", "-q", *pipeline.split()], stdin=subprocess.PIPE)
        work = self._clip, self.last + RATE, self.sender.stdin
        threading.Thread(target=feed, args=work, daemon=True).start()
        return said

    def wait_for(self, frame: int) -> None:
        while len(self.sent.ends) < frame:
            if self.sender.poll() is not None:
                sys.exit("The sender ended early, or this machine is too busy to count its frames.")
            time.sleep(0.05)

    def cpu_seconds(self) -> float:
        return sum(self.live.cpu_times()[:2])


def free_port() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def time_video(crew: Crew, spans: int) -> None:
    port, size = free_port(), CELL * BITS * CELL * 3 // 2
    caps = "application/x-rtp,media=video,clock-rate=90000,encoding-name=H264"
    pipeline = (
        f"udpsrc address=127.0.0.1 port={port} buffer-size=4000000 caps={caps} ! rtph264depay ! "
        "h264parse ! avdec_h264 output-corrupt=false ! videocrop right=-1 bottom=-1 ! "
        f"video/x-raw,format=I420,width={BITS * CELL},height={CELL} ! fdsink sync=false"
    )
    played: list[int] = []
    corners = crew.run(["gst-launch-1.0", "-q", *pipeline.split()], stdout=subprocess.PIPE).stdout

    def watch() -> None:
        while corners and len(data := corners.read(size)) == size:
            number = number_in(np.frombuffer(data, np.uint8).reshape(-1, BITS * CELL))
            latest = len(crew.sent.ends) + 1  # the tap's thread may be behind
            played.append(latest - (latest - number) % LOOP)

    threading.Thread(target=watch, daemon=True).start()
    with (crew.folder / "out").open("w+b") as file:
        out = Tap(file)
        crew.start("--no-web", *(f"--to=udp://127.0.0.1:{each}" for each in (out.port, port)))
        edges, usage = np.linspace(crew.first, crew.last, spans + 1).astype(int), []
        for edge in edges:
            crew.wait_for(edge)
            usage.append((crew.cpu_seconds(), crew.live.memory_info().rss / 2**20))
        crew.wait_for(crew.last + RATE // 2)
        out.open = False
        crew.live.kill()
        delay = dict(reversed(list(delays(crew.sent.ends, file))))
    print("| From, s | Arrived, % | Delay p50, ms | p99, ms | CPU a frame, ms | Memory, MB |")
    print("|---|---|---|---|---|---|")
    for at in range(spans):
        frames = range(edges[at], edges[at + 1])
        p50, p99 = np.percentile([delay[each] for each in frames if each in delay], (50, 99))
        share = 100 * len(set(played).intersection(frames)) / len(frames)
        cpu, memory = 1e3 * (usage[at + 1][0] - usage[at][0]) / len(frames), usage[at + 1][1]
        start = (frames[0] - crew.first) / RATE
        print(f"| {start:.0f} | {share:.1f} | {p50:.1f} | {p99:.1f} | {cpu:.1f} | {memory:.0f} |")


# Notes each frame's number as it is drawn, with the time of the screen's next refresh. The number
# is read from a copy of one row, as reading the page's own canvas would slow it.
WATCH = f"""
const draw = CanvasRenderingContext2D.prototype.drawImage;
const row = new OffscreenCanvas({BITS}, 1).getContext("2d", {{willReadFrequently: true}});
row.imageSmoothingEnabled = false;
window.drawn = [];
CanvasRenderingContext2D.prototype.drawImage = function (image, ...place) {{
    draw.call(this, image, ...place);
    const cell = {CELL} * image.width / WIDTH;
    row.drawImage(image, 0, 0, {BITS} * cell, cell, 0, 0, {BITS}, 1);
    const levels = row.getImageData(0, 0, {BITS}, 1).data.filter((_, at) => at % 4 == 1);
    const number = levels.reduce((sum, level, bit) => sum + ((level > 128) << bit), 0);
    requestAnimationFrame(() => drawn.push([number, Date.now() / 1000]));
}};
"""


def time_page(crew: Crew, width: int) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 838})
        page.add_init_script(WATCH.replace("WIDTH", str(width)))
        page.goto(re.findall(r"Page: (\S+)", crew.start("--web", "0"))[0])
        crew.wait_for(crew.last + RATE // 2)
        drawn, size = page.evaluate("[drawn, [picture.width, picture.height]]")
    sent, delay = np.array(crew.sent.ends), {}
    for number, when in drawn:
        latest = int(sent.searchsorted(when)) - 1
        if crew.first <= (at := latest - (latest - number) % LOOP) < crew.last:
            delay[at] = 1e3 * (when - sent[at])
    p50, p99 = np.percentile(list(delay.values()), (50, 99))
    print(
        f"The page drew {RATE * len(delay) / (crew.last - crew.first):.1f} frames a second at "
        f"{size[0]}x{size[1]}. From last packet to screen: p50 {p50:.0f} ms, p99 {p99:.0f} ms."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("video", type=Path, nargs="?", help="default: the simulated dive")
    parser.add_argument("--size", type=int, nargs=2, default=(1920, 1080))
    parser.add_argument("--seconds", type=float, help=f"default: 30, or {SOAK} for a soak")
    parser.add_argument("--soak", action="store_true", help="report each tenth of the run")
    parser.add_argument("--record", action="store_true", help="record as well")
    parser.add_argument("--page", action="store_true")
    parser.add_argument("--model", default="hybrur-rt")
    parser.add_argument("--backend", default="cpu")
    options = parser.parse_args()
    options.seconds = options.seconds or (SOAK if options.soak else 30)
    with ExitStack() as stack:
        crew = Crew(options, stack)
        if options.page:
            time_page(crew, options.size[0])
        else:
            time_video(crew, 10 if options.soak else 1)


if __name__ == "__main__":
    main()
