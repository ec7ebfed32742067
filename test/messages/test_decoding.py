import contextlib
import zlib
from types import SimpleNamespace

import cameras
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.decoding import ENCODINGS, Decoder, decode

SCENE = cameras.scene()
JPEG, PNG = cameras.compress(SCENE, "jpeg"), cameras.compress(SCENE, "png")


def compressed(data, label=""):
    return SimpleNamespace(format=label, data=data)


def error(pixels, expected=SCENE):
    levels = pixels / 257 if pixels.dtype == np.uint16 else pixels.astype(float)
    assert levels.shape == expected.shape
    return np.abs(levels - expected).max()


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", cameras.RAW_ENCODINGS)
def test_every_encoding_gives_the_same_picture(encoding, padding):
    pixels = decode(cameras.raw(SCENE, encoding, padding=padding))
    assert error(pixels) <= (0 if encoding[:3] in ("rgb", "bgr") else 4)
    assert pixels.dtype == (np.uint16 if encoding.endswith("16") else np.uint8)


@pytest.mark.parametrize("encoding", ["mono8", "mono16"])
def test_mono_stays_grey(encoding):
    assert error(decode(cameras.raw(SCENE, encoding)), SCENE[..., 1]) == 0


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("bits", [10, 12])
@pytest.mark.parametrize("encoding", ["rgb16", "bayer_grbg16"])
def test_significant_bits_reach_full_scale(encoding, bits, big_endian):
    message = cameras.raw(SCENE, encoding, bits=bits, big_endian=big_endian)
    decoder = Decoder()
    assert error(decoder.decode(message)) <= 2.2
    assert f"low {bits} of 16" in decoder.depth.note
    assert np.array_equal(decode(message, bits=bits), decode(message))
    assert decode(message, bits=16).max() < 2**bits


def test_low_bits_beside_a_full_alpha_and_in_a_png():
    bgra = np.dstack([SCENE.astype(np.uint16) * 16, np.full(SCENE.shape[:2], 65535, np.uint16)])
    assert error(decode(changed("bgra16", data=bgra.tobytes()))) < 1
    assert error(decode(compressed(cv2.imencode(".png", bgra)[1]))) < 1


@pytest.mark.parametrize("encoding", ["yuv422", "yuyv", "rgb8", "mono8", "nv12", "mjpeg"])
@pytest.mark.parametrize("data", [JPEG, JPEG[:2] + JPEG[20:], PNG], ids=["jfif", "bare", "png"])
@pytest.mark.parametrize("size", [0, 2 * 48 * 64])
def test_a_compressed_picture_inside_an_image_is_decoded(encoding, data, size):
    assert error(decode(changed("yuyv", encoding=encoding, data=data.ljust(size, b"\0")))) <= 4


def test_pixels_that_begin_as_a_jpeg_does_are_pixels():
    scene = SCENE.copy()
    scene[0, :2] = (0xFF, 0xD8, 0xFF), (0xE0, 0, 16)
    assert error(decode(cameras.raw(scene, "bgr8")), scene) == 0


@pytest.mark.parametrize("encoding", cameras.RAW_ENCODINGS)
@pytest.mark.parametrize("padding", [2, 4, 64])
def test_rows_that_are_longer_than_step_are_refused(encoding, padding):
    message = cameras.raw(SCENE, encoding, padding=padding)
    message.step -= padding
    with pytest.raises(RestoreError, match=f"has {len(message.data)} bytes"):
        decode(message)


@pytest.mark.parametrize("tail", [bytes(100), b"\7" * 192 * 5], ids=["zeros", "rows"])
def test_a_buffer_that_was_rounded_up(tail):
    message = changed(height=46, data=SCENE[:46].tobytes() + tail)
    assert error(decode(message), SCENE[:46]) == 0


@pytest.mark.parametrize(
    ("label", "lost"),
    [
        *((f"{each}; jpeg compressed mono8", True) for each in ("yuv422_yuy2", "uyvy", "nv21")),
        ("bayer_rggb8; jpeg compressed mono8", True),
        ("rgb8; jpeg compressed bgr8", True),
        ("bayer_rggb8; jpeg compressed ", False),
        ("mono8; jpeg compressed mono8", False),
        ("jpeg", False),
    ],
)
def test_colour_lost_upstream_is_told_from_a_grey_camera(label, lost):
    decoder = Decoder()
    decoder.decode(compressed(cameras.compress(SCENE[..., 1], "jpeg"), label))
    assert ("compressed to grey" in decoder.lost_colour) == lost
    decoder.decode(compressed(JPEG, label))
    assert not decoder.lost_colour


def test_samples_above_the_stated_bits_saturate():
    assert decode(cameras.raw(SCENE, "bgr16"), bits=10).min() == 65535


def test_bgr8_is_not_copied():
    message = cameras.raw(SCENE, "bgr8", padding=3)
    assert np.shares_memory(decode(message), np.frombuffer(message.data, np.uint8))


@pytest.mark.parametrize("encoding", ["nv12", "nv24"])
def test_a_step_that_counts_the_chroma(encoding):
    message = cameras.raw(SCENE, encoding)
    message.step = len(message.data) // message.height
    assert error(decode(message)) <= 4


@pytest.mark.parametrize("data", [JPEG, JPEG + bytes(100), PNG], ids=["jpeg", "padded", "png"])
@pytest.mark.parametrize(
    "label",
    ["", "jpeg", "JPG", "png", "image/jpeg", "rgb8; jpeg compressed bgr8", "bgr8; png compressed "],
)
def test_every_format_spelling(data, label):
    assert error(decode(compressed(data, label))) <= 4


def test_compressed_in_rgb_order():
    data = cameras.compress(SCENE[..., ::-1], "png")
    assert error(decode(compressed(data, "rgb8; png compressed rgb8"))) == 0


def test_png_keeps_16_bits_and_drops_alpha():
    bgra = cv2.cvtColor(SCENE, cv2.COLOR_BGR2BGRA).astype(np.uint16) * 256 + 1
    pixels = decode(compressed(cv2.imencode(".png", bgra)[1], "rgba16; png compressed bgra16"))
    assert np.array_equal(pixels, bgra[..., :3])


@pytest.mark.parametrize("order", cameras.MOSAICS)
def test_compressed_mosaic(order):
    data = cameras.compress(cameras.mosaic(SCENE, order), "png")
    assert error(decode(compressed(data, f"bayer_{order}8; png compressed "))) <= 3
    assert decode(compressed(data, f"bayer_{order}8; png compressed mono8")).ndim == 2


def changed(encoding="bgr8", /, **fields):
    return SimpleNamespace(**cameras.raw_fields(SCENE, encoding) | fields)


def png_claiming(side):
    chunk = b"IHDR" + 2 * side.to_bytes(4, "big") + PNG[24:29]
    return PNG[:12] + chunk + zlib.crc32(chunk).to_bytes(4, "big") + PNG[33:]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (changed(data=b""), "empty"),
        (changed(height=0), "64x0"),
        (changed(height=49), "192 bytes short"),
        (changed("nv24", height=200), "short"),
        (changed(data=SCENE.tobytes() + b"stray"), "has 9221 bytes"),
        (changed("bgra8", encoding="bgr8", step=192), "has 12288 bytes"),
        (changed("yuyv", data=JPEG[:-40].ljust(6144, b"\0")), "JPEG frame is cut short"),
        (changed("yuyv", data=JPEG[:30].ljust(6144, b"\0")), "damaged"),
        (changed("yuyv", data=b"\0\0\0\1\x67".ljust(6144, b"\0")), "H.264"),
        (changed(step=100), "step is 100"),
        (changed(width=9000, height=9000), "64 megapixels"),
        (changed(encoding="32FC1"), "Unknown encoding '32FC1'"),
        (changed("yuyv", width=63), "even width"),
        (changed("nv12", height=47), "even sides"),
        (cameras.raw(SCENE[:2], "bayer_rggb8"), "3x3"),
        (compressed(JPEG[:-40]), "cut short"),
        (compressed(JPEG[:30]), "damaged"),
        (compressed(PNG[: len(PNG) // 2]), "damaged"),
        (compressed(bytes(12) + PNG, "16UC1; compressedDepth png"), "is not JPEG, PNG, TIFF"),
        (compressed(cameras.jpeg_claiming(60000, 60000)), "64 megapixels"),
        (compressed(cameras.jpeg_claiming(9000, 9000)), "9000x9000"),
        (compressed(png_claiming(9000)), "9000x9000"),
    ],
)
def test_bad_frames_are_refused_with_the_cause(message, cause):
    with pytest.raises(RestoreError, match=cause):
        decode(message)


@given(
    layout=st.sampled_from(["rgb", "bgr", "rgba", "bgra"]),
    depth=st.sampled_from([8, 16]),
    shape=st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(3)),
    padding=st.integers(0, 9),
    big_endian=st.booleans(),
    seed=st.integers(0, 99),
)
def test_any_layout_round_trips(layout, depth, shape, padding, big_endian, seed):
    bgr = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    message = cameras.raw(bgr, f"{layout}{depth}", padding=padding, big_endian=big_endian)
    assert error(decode(message), bgr) == 0


SIZES = st.integers(0, 12) | st.integers(0, 2**32 - 1)


@settings(max_examples=400)
@given(st.sampled_from(sorted(ENCODINGS)), SIZES, SIZES, SIZES, st.integers(0, 900), st.booleans())
def test_any_header_gives_its_size_or_a_clear_error(encoding, height, width, step, size, big):
    message = changed(
        encoding=encoding, height=height, width=width, step=step, is_bigendian=big, data=bytes(size)
    )
    with contextlib.suppress(RestoreError):
        assert decode(message).shape in ((height, width), (height, width, 3))


@settings(max_examples=300)
@given(st.sampled_from([JPEG, PNG]), st.dictionaries(st.integers(0, 700), st.integers(0, 255)))
def test_any_damage_gives_a_picture_or_a_clear_error(data, damage):
    data = bytearray(data)
    for at, value in damage.items():
        data[at % len(data)] = value
    with contextlib.suppress(RestoreError):
        assert decode(compressed(data)).shape[2:] in ((), (3,))
