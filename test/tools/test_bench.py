"""`uw-restore bench` through the real node. Counts are checked, and never speeds."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import plain_model
import psutil
import pytest
import recordings
from benching import bench, command, run

from uw_restore_ros.tools.bench.machine import Usage

FATES = ("lost_in", "skipped", "rejected", "lost_out", "delivered")


@pytest.fixture
def model(tmp_path):
    return f"--model={plain_model.write(tmp_path)}"


@pytest.fixture
def video(tmp_path):
    return recordings.make_video(tmp_path / "dive.mp4")


def test_every_frame_of_a_bag_is_accounted_for(tmp_path, model):
    def dive():
        for index in range(12):
            message = recordings.image(recordings.ROS2, index, recordings.picture(shift=index))
            if index in (0, 4):  # the first is passed over, and the other is sent
                message.data = message.data[:100]
            yield "/cam/image_raw", recordings.START + index * 2 * 10**8, message

    bag = recordings.make_bag(tmp_path / "[bold]dive $_$", dive(), "MCAP")
    text, report = bench(tmp_path, bag, model, "--relay")
    node, relay = report["node"]
    assert node["sent"] == relay["sent"] == sum(node[fate] for fate in FATES) == 11
    assert node["rejected"] <= 1 and 0 < node["delivered"] <= 10
    assert node["sent_hz"] < 5.5
    assert node["topics"] == ["restored/image", "depth/relative", "backscatter/image"]
    assert (node["backend"], node["size"], node["encoding"]) == ("cpu", "64x48", "bgr8")
    assert 0 < node["p50_ms"] <= node["p95_ms"] <= node["p99_ms"] <= node["worst_ms"]
    assert node["jitter_ms"] < node["worst_ms"] and node["start_s"] > 0
    assert {"decode", "shrink", "estimate", "render", "publish"} <= node["stage_ms"].keys()
    assert node["memory_mb"] > relay["memory_mb"] > relay["shared_mb"] > 0
    assert report["input"] == bag.name and report["machine"]["cores"] >= 1
    assert bag.name in text and "Latency p50" in text and "Stage render" in text


def test_a_bag_of_h264_goes_through_the_node_as_video(tmp_path, model):
    coded = recordings.packets([recordings.picture(shift=index) for index in range(12)])
    bag = recordings.make_bag(tmp_path / "dive", recordings.video_dive(coded[2:]))
    (node,) = bench(tmp_path, bag, model)[1]["node"]
    assert node["sent"] == sum(node[fate] for fate in FATES) == 7
    assert node["delivered"] and not node["rejected"]
    assert (node["size"], node["encoding"]) == ("64x48", "h264")


def test_h265_whose_key_frames_refer_back_still_warms_the_node_up(tmp_path, model):
    pictures = [recordings.picture(64, 96, index) for index in range(24)]
    coded = recordings.packets(pictures, "libx265", key_interval=8, b_frames=2, open_gop=1)
    bag = recordings.make_bag(tmp_path / "dive", recordings.video_dive(coded[2:], label="h265"))
    (node,) = bench(tmp_path, bag, model, "--rate=30")[1]["node"]
    assert node["delivered"] and not node["rejected"]


def test_a_video_loops_at_a_chosen_rate_size_encoding_and_output(tmp_path, model, video):
    options = "--loop --rate=20 --seconds=1 --size=81x61 --encoding=jpeg --output=depth/preview"
    (node,) = bench(tmp_path, video, model, *options.split())[1]["node"]
    assert 0 < node["delivered"] <= node["sent"] <= 20 == node["asked_hz"]
    assert node["size"] == "81x61" and "jpeg" in node["encoding"]
    assert node["topics"] == ["depth/preview"]


def test_a_search_reports_a_rate_that_held_and_one_that_did_not(tmp_path, model):
    options = "--search --rate=200 --seconds=0.3 --size=960x540"
    text, report = bench(tmp_path, model, *options.split())
    (node,) = report["node"]
    assert node["highest_hz"] == node["asked_hz"] and node["delivered_percent"] > 95
    assert max(trial["asked_hz"] for trial in node["trials"]) > node["highest_hz"]
    assert "Highest rate" in text


def test_a_real_bag(tmp_path, model, test_data):
    bag = test_data / "bags" / "compressed.bag"
    (node,) = bench(tmp_path, bag, model, "--loop", "--rate=5", "--seconds=1")[1]["node"]
    assert node["delivered"] > 0 == node["rejected"]


def test_a_node_that_dies_is_reported_with_its_own_words(tmp_path, model, video):
    text = run(tmp_path, "bench", video, model, "--param=strength:=7.0", status=1)
    assert "The node stopped" in text and "strength must be from 0 to 1" in text


def test_a_terminated_benchmark_leaves_no_node(tmp_path, model, video):
    arguments = command("bench", video, model, "--loop", "--seconds=100")
    with psutil.Popen(arguments, cwd=tmp_path) as process:
        try:
            deadline = time.monotonic() + 100
            while not (nodes := [c for c in process.children() if c.num_threads() > 5]):
                assert time.monotonic() < deadline
                time.sleep(0.1)
        finally:
            process.terminate()
    assert not nodes[0].is_running() and not list(tmp_path.glob("bench/*"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--size=1080p", "WIDTHxHEIGHT"),
        ("--size=0x5", "WIDTHxHEIGHT"),
        ("--size=9000x9000", "64 megapixels"),
        ("--rate=inf", "finite"),
        ("--engine --relay", "time no node"),
        ("--output=restored", "There is no output restored"),
        ("--size=33x33 --encoding=yuv422_yuy2", "even width"),
        ("--report=dive.mp4/out", "Cannot write in dive.mp4"),
    ],
)
def test_bad_options_are_refused(tmp_path, model, video, options, cause):
    assert cause in run(tmp_path, "bench", video, model, *options.split(), status=1)


@pytest.mark.parametrize(
    ("victim", "options"),
    [
        ("in.png", "in.png --report=in"),
        ("in.png", "in.png --report=in.json"),
        ("in.png", "in.png --report=new/../in"),
        ("in.png", "link.mp4 --report=in"),
        ("in.png", "in.png --report=here/in"),
        ("in.json", "--model=in.json --report=in"),
        ("in.json", "--against=in.json --report=in"),
        ("in.json", "--param=calibration_file:=in.json --report=in"),
    ],
)
def test_a_report_never_replaces_an_input(tmp_path, victim, options):
    (tmp_path / victim).write_bytes(b"the only copy")
    (tmp_path / "link.mp4").symlink_to(victim)
    (tmp_path / "here").symlink_to(".")
    assert "overwrite its input" in run(tmp_path, "bench", *options.split(), status=1)
    assert (tmp_path / victim).read_bytes() == b"the only copy"


def test_a_folder_in_the_reports_place_is_found_before_the_run(tmp_path):
    (tmp_path / "out.png").mkdir()
    assert "out.png is a folder" in run(tmp_path, "bench", "--report=out", status=1)


def test_usage_is_that_of_the_other_process():
    work = "input(); block = b'1' * 200_000_000; sum(range(10**7)); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-c", work], **pipes) as process:
        with Usage(process.pid) as usage:
            process.stdin.write(b"\n")
            process.stdout.readline()
        total = sum(psutil.Process(process.pid).cpu_times()[:2])
        process.stdin.write(b"\n")
    assert 200 < usage.memory_mb < 260 and 0 < usage.cpu_seconds <= total


def test_the_stream_benchmark_times_frames_that_came_over_rtp(model, video):
    script = Path(__file__).parents[2] / "benchmarks" / "stream.py"
    arguments = [sys.executable, script, video, "--size", "160", "90", "--seconds=1", model]
    words = subprocess.run(arguments, stdout=subprocess.PIPE, text=True, check=True).stdout.split()
    assert words[0] == "Delivered" and int(words[1]) > 0 and words[3] == "30"


def test_the_soak_mixes_in_bad_frames_and_reports_each_round(tmp_path, model, video):
    soak = Path(__file__).parents[2] / "benchmarks" / "soak.py"
    arguments = [sys.executable, soak, video, "--minutes=0.1", "--backend=cpu", model]
    lines = subprocess.run(arguments, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    rounds = dict(zip(lines[0].split(), np.loadtxt(lines[1:5]).T, strict=True))
    assert rounds["delivered"].sum() > 0 and rounds["rejected"].sum() > 0
    assert lines[-1] in ("Passed.", "FAILED.")  # the verdict rests on timings
