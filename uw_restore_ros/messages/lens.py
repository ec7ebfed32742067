"""The ray that each pixel sees, under OpenCV's two lens models.

OpenCV's own inverses return some direction for every pixel, also where the model has none.
"""

from functools import lru_cache

import cv2
import numpy as np
from numpy.polynomial.polynomial import polyval

from uw_restore_ros.messages.calibration import Calibration

_ANGLES = np.linspace(0, np.pi / 2, 4096, endpoint=False)  # from the optical axis
_ROUNDS = 12
_TOLERANCE = 0.05  # pixels


@lru_cache(maxsize=4)
def unit_rays(calibration: Calibration) -> np.ndarray:
    """Return HxWx3 float32, with NaN where no ray in front of the camera meets the pixel."""
    fx, _, cx, _, fy, cy = calibration.k[:6]
    rows, columns = np.mgrid[: calibration.height, : calibration.width]
    seen = (columns - cx) / fx + 1j * (rows - cy) / fy  # points of the image plane, as x + iy
    radii, d = _radii(calibration), np.array(calibration.d)

    def angles(points: np.ndarray) -> np.ndarray:
        return np.interp(np.abs(points), radii, _ANGLES[: len(radii)])

    radial = seen
    if not calibration.is_fisheye() and (d[2:4].any() or d[8:].any()):
        # The other terms are small, so they are taken off by iteration.
        for _ in range(_ROUNDS):
            miss = seen - _projected(_rays(angles(radial), np.angle(radial)), d)
            radial = radial + miss
        radial[~(np.abs(miss) * fx < _TOLERANCE)] = np.nan
    rays = _rays(angles(radial), np.angle(radial))
    rays[~(np.abs(radial) <= radii[-1])] = np.nan
    return rays.astype(np.float32)


def projected(points: np.ndarray, calibration: Calibration) -> np.ndarray:
    """Return the (n, 2) pixels that see (n, 3) points, with NaN for those that none can see."""
    fx, _, cx, _, fy, cy = calibration.k[:6]
    aside, ahead = points.T[:2], points.T[2]
    radii, sideways = _radii(calibration), np.sqrt((aside * aside).sum(0))
    radius = np.interp(np.arctan2(sideways, ahead), _ANGLES[: len(radii)], radii, right=np.nan)
    seen = aside * (radius / (sideways + 1e-12))
    if not calibration.is_fisheye() and any(calibration.d[2:4]):
        plane = aside / np.maximum(ahead, 1e-12)
        p = np.array([[calibration.d[3]], [calibration.d[2]]])  # OpenCV's p2 and p1
        seen += 2 * plane * (plane * p).sum(0) + p * (plane * plane).sum(0)
    return (seen * [[fx], [fy]] + [[cx], [cy]]).T


@lru_cache(maxsize=4)
def _radii(calibration: Calibration) -> np.ndarray:
    """Return where each of `_ANGLES` meets the image plane, up to where the model folds back."""
    if calibration.is_fisheye():
        radii = _ANGLES * polyval(_ANGLES**2, (1, *calibration.d))
    else:
        k1, k2, _, _, k3, k4, k5, k6 = (*calibration.d, *(0.0,) * 8)[:8]
        r = np.tan(_ANGLES)
        radii = r * polyval(r**2, (1, k1, k2, k3)) / polyval(r**2, (1, k4, k5, k6))
    rising = np.logical_and.accumulate(np.diff(radii) > 0)
    return radii[: 1 + rising.sum()]


def _rays(angles: np.ndarray, bearings: np.ndarray) -> np.ndarray:
    sideways = np.sin(angles)
    return np.dstack([sideways * np.cos(bearings), sideways * np.sin(bearings), np.cos(angles)])


def _projected(rays: np.ndarray, d: np.ndarray) -> np.ndarray:
    points, _ = cv2.projectPoints(rays.reshape(-1, 1, 3), np.zeros(3), np.zeros(3), np.eye(3), d)
    return (points.reshape(-1, 2) @ (1, 1j)).reshape(rays.shape[:2])
