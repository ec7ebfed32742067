"""Relative range as points in metres, once one distance is known."""

from functools import lru_cache

import cv2
import numpy as np

from uw_restore_ros.messages.calibration import Calibration

_SPOT = 0.05  # half the side of the patch that a range reading stands for, in image heights


def metric_points(
    relative: np.ndarray, open_water: np.ndarray, calibration: Calibration, axis_range: float
) -> np.ndarray:
    """Return HxWx3 float32 metres in the optical frame; `[..., 2]` is REP 118 depth.

    `relative` is HxW range along each ray, in any unit, and `axis_range` is the distance in metres
    to the scene along the optical axis. Open water is NaN. So is everything when the axis itself
    meets open water, as there is then nothing to scale by.
    """
    height, width = relative.shape
    calibration = calibration.resized(width, height)
    ranges = np.where(open_water | (relative <= 0), np.float32(np.nan), relative)
    reach = max(1, round(_SPOT * height))
    x, y = round(calibration.k[2]), round(calibration.k[5])
    rows, columns = (slice(max(at - reach, 0), max(at + reach + 1, 0)) for at in (y, x))
    spot = ranges[rows, columns]
    seen = spot[~np.isnan(spot)]
    scale = axis_range / np.median(seen) if 2 * seen.size > spot.size else np.nan
    return _rays(calibration) * (ranges * np.float32(scale))[..., None]


@lru_cache(maxsize=4)
def _rays(calibration: Calibration) -> np.ndarray:
    """Return each pixel's unit ray, HxWx3."""
    grid = np.meshgrid(np.arange(calibration.width), np.arange(calibration.height))
    pixels = np.dstack(grid).reshape(-1, 1, 2).astype(float)
    lens = cv2.fisheye if calibration.is_fisheye() else cv2
    k, d = np.reshape(calibration.k, (3, 3)), np.array(calibration.d or (0.0,) * 4)
    plane = lens.undistortPoints(pixels, k, d)
    rays = np.dstack([plane.reshape(*grid[0].shape, 2), np.ones(grid[0].shape)])
    return (rays / np.linalg.norm(rays, axis=2, keepdims=True)).astype(np.float32)
