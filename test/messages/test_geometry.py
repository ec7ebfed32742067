import cv2
import numpy as np
import pytest

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.geometry import metric_points
from uw_restore_ros.messages.lens import projected

K = np.array([[60, 0, 36.0], [0, 60, 28.0], [0, 0, 1]])
V, U = np.mgrid[:60, :80]
TWO = np.full((60, 80), 2, np.float32)


def calibration(model="plumb_bob", d=()):
    return Calibration(80, 60, model, d, tuple(K.ravel()), (0,) * 9, (0,) * 12)


def test_a_wall_facing_the_camera_has_one_depth():
    along_rays = np.sqrt(1 + ((U - 36) ** 2 + (V - 28) ** 2) / 60**2).astype(np.float32)
    points = metric_points(3 * along_rays, calibration().resized(800, 600))
    assert points.dtype == np.float32
    assert np.allclose(points[..., 2], 3, rtol=0.005)


@pytest.mark.parametrize(
    ("model", "d", "project"),
    [
        ("plumb_bob", (-0.1, 0.02, 0.001, 0, 0), cv2.projectPoints),
        ("equidistant", (0.05, -0.01, 0, 0), cv2.fisheye.projectPoints),
    ],
)
def test_points_project_back_onto_their_pixels(model, d, project):
    points = metric_points(TWO, calibration(model, d))
    seen = project(points.reshape(-1, 1, 3).astype(float), np.zeros(3), np.zeros(3), K, np.array(d))
    assert np.allclose(seen[0].reshape(60, 80, 2), np.dstack([U, V]), atol=0.05)


def test_an_unknown_lens_model_is_refused():
    with pytest.raises(RestoreError, match="omni"):
        metric_points(TWO, calibration("omni"))


@pytest.mark.parametrize(
    ("model", "focal", "d", "whole"),
    [
        ("equidistant", 36, (0, 0, 0, 0), True),  # 170 degrees across the diagonal
        ("equidistant", 22, (0, 0, 0, 0), False),  # past 180
        ("equidistant", 30, (-0.05, 0.01, -0.02, 0.001), False),
        ("plumb_bob", 45, (-0.35, 0.15, 0.001, 0.002, 0), True),
        ("plumb_bob", 45, (-0.45, 0, 0, 0, 0), False),
        ("plumb_bob", 45, (-0.4, 0.2, 0.004, -0.003, -0.05), False),
        ("plumb_bob", 40, (0.9, 0.5, 0, 0, 0), True),
        ("rational_polynomial", 35, (0.6, 0.05, 0.001, 0, 0, 0.95, 0.2, 0.01), False),
    ],
)
def test_a_strong_lens_gives_the_true_ray_or_none(model, focal, d, whole):
    k = np.array([[focal, 0, 36.0], [0, focal, 28.0], [0, 0, 1]])
    lens = Calibration(80, 60, model, d, tuple(k.ravel()), (0,) * 9, (0,) * 12)
    points = metric_points(TWO, lens)
    known = np.isfinite(points).all(axis=2)
    assert known.all() == whole and known[np.hypot(U - 36, V - 28) < 24].all()
    assert np.isnan(points[~known]).all()
    points, pixels = points[known].astype(float), np.dstack([U, V])[known]
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    seen = project(points[:, None], np.zeros(3), np.zeros(3), k, np.array(d, float))[0]
    assert np.allclose(seen.reshape(-1, 2), pixels, atol=0.06)
    assert (points[:, 2] > 0).all()
    assert ((points[:, :2] * (pixels - (36, 28))).sum(axis=1) >= 0).all()
    assert np.allclose(projected(points, lens), pixels, atol=0.06)
    assert np.isnan(projected(points * (1, 1, -1), lens)).all()
