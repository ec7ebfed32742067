import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import dive

from uw_restore_ros import RestoreError, Restorer


@pytest.fixture(scope="module")
def shared_restorer():
    return Restorer(backend="cpu")


@pytest.fixture
def restorer(shared_restorer):
    shared_restorer.reset()
    shared_restorer.strength = shared_restorer.smoothing = 1
    return shared_restorer


def distance(first, second):
    return np.abs(first.astype(float) - second).mean()


def test_a_result_has_the_documented_parts(restorer):
    frame = dive(360, 640)
    result = restorer.restore(frame)
    assert (result.image.shape, result.image.dtype) == (frame.shape, np.uint8)
    assert (result.depth.shape, result.depth.dtype) == ((144, 256), np.float32)
    assert (result.backscatter.shape, result.backscatter.dtype) == ((144, 256, 3), np.uint8)
    assert (result.open_water.shape, result.open_water.dtype) == ((144, 256), bool)
    assert result.obstructed.shape == result.no_surface.shape == (144, 256)
    assert result.depth.min() > 0
    assert 0 < result.haze < 1
    assert (result.amount, result.faded) == (1, None)
    assert distance(result.image, frame) > 10


def test_a_result_outlives_later_calls_and_the_input_is_untouched(restorer):
    frame = dive()
    first, expected = restorer.restore(frame, 0.0), restorer.restore(frame)
    restorer.restore(frame[::-1] // 2, 0.1)
    assert np.array_equal(frame, dive())
    for part in ("image", "depth", "backscatter"):
        assert np.array_equal(getattr(first, part), getattr(expected, part))


def test_stills_and_a_stream_do_not_affect_each_other(restorer):
    frames = [dive(), dive() + 1]
    still = restorer.restore(frames[1]).image
    stream = [restorer.restore(frame, i / 30).image for i, frame in enumerate(frames)][-1]
    restorer.reset()
    restorer.restore(frames[0], 0.0)
    assert np.array_equal(restorer.restore(frames[1]).image, still)
    assert np.array_equal(restorer.restore(frames[1], 1 / 30).image, stream)
    assert not np.array_equal(stream, still)


@given(
    st.integers(1, 70), st.integers(1, 70), st.sampled_from([np.uint8, np.uint16]), st.booleans()
)
def test_strength_zero_gives_any_image_back(shared_restorer, height, width, kind, grey):
    shape = (height, width) if grey else (height, width, 3)
    frame = np.random.default_rng(0).integers(np.iinfo(kind).max, size=shape, dtype=kind)
    shared_restorer.strength = 0
    result = shared_restorer.restore(frame)
    assert np.array_equal(result.image, frame)
    assert result.amount == 0


def test_backscatter_and_haze_are_the_waters_whatever_the_strength(restorer):
    full = restorer.restore(dive())
    restorer.strength = 0
    none = restorer.restore(dive())
    assert full.backscatter.mean() > 20
    assert np.array_equal(none.backscatter, full.backscatter)
    assert none.haze == full.haze


def test_half_strength_is_half_way(restorer):
    full = restorer.restore(dive()).image
    restorer.strength = 0.5
    assert np.abs(restorer.restore(dive()).image - (full / 2 + dive() / 2)).max() <= 1


def test_sixteen_bits_give_the_same_picture_with_finer_steps(restorer):
    deep = restorer.restore(dive().astype(np.uint16) * 257).image
    assert np.abs(deep / 257 - restorer.restore(dive()).image).max() < 0.6
    assert len(np.unique(deep)) > 1000


def test_padded_and_read_only_frames_match_plain_ones(restorer):
    padded = np.pad(dive(), ((0, 0), (0, 5), (0, 0)))[:, :-5]
    frozen = np.frombuffer(dive().tobytes(), np.uint8).reshape(padded.shape)
    for frame in (padded, frozen):
        assert np.array_equal(restorer.restore(frame).image, restorer.restore(dive()).image)


def test_out_receives_the_image_even_in_place(restorer):
    frame = dive()
    assert restorer.restore(frame, out=frame).image is frame
    assert np.array_equal(frame, restorer.restore(dive()).image)
    with pytest.raises(RestoreError, match="out must be"):
        restorer.restore(frame, out=frame[1:])


def test_without_rendering_only_the_maps_are_made(restorer):
    result = restorer.restore(dive(), render=False)
    assert result.image.size == 0
    assert np.array_equal(result.depth, restorer.restore(dive()).depth)


@given(st.lists(st.floats(), min_size=2, max_size=5))
def test_no_stamps_upset_a_still_scene(shared_restorer, stamps):
    shared_restorer.reset()
    shared_restorer.strength = 1
    still = shared_restorer.restore(dive()).image
    for stamp in stamps:
        assert distance(shared_restorer.restore(dive(), stamp).image, still) < 0.1


@pytest.mark.parametrize("stamps", [[0.0] * 20, np.arange(20) / 30, -np.arange(20) / 30])
def test_the_water_follows_a_change_whatever_the_stamps(restorer, stamps):
    restorer.restore(dive() // 2, stamps[0])
    last = [restorer.restore(dive(), stamp).image for stamp in stamps[1:]][-1]
    assert distance(last, restorer.restore(dive()).image) < 2


def test_no_smoothing_makes_each_frame_a_still(restorer):
    restorer.smoothing = 0
    restorer.restore(dive() + 2, 0.0)
    assert np.array_equal(restorer.restore(dive(), 0.03).image, restorer.restore(dive()).image)


def test_a_survey_makes_its_images_match(restorer):
    left, right = dive(120, 240)[:, :170], dive(120, 240)[:, 70:].copy()
    right[:, 100:] = 230

    def mismatch(water):
        first, second = (restorer.restore(view, water=water).image for view in (left, right))
        return distance(first[:, 70:140], second[:, :70])

    assert mismatch(restorer.survey([left, right])) < mismatch(None)
    alone = restorer.restore(left, water=restorer.survey([left])).image
    assert np.array_equal(alone, restorer.restore(left).image)


def test_restorers_run_side_by_side_and_threads_change_nothing():
    frame = dive(601, 803)
    restorers = [Restorer(backend="cpu", threads=threads) for threads in (1, 3)]
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda each: [each.restore(frame).image for _ in range(5)], restorers)
        first, *others = (image for images in runs for image in images)
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (None, "NumPy array"),
        (np.zeros((4, 4, 3)), "uint8 or uint16"),
        (np.zeros((4, 4, 4), np.uint8), "BGR"),
        (np.zeros((0, 4, 3), np.uint8), "BGR"),
        (np.zeros(4, np.uint8), "BGR"),
        (np.broadcast_to(np.uint8(0), (13000, 13000, 3)), "160 megapixels"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(restorer, frame, cause):
    with pytest.raises(RestoreError, match=cause):
        restorer.restore(frame)


@pytest.mark.parametrize(
    "option",
    [
        {"strength": 1.5},
        {"strength": np.nan},
        {"smoothing": -1},
        {"threads": -1},
        {"clarity": -0.1},
        {"clarity": np.nan},
        {"mask": "mask.png"},
        {"mask": np.ones(9)},
        {"mask": np.zeros((9, 9))},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(RestoreError, match=next(iter(option))):
        Restorer(**option)


def test_the_runtime_needs_neither_torch_nor_ros():
    script = (
        "import sys, numpy, uw_restore_ros\n"
        "uw_restore_ros.Restorer(backend='cpu').restore(numpy.zeros((8, 8, 3), 'uint8'))\n"
        "print(sorted({'torch', 'rclpy'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
