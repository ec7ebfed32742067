"""Which maps a bag gets, in which form, and how large it becomes."""

import struct

import cameras
import cv2
import numpy as np
import pytest
from applying import apply, contents
from recordings import (
    ROS2,
    START,
    camera_info,
    dive,
    image,
    jpeg,
    make_bag,
    make_mcap,
    messages,
    picture,
    read_bag,
    textured,
)

from uw_restore_ros import Restorer

FRAMES = {
    "jpeg 30": lambda index, bgr: jpeg(ROS2, index, bgr, 30),
    "jpeg 80": lambda index, bgr: jpeg(ROS2, index, bgr, 80),
    "bgr8": lambda index, bgr: image(ROS2, index, bgr),
    "bayer": lambda index, bgr: image(ROS2, index, cameras.mosaic(bgr, "rggb"), "bayer_rggb8"),
}


def size(folder):
    return sum(map(len, contents(folder).values()))


def added(source, output):
    return {name.removeprefix("/cam/") for name in read_bag(output)[0].keys() - read_bag(source)[0]}


@pytest.mark.parametrize(
    ("kind", "count", "storage"),
    [
        ("jpeg 30", 80, "MCAP"),
        ("jpeg 80", 40, "SQLITE3"),
        ("bgr8", 8, "SQLITE3"),
        ("bayer", 8, "MCAP"),
    ],
)
def test_a_bag_at_most_triples_and_says_what_that_cost(tmp_path, kind, count, storage):
    def recorded():
        for index in range(count):
            yield "/cam/image", START + index, FRAMES[kind](index, textured(240, 320, index))
            yield "/cam/camera_info", START + index, camera_info(ROS2, index, 240, 320)

    source = make_bag(tmp_path / "in", recorded(), storage)
    told = apply(source, tmp_path / "out", "--clarity=1")
    assert size(tmp_path / "out") <= 3 * size(source)
    assert "To stay within three times" in told
    stored = "/cam/restored/image" + "/compressed" * (kind != "bgr8")
    assert len(messages(tmp_path / "out", stored)) == count


def test_a_compressed_mcap_of_raw_frames_counts_as_it_is_on_the_disk(tmp_path):
    frames = (textured(360, 480, index) // 24 for index in range(10))
    dark = (("/cam/image", START + n, image(ROS2, n, bgr)) for n, bgr in enumerate(frames))
    source = make_mcap(tmp_path / "in.mcap", dark, "ZSTD")
    apply(source, tmp_path / "out", "--strength=0")
    assert size(tmp_path / "out") <= 3 * source.stat().st_size
    assert len(messages(tmp_path / "out", "/cam/restored/image")) == 10


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("none", set()),
        ("haze", {"water/haze"}),
        (" Open-Water, /water/haze,", {"depth/open_water", "depth/camera_info", "water/haze"}),
        ("depth preview", {"depth/relative", "depth/preview", "depth/camera_info"}),
    ],
)
def test_maps_are_chosen_by_name(tmp_path, text, expected):
    apply(source := make_bag(tmp_path / "in", dive()), tmp_path / "out", "--maps", text)
    assert added(source, tmp_path / "out") == expected | {"restored/image", "restored/camera_info"}
    assert {topic.msgcount for topic in read_bag(tmp_path / "out")[0].values()} == {6}


@pytest.mark.parametrize("text", ["", "dept", "all,none", "depth,none"])
def test_an_unknown_map_is_refused_with_the_choices(tmp_path, text):
    told = apply(make_bag(tmp_path / "in", dive()), tmp_path / "out", "--maps", text, status=1)
    assert "backscatter, preview, depth, open_water, haze" in told
    assert not (tmp_path / "out").exists()


def test_a_compressed_cameras_maps_are_compressed_as_image_transport_reads_them(tmp_path):
    frame = jpeg(ROS2, 0, picture())
    source = make_mcap(tmp_path / "in.mcap", [("/cam/image_raw/compressed", START, frame)])
    apply(source, output := tmp_path / "out", "--maps=all")
    result = Restorer(backend="cpu", threads=1).restore(cv2.imdecode(frame.data, 1), 1000.0)

    def only(topic):
        [(_, message)] = messages(output, f"/cam/{topic}")
        return message

    depth = only("depth/relative/compressedDepth")
    assert depth.format == "32FC1; compressedDepth png"
    _, a, b = struct.unpack_from("<iff", depth.data)
    assert np.allclose(a / (cv2.imdecode(depth.data[12:], -1) - b), result.depth, rtol=2e-3)
    open_water = cv2.imdecode(only("depth/open_water/compressed").data, -1)
    assert np.array_equal(open_water, 255 * result.open_water)
    light = cv2.imdecode(only("backscatter/image/compressed").data, 1)
    assert np.abs(light - result.backscatter.astype(int)).mean() < 3
    assert only("depth/preview/compressed").format == "bgr8; jpeg compressed bgr8"
    assert only("water/haze").data == pytest.approx(result.haze, abs=1e-3)

    apply(source, tmp_path / "raw", "--transport=raw")
    raw = {"restored/image", "depth/relative", "depth/preview", "backscatter/image"}
    assert {f"/cam/{name}" for name in raw} < read_bag(tmp_path / "raw")[0].keys()
