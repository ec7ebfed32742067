"""Time `uw-restore live` between a real GStreamer sender and receiver, on loopback.

    python benchmarks/live.py [VIDEO] [--size 1920 1080] [--seconds 30] [--record] [--page]
    python benchmarks/live.py [VIDEO] --soak

The opening frames are encoded beforehand, each with its number in a corner, and sent in a loop at
30 Hz. The sender and `live` each send a copy of their packets here, where the kernel stamps them.
Delay runs from a frame's last packet in to its last packet out. The frames are paired afterwards,
by decoding their numbers. A frame has arrived when the receiver has decoded it.

`--page` times the page in headless Chromium, in place of the video. It needs Playwright.
`--source rtsp` and `--push` go through MediaMTX, which must be on the PATH and counts in the delay.
`--soak` runs for 20 minutes, and needs 1.2 GB in the temporary folder.
"""

import argparse
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import yaml
from numbered import BITS, CELL, LOOP, RATE, Tap, delays, feed, number_in, numbered_clip

from uw_restore_ros.media.recording import Recording
from uw_restore_ros.media.streams.coded import H264, HEVC, MJPEG

WARM_UP, SOAK = 5, 1200  # seconds
_H264 = "rtph264pay config-interval=-1"
# What is sent, and how GStreamer packs it as RTP. MPEG-TS and RTSP are timed by such a copy too.
SOURCES = {
    "h264": (H264, _H264),
    "h265": (HEVC, "h265parse ! rtph265pay config-interval=-1"),
    "mjpeg": (MJPEG, "rtpjpegpay"),
    "mpegts": (H264, _H264),
    "rtsp": (H264, _H264),
}
SDP = """v=0
o=- 0 0 IN IP4 127.0.0.1
s=-
t=0 0
m=video 0 RTP/AVP 96
a=rtpmap:96 H264/90000
a=fmtp:96 packetization-mode=1
"""
LIVE = [sys.executable, "-c", "from uw_restore_ros.tools.cli import main; main()", "live"]


class Crew:
    """The processes of one run."""

    def __init__(self, options: argparse.Namespace, stack: ExitStack) -> None:
        self._stack, self._options, self.port = stack, options, free_port()
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        coding, self._packer = SOURCES[options.source]
        self._clip = numbered_clip(Recording(options.video), tuple(options.size), coding)
        self.first = WARM_UP * RATE
        self.last = self.first + round(options.seconds * RATE)
        self.sent = Tap()

    def run(self, command: list[str], **pipes: Any) -> subprocess.Popen:
        process = subprocess.Popen(command, **pipes)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def gstreamer(self, pipeline: str, **pipes: Any) -> subprocess.Popen:
        return self.run(["gst-launch-1.0", "-q", *pipeline.split()], **pipes)

    @cached_property
    def server(self) -> str:
        """The address of a MediaMTX, whose path `camera` plays what is sent."""
        address, config = f"127.0.0.1:{free_port()}", self.folder / "mediamtx.yml"
        camera = {"source": f"udp+rtp://127.0.0.1:{self.port}", "rtpSDP": SDP}
        paths = {"restored": None} | ({"camera": camera} if self._options.source == "rtsp" else {})
        settings = {"rtspAddress": address, "rtspTransports": ["tcp"], "paths": paths}
        others = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        config.write_text(yaml.safe_dump(settings | others | {"udpReadBufferSize": 4_000_000}))
        self.run(["mediamtx", str(config)], stdout=subprocess.DEVNULL)
        return f"rtsp://{address}"

    def start(self, *arguments: str) -> str:
        """Start `live` and the sender, and return what `live` printed."""
        options, said = self._options, ""
        record = ["--record", str(self.folder / "dive.mkv")] * options.record
        model = ["--model", options.model, "--backend", options.backend]
        source = (
            f"{self.server}/camera" if options.source == "rtsp" else f"udp://127.0.0.1:{self.port}"
        )
        command = [*LIVE, source, *arguments, *record, *model, *options.also]
        live = self.run(command, stdout=subprocess.PIPE, text=True)
        assert live.stdout
        while "Ctrl-C" not in said:
            said += live.stdout.readline() or sys.exit("uw-restore live did not start.")
        self.live = psutil.Process(live.pid)
        time.sleep(0.5)  # for it to take its port
        way = f"{self._packer} ! {udp_sink(self.sent.port, self.port)}"
        if options.source == "mpegts":
            # The copy sets the pace, and the multiplexer passes each frame on as it comes.
            way = (
                f"identity sync=true ! tee name=both ! {self._packer} ! {udp_sink(self.sent.port)} "
                f"sync=false async=false both. ! h264parse ! mpegtsmux alignment=7 ! "
                f"{udp_sink(self.port)} sync=false async=false"
            )
        self.sender = self.gstreamer(f"fdsrc ! matroskademux ! {way}", stdin=subprocess.PIPE)
        work = self._clip, self.last + RATE, self.sender.stdin
        threading.Thread(target=feed, args=work, daemon=True).start()
        return said

    def wait_for(self, frame: int) -> None:
        while len(self.sent.ends) < frame:
            if self.sender.poll() is not None:
                sys.exit("The sender ended early, or this machine is too busy to count its frames.")
            time.sleep(0.05)

    def cpu_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in (self.live, *self.live.children()))


def udp_sink(*ports: int) -> str:
    return "multiudpsink clients=" + ",".join(f"127.0.0.1:{port}" for port in ports)


def free_port() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def percentiles(delays: list[float]) -> np.ndarray:
    if not delays:
        raise SystemExit("No frame came through.")
    return np.percentile(delays, (50, 99))


def time_video(crew: Crew, spans: int, *, push: bool) -> None:
    port, size = free_port(), CELL * BITS * CELL * 3 // 2
    caps = "application/x-rtp,media=video,clock-rate=90000,encoding-name=H264"
    pipeline = (
        f"udpsrc address=127.0.0.1 port={port} buffer-size=4000000 caps={caps} ! rtph264depay ! "
        "h264parse ! avdec_h264 output-corrupt=false ! videocrop right=-1 bottom=-1 ! "
        f"video/x-raw,format=I420,width={BITS * CELL},height={CELL} ! fdsink sync=false"
    )
    played: list[int] = []
    corners = crew.gstreamer(pipeline, stdout=subprocess.PIPE).stdout

    def watch() -> None:
        while corners and len(data := corners.read(size)) == size:
            number = number_in(np.frombuffer(data, np.uint8).reshape(-1, BITS * CELL))
            latest = len(crew.sent.ends) + 1  # the tap's thread may be behind
            played.append(latest - (latest - number) % LOOP)

    threading.Thread(target=watch, daemon=True).start()
    with (crew.folder / "out").open("w+b") as file:
        out = Tap(file)
        if push:
            crew.start("--no-web", f"--to={crew.server}/restored")
            crew.wait_for(crew.first - 2 * RATE)
            fetch = f"rtspsrc location={crew.server}/restored protocols=tcp latency=0"
            crew.gstreamer(f"{fetch} ! {udp_sink(out.port, port)} sync=false")
        else:
            crew.start("--no-web", *(f"--to=udp://127.0.0.1:{each}" for each in (out.port, port)))
        edges, usage = np.linspace(crew.first, crew.last, spans + 1).astype(int), []
        for edge in edges:
            crew.wait_for(edge)
            usage.append((crew.cpu_seconds(), crew.live.memory_info().rss / 1e6))
        crew.wait_for(crew.last + RATE // 2)
        out.open = False
        crew.live.kill()
        delay = dict(reversed(list(delays(crew.sent.ends, file))))
    print("| From, s | Arrived, % | Delay p50, ms | p99, ms | CPU a frame, ms | Memory, MB |")
    print("|---|---|---|---|---|---|")
    for at in range(spans):
        frames = range(edges[at], edges[at + 1])
        p50, p99 = percentiles([delay[each] for each in frames if each in delay])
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
    p50, p99 = percentiles(list(delay.values()))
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
    parser.add_argument("--source", choices=SOURCES, default="h264")
    parser.add_argument("--push", action="store_true", help="send the result by RTSP, not RTP")
    parser.add_argument("--also", action="append", default=[], help="an option for live")
    parser.add_argument("--model", default="hybrur-rt")
    parser.add_argument("--backend", default="cpu")
    options = parser.parse_args()
    options.seconds = options.seconds or (SOAK if options.soak else 30)
    with ExitStack() as stack:
        crew = Crew(options, stack)
        if options.page:
            time_page(crew, options.size[0])
        else:
            time_video(crew, 10 if options.soak else 1, push=options.push)


if __name__ == "__main__":
    main()
