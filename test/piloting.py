"""`uw-restore live` in its own process, and the real programs that a pilot has round it."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import av
import numpy as np
import plain_model
import pytest
import senders
from waiting import DEADLINE, until

TOKEN = "a-token-for-the-tests"
LIVE = (sys.executable, "-c", "from uw_restore_ros.tools.cli import main; main()", "live")
BLUE, GREEN = (200, 110, 40), (60, 170, 50)  # BGR
_X264 = "x264enc tune=zerolatency speed-preset=ultrafast key-int-max=10"
_X265 = "x265enc tune=zerolatency speed-preset=ultrafast key-int-max=10"
# GStreamer's elements from raw video to packets. BlueOS gives every codec the payload type 96.
PACKERS = {
    "h264": f"{_X264} ! rtph264pay pt=96 config-interval=-1",
    "h265": f"{_X265} ! rtph265pay pt=96 config-interval=-1",
    "mjpeg": "jpegenc ! rtpjpegpay pt=96",
    "mjpeg as type 26": "videoconvert ! video/x-raw,format=Y42B ! jpegenc ! rtpjpegpay",
    "ts": f"{_X264} ! mpegtsmux alignment=7",
    "ts of h265": f"{_X265} ! h265parse ! mpegtsmux alignment=7",
    "ts of mpeg2": "mpeg2enc format=3 ! mpegvideoparse ! mpegtsmux alignment=7",
    "ts in rtp": f"{_X264} ! mpegtsmux ! rtpmp2tpay",
    "vp8": "vp8enc deadline=1 ! rtpvp8pay pt=96",
    "vp9": "vp9enc deadline=1 lag-in-frames=0 ! rtpvp9pay pt=96",
    "mpeg4": "avenc_mpeg4 ! rtpmp4vpay pt=96",
    "raw": "rtpvrawpay pt=96",
    "bare h264": f"{_X264} ! video/x-h264,stream-format=byte-stream",
}


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the path")


def is_colour(bgr, colour, tolerance=12):
    return np.abs(np.median(bgr.reshape(-1, 3), axis=0) - colour).max() < tolerance


def is_marked(bgr):
    """Whether a red band lies across it."""
    return is_colour(bgr[len(bgr) // 2, : bgr.shape[1] // 8], (32, 32, 208), 40)


def frames_in(path):
    """Return (seconds, BGR) of each frame that can be decoded."""
    with av.open(str(path)) as video:
        return [(each.time, each.to_ndarray(format="bgr24")) for each in video.decode(video=0)]


def free_tcp_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Boat:
    def __init__(self, folder, cleanup):
        self.folder, self._cleanup, self._count = folder, cleanup, 0
        self.port = senders.free_port()
        self.source = f"udp://127.0.0.1:{self.port}"

    def run(self, *command, stdout=None, **variables):
        """`.log()` gives what it has printed."""
        self._count += 1
        log = self.folder / f"{self._count}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=stdout or file,
                stderr=file,
                cwd=self.folder,
                env=os.environ | {"XDG_DATA_HOME": str(self.folder)} | variables,
            )
        process.log = log.read_text
        self._cleanup.callback(_end, process)
        return process

    def start(self, *arguments, prefix=(), model=None, token=TOKEN):
        """Start `live` with the model whose result is known, without waiting for it."""
        web = () if {"--web", "--no-web"} & set(arguments) else ("--web", 0)
        usual = ("--model", model or plain_model.write(self.folder), "--backend", "cpu", *web)
        return self.run(*prefix, *LIVE, *usual, *arguments, UW_RESTORE_WEB_TOKEN=token)

    def live(self, *arguments, **options):
        """Start it and wait until it runs. `.url` is its page."""
        process = self.start(*arguments, **options)
        until(lambda: "Ctrl-C stops" in process.log() or process.poll() is not None)
        assert "Ctrl-C stops" in process.log(), process.log()
        process.url = next(iter(re.findall(r"Page: (\S+)", process.log())), None)
        return process

    def camera(self, kind="h264", colour=BLUE, size=(320, 240), pattern="solid-color"):
        """Have GStreamer send to `source`."""
        argb = int.from_bytes(bytes([*colour, 255]), "little")
        pipeline = (
            f"videotestsrc is-live=true pattern={pattern} foreground-color={argb} ! video/x-raw,"
            f"format=I420,width={size[0]},height={size[1]},framerate=30/1,"
            f"colorimetry={'1:4:7:1' if 'jpeg' in kind else 'bt601'} ! "
            f"{PACKERS[kind]} ! udpsink host=127.0.0.1 port={self.port} sync=false"
        )
        return self.run(program("gst-launch-1.0"), "-q", *pipeline.split())

    def player(self, port=None, url=None):
        """Play RTP as QGroundControl does, or RTSP. Return the list that frames are put in."""
        caps = "application/x-rtp,media=video,clock-rate=90000,encoding-name=H264,payload=96"
        source = f"rtspsrc location={url} protocols=tcp latency=0"
        pipeline = (
            f"{source if url else f'udpsrc address=127.0.0.1 port={port} caps={caps}'} ! "
            "rtph264depay ! h264parse ! avdec_h264 ! videoconvert ! videoscale add-borders=false ! "
            "video/x-raw,format=BGR,width=160,height=120 ! fdsink sync=false"
        )
        process = self.run(program("gst-launch-1.0"), "-q", *pipeline.split(), stdout=-1)
        frames = []

        def read():
            while len(data := process.stdout.read(160 * 120 * 3)) == 160 * 120 * 3:
                frames.append(np.frombuffer(data, np.uint8).reshape(120, 160, 3))

        threading.Thread(target=read, daemon=True).start()
        return frames

    def mediamtx(self, port):
        """Serve RTSP alone, to which only `pilot` may publish."""
        off = ("rtmp", "hls", "webrtc", "srt")
        (config := self.folder / "mediamtx.yml").write_text(
            f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\npaths: {{all_others: }}\n"
            + "".join(f"{each}: false\n" for each in off)
            + "authInternalUsers:\n- {user: any, permissions: [{action: read}]}\n"
            "- {user: pilot, pass: hunter2, permissions: [{action: publish}]}\n"
        )
        server = self.run(program("mediamtx"), config)
        until(lambda: "[RTSP]" in server.log() or server.poll() is not None)
        assert server.poll() is None, server.log()
        return server


@contextmanager
def open_boat(folder):
    with ExitStack() as cleanup:
        yield Boat(folder, cleanup)


def stop(process):
    """Return its status after a Ctrl-C."""
    process.send_signal(signal.SIGINT)
    return process.wait(DEADLINE)


def _end(process):
    process.kill()
    process.wait()
    print(process.log()[-3000:])  # pytest shows it if the test failed
