"""Between a camera's picture and metres in its optical frame."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from uw_restore_ros.engine.known import DENSE_COUNT, Known, pixels_of
from uw_restore_ros.engine.rays import obliquity
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.lens import projected, unit_rays

_GRID = 96  # cells along each side, for what changes slowly over the picture
_WIDEST = 1.6  # the greatest obliquity of the lenses that a model learns from


def usable(calibration: Calibration | None, size: tuple[int, int]) -> Calibration:
    """Return the calibration if it gives the rays of a frame of this size, or raise why not."""
    if not (calibration and calibration.calibrated):
        raise RestoreError("There is no calibration. Give camera_info or calibration_file.")
    if not calibration.fits(*size):
        raise RestoreError("The calibration is for a picture of another shape.")
    return calibration


def metric_points(metres: np.ndarray, calibration: Calibration) -> np.ndarray:
    """HxWx3 float32 from metres along each ray; `[..., 2]` is REP 118 depth. No ray gives NaN."""
    return unit_rays(calibration.resized(*metres.shape[::-1])) * metres[..., None]


def known_of_points(points: np.ndarray, calibration: Calibration, *, dense: bool = False) -> Known:
    """Place (n, 3) points of the optical frame in the picture. Many `dense` ones become a map."""
    places = (projected(points, calibration) + 0.5) / (calibration.width, calibration.height)
    known = Known.of_points(np.vstack([places.T, np.linalg.norm(points.T, axis=0)]).T)
    if not dense or len(known.points) < DENSE_COUNT:
        return known
    metres = np.zeros((_GRID, _GRID), np.float32)
    metres[pixels_of(known.points, metres.shape)] = known.points[:, 2]
    return Known.of_map(metres)


def along_rays(depth: Known, calibration: Calibration | None) -> Known:
    """From metres along the optical axis. With no calibration, the lens is the usual one."""
    factors = _obliquity(calibration) if calibration else obliquity(_GRID, _GRID)
    points = depth.points.copy()
    points[:, 2] *= factors[pixels_of(points, factors.shape)]
    dense = depth.dense
    if dense is not None:
        dense = dense * np.nan_to_num(cv2.resize(factors, dense.shape[::-1]))
    return replace(Known.of_points(points), dense=dense)


@lru_cache(maxsize=4)
def lens_correction(calibration: Calibration) -> np.ndarray:
    """What turns range as the usual lens sees it into range as this one does."""
    return np.fmin(_obliquity(calibration), np.float32(_WIDEST)) / obliquity(_GRID, _GRID)


@lru_cache(maxsize=4)
def _obliquity(calibration: Calibration) -> np.ndarray:
    return 1 / unit_rays(calibration.resized(_GRID, _GRID))[..., 2]
