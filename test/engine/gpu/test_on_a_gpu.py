"""The GPU back ends against the CPU's, where there is a GPU."""

import gc
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from gpus import GPUS
from pictures import dive, dive_range

from uw_restore_ros import Restorer
from uw_restore_ros.engine.model import shipped_models

pytestmark = pytest.mark.parametrize("backend", GPUS)


def assert_alike(ours, theirs):
    if theirs.image.size:
        level = np.iinfo(theirs.image.dtype).max / 255
        assert np.abs(ours.image.astype(int) - theirs.image).max() <= 2 * level
    if theirs.depth is not None:
        assert np.percentile(np.abs(ours.depth / theirs.depth - 1), 99) < 0.02
        assert np.abs(ours.backscatter.astype(int) - theirs.backscatter).max() <= 2


def pan(count, step):
    wide = dive(1080, 1920 + count * step)
    return [wide[:, index * step :][:, :1920] for index in range(count)]


@pytest.mark.parametrize("model", [*shipped_models(), "hybrur_hq", "released"])
def test_each_model_follows_the_cpu_through_a_stream(backend, model, request):
    if model == "hybrur_hq":
        model = request.getfixturevalue(model)
    elif model == "released":
        model = request.getfixturevalue(model)("models/hybrur-rt.onnx")
    gpu, cpu = Restorer(model, backend), Restorer(model, "cpu")
    for index, frame in enumerate([*pan(4, 90), dive(1080, 1920) // 2, dive(101, 333)]):
        assert_alike(*(each.restore(frame, index / 10) for each in (gpu, cpu)))


def test_every_kind_of_frame(backend):
    gpu, cpu = Restorer(backend=backend), Restorer(backend="cpu")
    fixed = dive(701, 1237)
    fixed.flags.writeable = False
    frames = [fixed, fixed[::-1], fixed[..., 1], fixed * np.uint16(257), dive(2160, 3840)]
    frames += [dive(1, 1), dive(2, 700_000), dive(700_000, 2), np.zeros_like(fixed), fixed]
    results = [gpu.restore(frame) for frame in frames]  # all are kept, and none may change
    for frame, ours in zip(frames, results, strict=True):
        assert_alike(ours, cpu.restore(frame))
    own = fixed.copy()
    assert gpu.restore(own, out=own).image is own
    assert np.array_equal(own, results[0].image)
    assert_alike(*(each.restore(fixed, render=False) for each in (gpu, cpu)))


def test_every_setting(backend):
    frame, mask = dive(480, 640), np.pad(np.ones((8, 8)), 1)
    gpu, cpu = (Restorer(backend=name, clarity=1, mask=mask) for name in (backend, "cpu"))
    options = {"known": dive_range(), "water": cpu.survey([frame[:200]])}
    assert_alike(*(each.restore(frame, **options) for each in (gpu, cpu)))
    gpu.strength = 0
    assert np.array_equal(gpu.restore(frame).image, frame)


def test_an_estimate_is_used_again_even_with_a_still_between(backend):
    gpu, frame = Restorer(backend=backend), dive(1080, 1920)
    second = [gpu.restore(frame, index / 30) for index in range(2)][1]
    for index in (2, 3):
        again = gpu.restore(frame, index / 30)
        assert again._outputs is second._outputs
        assert np.array_equal(again.image, second.image)
        gpu.restore(255 - frame)


def test_it_serves_one_thread_while_another_opens_and_drops_models(backend):
    """As the node does when its `model` changes."""
    gpu, frame, done = Restorer(backend=backend), dive(720, 1280), Event()
    expected = gpu.restore(frame).image

    def serve():
        served = 0
        while not done.is_set():
            assert np.array_equal(gpu.restore(frame).image, expected)
            served += 1
        return served

    with ThreadPoolExecutor(2) as pool:
        serving = pool.submit(serve)
        try:
            for model in shipped_models():
                other = Restorer(model, backend)
                first = other.restore(frame).image
                assert np.array_equal(pool.submit(other.restore, frame).result().image, first)
                del other
                gc.collect()
        finally:
            done.set()
        assert serving.result() > 0


def test_two_open_at_once(backend):
    def restored(_):
        return Restorer(backend=backend).restore(dive())

    with ThreadPoolExecutor(3) as pool:
        for ours in pool.map(restored, range(3)):
            assert_alike(ours, Restorer(backend="cpu").restore(dive()))
