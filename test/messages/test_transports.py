"""image_transport's lossless formats, laid out as its publishers do it."""

import gzip
import tracemalloc
from types import SimpleNamespace

import cameras
import cv2
import numpy as np
import pytest
import zstandard

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.decoding import decode
from uw_restore_ros.messages.topics import info_topic

SCENE = cameras.scene()


def frame(data, label):
    return SimpleNamespace(format=label, data=bytes(data))


def tiff(samples, encoding):
    return frame(cv2.imencode(".tiff", samples)[1], f"{encoding}; tiff compressed ")


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
@pytest.mark.parametrize("encoding", cameras.RAW_ENCODINGS)
def test_zstd_gives_what_the_raw_frame_gives(encoding, pack):
    options = {"padding": 6, "big_endian": True}
    packed = cameras.zstd(cameras.raw_fields(SCENE, encoding, **options), pack)
    expected = decode(cameras.raw(SCENE, encoding, **options))
    assert np.array_equal(decode(frame(packed, "zstd")), expected)


@pytest.mark.parametrize(
    ("encoding", "samples"),
    [
        ("bgr8", SCENE),
        ("rgb8", SCENE[..., ::-1]),
        ("rgba8", cv2.cvtColor(SCENE, cv2.COLOR_BGR2RGBA)),
        ("rgb16", SCENE[..., ::-1] * np.uint16(257)),
        ("bayer_gbrg8", cameras.mosaic(SCENE, "gbrg")),
    ],
)
def test_a_tiff_holds_the_cameras_own_layout(encoding, samples):
    assert np.array_equal(decode(tiff(samples, encoding)), decode(cameras.raw(SCENE, encoding)))


def test_bad_frames_are_refused_with_the_cause():
    fields = cameras.raw_fields(SCENE, "bgr8")
    whole = cameras.zstd(fields)
    for message, cause in [
        (frame(whole[:9], "zstd"), "cut short"),
        (frame(whole[:-200], "zstd"), "bytes short"),
        (frame(whole[:21] + b"junk" * 9, "zstd"), "damaged"),
        (frame(cameras.zstd(fields | {"height": 1 << 30}), "zstd"), "megapixels"),
        (tiff(np.ones((4, 4), np.float32), "32FC1"), "float32"),
        (frame(tiff(SCENE, "bgr8").data[:500], "tiff"), "damaged"),
    ]:
        with pytest.raises(RestoreError, match=cause):
            decode(message)


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_no_more_is_unpacked_than_the_frame_can_need(pack):
    packed = cameras.zstd(cameras.raw_fields(SCENE, "bgr8") | {"data": b"\1" * (20 << 20)}, pack)
    tracemalloc.start()
    with pytest.raises(RestoreError, match="where its height, step and encoding make"):
        decode(frame(packed, "zstd"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 << 20


@pytest.mark.parametrize("ending", ["", "/compressed", "/zstd", "/ffmpeg", "/foxglove"])
def test_every_transport_shares_the_raw_topics_camera_info(ending):
    assert info_topic(f"/cam/image_raw{ending}") == "/cam/camera_info"
