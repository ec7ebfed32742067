import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pictures import dive, dive_range
from skimage import data
from threadpoolctl import threadpool_info, threadpool_limits

from uw_restore_ros import RestoreError, Restorer
from uw_restore_ros.engine.known import Known
from uw_restore_ros.engine.metres import measure, visibility

FRAME, TRUTH = dive(240, 320), np.float32(dive_range(240, 320))


@pytest.fixture(scope="module")
def restorer():
    return Restorer(backend="cpu", threads=1)


@pytest.fixture(scope="module")
def result(restorer):
    return restorer.restore(FRAME)


def sparse(count, wrong=0.0, columns=320):
    rng, known = np.random.default_rng(0), np.zeros_like(TRUTH)
    y, x = rng.integers(240, size=count), rng.integers(columns, size=count)
    known[y, x] = TRUTH[y, x] * np.exp(rng.normal(0, np.where(rng.random(count) < wrong, 1, 0.02)))
    return known


def error(metres):
    return np.nanmean(np.abs(metres / cv2.resize(TRUTH, metres.shape[::-1]) - 1))


def test_there_are_no_metres_without_known_distances(result):
    assert (result.metres, result.visibility, result.unmeasured) == (None, None, {})


def test_the_fit_wakes_no_threads_of_blas_and_leaves_them_to_the_program(result, monkeypatch):
    def threads():
        return min(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")

    during, cholesky = [], np.linalg.cholesky
    monkeypatch.setattr(np.linalg, "cholesky", lambda m: during.append(threads()) or cholesky(m))
    with threadpool_limits(2, "blas"):
        before = threads()
        assert error(result.measured(sparse(200)).metres) < 0.2
        assert (during, threads()) == ([1], before)


def test_more_points_give_truer_metres_and_outliers_cost_little(result):
    errors = [error(result.measured(sparse(count)).metres) for count in (4, 50, 200, 3000)]
    assert errors[0] > errors[2] > errors[3]
    assert errors[2] < 0.9 * errors[1]
    spoilt = result.measured(sparse(200, wrong=0.1))
    assert error(spoilt.metres) < 1.2 * errors[2]
    assert np.isfinite(spoilt.metres).mean() > 0.95
    assert result.metres is None


def test_metres_scale_with_the_points_whenever_those_come(restorer, result):
    known = sparse(50)
    late, at_once = result.measured(known), restorer.restore(FRAME, known=7.0 * np.float64(known))
    assert np.allclose(at_once.metres, 7 * late.metres, rtol=1e-3, equal_nan=True)
    assert at_once.visibility == pytest.approx(7 * late.visibility, rel=1e-3)
    assert np.array_equal(at_once.image, result.image)


def test_dense_depth_is_kept_and_its_holes_are_filled(restorer):
    known = TRUTH.copy()
    known[100:140, 100:160], known[:, :20] = np.nan, np.inf
    metres = restorer.restore(FRAME, known=known).metres
    assert error(metres) < 0.03
    assert np.isfinite(metres).mean() > 0.99


def test_what_is_not_supported_is_nan_with_its_reason(restorer, result):
    aside = result.measured(sparse(30, columns=30))
    assert np.isnan(aside.metres[:, -40:]).all()
    assert np.isfinite(aside.metres[:, :60]).mean() > 0.9
    assert aside.unmeasured["far from any known distance"] > 0.2
    assert sum(aside.unmeasured.values()) == pytest.approx(np.isnan(aside.metres).mean())

    pair = Known.of_points([(0.5, 0.5, 1), (0.52, 0.5, 4)])
    in_air = restorer.restore(data.astronaut()[..., ::-1], known=sparse(50))
    for refused, reason in [
        (result.measured(sparse(200, wrong=1)), "disagree"),
        (result.measured(pair), "disagree"),
        (result.measured(0 * TRUTH), "outside the view"),
        (in_air, "in air"),
        (restorer.restore(np.full_like(FRAME, (120, 110, 30)), known=sparse(50)), "in sight"),
    ]:
        assert np.isnan(refused.metres).all()
        assert reason in next(iter(refused.unmeasured))
        assert refused.visibility is None


def test_open_water_and_obstructions_get_no_distance_and_give_no_scale():
    depth = np.ones((64, 64), np.float32)
    open_water, obstructed = np.zeros((2, 64, 64), bool)
    depth[:20], open_water[:20], obstructed[56:] = 5, True, True
    on_gripper, in_water, on_bed = (0.5, 0.95, 0.3), (0.5, 0.1, 12), (0.5, 0.6, 2)
    alone = measure(depth, open_water, obstructed, Known.of_points([on_gripper, in_water]))
    assert np.isnan(alone.metres).all()
    metres, why = measure(depth, open_water, obstructed, Known.of_points([on_gripper, on_bed]))
    assert np.allclose(metres[20:56, 8:56], 2)
    assert np.isnan(metres[open_water | obstructed]).all()
    assert (why["open water"], why["an obstruction"]) == (20 / 64, 8 / 64)


def test_visibility_is_where_the_waters_own_attenuation_leaves_5_percent():
    metres = np.random.default_rng(0).uniform(0.5, 9, (64, 64))
    haze = 1 - np.exp(-0.4 * metres[::4, ::4]).mean()
    assert np.exp(-0.4 * visibility(metres, haze)) == pytest.approx(0.05)


@given(
    arrays(
        np.float32, array_shapes(min_dims=2, max_dims=2, max_side=60), elements=st.floats(width=32)
    )
)
@pytest.mark.filterwarnings("error")
def test_any_map_gives_distances_or_nan(result, known):
    measured = result.measured(known)
    assert not (np.isinf(measured.metres) | (measured.metres <= 0)).any()
    assert measured.visibility is None or measured.visibility > 0


@pytest.mark.parametrize("known", [np.uint16(TRUTH), TRUTH[0], [[1.0]], TRUTH[:0]])
def test_known_must_be_a_map_of_float_metres(restorer, known):
    with pytest.raises(RestoreError, match="known must"):
        restorer.restore(FRAME, known=known)
