"""Relative range as points in metres, once one distance is known."""

import numpy as np

from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.lens import unit_rays

_SPOT = 0.05  # half the side of the patch that a range reading stands for, in image heights


def metric_points(
    relative: np.ndarray, no_surface: np.ndarray, calibration: Calibration, axis_range: float
) -> np.ndarray:
    """Return HxWx3 float32 metres in the optical frame; `[..., 2]` is REP 118 depth.

    `relative` is HxW range along each ray, in any unit, and `axis_range` is the distance in metres
    to the scene along the optical axis. Where there is `no_surface` it is NaN, as are pixels that
    have no ray. So is everything when the axis meets no surface, as there is then no scale.
    """
    height, width = relative.shape
    calibration = calibration.resized(width, height)
    ranges = np.where(no_surface | (relative <= 0), np.float32(np.nan), relative)
    reach = max(1, round(_SPOT * height))
    x, y = round(calibration.k[2]), round(calibration.k[5])
    rows, columns = (slice(max(at - reach, 0), max(at + reach + 1, 0)) for at in (y, x))
    spot = ranges[rows, columns]
    seen = spot[~np.isnan(spot)]
    scale = axis_range / np.median(seen) if 2 * seen.size > spot.size else np.nan
    return unit_rays(calibration) * (ranges * np.float32(scale))[..., None]
