import socket
import sys

import av
import cv2
import numpy as np
import pytest
from piloting import BLUE, frames_in, is_colour, stop
from waiting import DEADLINE, until

from uw_restore_ros import Restorer
from uw_restore_ros.engine.water_file import read_water
from uw_restore_ros.media.dive import simulated_dive


def clip(path, colour, count=20):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 10, width=64, height=48)
        for bgr in np.full((count, 48, 64, 3), colour, np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(bgr, "bgr24")))
        container.mux(stream.encode())
    return path


def test_a_file_is_played_in_real_time_to_its_end(boat):
    file = clip(boat.folder / "12:30 dive.mp4", BLUE)
    assert boat.start(file, "--record", "out.mkv", "--strength", 0).wait(DEADLINE) == 0
    times, frames = zip(*frames_in(boat.folder / "out.mkv"), strict=True)
    assert times[-1] > 1.2 and is_colour(frames[0], BLUE)


def test_a_saved_water_corrects_other_footage(boat):
    blue = cv2.resize(next(simulated_dive())[1], (320, 180))
    green = blue[..., [1, 0, 2]].copy()
    cv2.imwrite(str(boat.folder / "blue.png"), blue)
    cv2.imwrite(str(boat.folder / "green.png"), green)
    for arguments in ("blue.png --save-water w.yaml", "green.png --water w.yaml --record out.mkv"):
        assert boat.start(*arguments.split(), model="hybrur-rt").wait(DEADLINE) == 0
    restorer, (_, recorded) = Restorer(backend="cpu"), frames_in(boat.folder / "out.mkv")[0]
    own = restorer.restore(green).image
    restorer.water = read_water(boat.folder / "w.yaml", restorer.model)
    assert (
        cv2.absdiff(recorded, restorer.restore(green).image).mean()
        < 0.6 * cv2.absdiff(recorded, own).mean()
    )


def test_the_shipped_model_takes_clarity_and_a_mask_in_a_loop(boat):
    cv2.imwrite(str(boat.folder / "mask.png"), np.tri(48, 64, dtype=np.uint8) * 255)
    arguments = clip(boat.folder / "a.mp4", BLUE, 3), "--loop", "--record", "out.ts"
    live = boat.live(*arguments, "--clarity", 1, "--mask", "mask.png", model="hybrur-rt")
    until(lambda: (boat.folder / "out.ts").stat().st_size > 40 * 188)
    assert stop(live) == 0 and len(frames_in(boat.folder / "out.ts")) > 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dive.mp4"], "dive.mp4 does not exist"),
        (["crew:SECRET@camera/video"], "udp://0.0.0.0:PORT"),
        (["plain.onnx"], "Cannot read plain.onnx"),
        (["--to", "5600"], "udp://HOST:PORT"),
        (["--to", "udp://0.0.0.0:5600"], "127.0.0.1 for this computer"),
        (["udp://127.0.0.1:5600", "--to", "udp://localhost:5600"], "come back as the camera's"),
        (["--record", "dive.avi"], "must end in"),
        (["--record", "nowhere/dive.mkv"], "no such folder"),
        (["--web", "page"], "PORT or HOST:PORT"),
        (["--water", "plain.onnx"], "--save-water"),
        (["--save-water", "plain.onnx"], "exists"),
    ],
)
def test_a_mistake_is_named(boat, arguments, cause):
    live = boat.start(*arguments)
    assert live.wait(DEADLINE) == 1
    assert cause in live.log() and "Traceback" not in live.log() and "SECRET" not in live.log()


def test_a_port_in_use_is_named(boat):
    with socket.create_server(("127.0.0.1", 0)) as other:
        live = boat.start("--web", other.getsockname()[1], "--record", "dive.mkv")
        assert live.wait(DEADLINE) == 1 and "already in use" in live.log()
    assert not list(boat.folder.glob("*.mkv"))


def test_it_runs_without_what_windows_or_macos_lack(boat):
    code = """if True:
        import asyncio, os, psutil, signal, subprocess, sys
        sys.modules.update(resource=None, fcntl=None, termios=None)
        del os.sched_getaffinity, os.statvfs, psutil.Process.cpu_affinity
        del signal.SIGHUP, signal.SIGKILL, signal.pthread_sigmask
        from uw_restore_ros.tools.cli import main
        main()"""
    arguments = "live", clip(boat.folder / "a.mp4", BLUE, 3), "--record", "out.mkv", "--web", 0
    assert boat.run(sys.executable, "-c", code, *arguments).wait(DEADLINE) == 0
    assert frames_in(boat.folder / "out.mkv")
