"""Dense metres from estimated range and known distances, where those support them."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from uw_restore_ros.engine.blas import one_thread
from uw_restore_ros.engine.known import Known, pixels_of
from uw_restore_ros.engine.kriging import fitted_process

CELLS = 18  # along each side; of more points than cells, one stands for each cell
SUPPORT_CELLS = 48
FARTHEST_ASIDE = 0.5  # from the nearest point, as a share of the frame's side
FARTHEST_ALONG = math.log(3)  # beyond the nearest and the farthest point, by estimated range
BESIDE = 0.05  # this near a point, what looked like open water is a surface
DISAGREEMENT = 3.0  # in spreads
VISIBLE = 0.05  # the contrast at which sight ends

NO_POINT = "every known distance lies outside the view, in open water or on an obstruction"
DISAGREEING = "the known distances disagree with each other or with the picture"
UNSUPPORTED = "far from any known distance"
OPEN_WATER, OBSTRUCTED = "open water", "an obstruction"


class Measurement(NamedTuple):
    metres: np.ndarray  # NaN where not given
    unmeasured: dict[str, float]  # each reason for NaN, with its share of the frame

    @classmethod
    def refused(cls, like: np.ndarray, reason: str) -> "Measurement":
        return cls(np.full_like(like, np.nan), {reason: 1.0})


@one_thread()
def measure(
    depth: np.ndarray, open_water: np.ndarray, obstructed: np.ndarray, known: Known
) -> Measurement:
    """Bend `depth`, which has no scale, to the known distances."""
    height, width = depth.shape
    log_range = np.log(np.maximum(depth, 1e-6))
    points = known.points.compress(~obstructed[pixels_of(known.points, depth.shape)], 0)
    pixels = pixels_of(points, depth.shape)
    on_surfaces = log_range[pixels][~open_water[pixels]]
    if not on_surfaces.size:
        return Measurement.refused(depth, NO_POINT)

    middle = on_surfaces.mean()
    log_range -= middle
    places = np.column_stack([points[:, :2], log_range[pixels]])
    process = fitted_process(*_thinned(places, np.log(points[:, 2]) - places[:, 2]))
    if process.surprise > DISAGREEMENT:
        return Measurement.refused(depth, DISAGREEING)
    metres = np.exp(log_range + process.over(log_range))

    in_water = open_water[pixels_of(process.places, depth.shape)]
    if in_water.any():
        open_water = open_water & (_distances(process.places[in_water], depth.shape) > BESIDE)
    low, high = on_surfaces.min() - middle, process.places[:, 2].max()
    unsupported = (log_range < low - FARTHEST_ALONG) | (log_range > high + FARTHEST_ALONG)
    unsupported |= _distances(process.places, depth.shape) > FARTHEST_ASIDE
    unsupported &= not known.everywhere
    if known.dense is not None:
        dense = cv2.resize(known.dense, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        holes = dense == 0
        metres = np.where(holes, metres, dense)
        open_water, unsupported = open_water & holes, unsupported & holes

    unmeasured, missing = {}, np.zeros_like(unsupported)
    for reason, where in (
        (OBSTRUCTED, obstructed),
        (OPEN_WATER, open_water),
        (UNSUPPORTED, unsupported),
    ):
        if count := np.count_nonzero(where & ~missing):
            unmeasured[reason] = float(count / where.size)
            missing |= where
    metres[missing] = np.nan
    return Measurement(metres, unmeasured)


def visibility(metres: np.ndarray, haze: float) -> float | None:
    """Metres at which contrast falls to 5%, in water that takes `haze` from surfaces this far."""
    distances = metres[::4, ::4]
    distances = distances[distances > 0].astype(float)
    if not distances.size or not 0 < haze < 1:
        return None
    attenuation = 0.0
    for _ in range(6):  # Newton's method, on the logarithm of the mean transmission
        passed = np.exp(-attenuation * distances)
        attenuation += math.log(passed.mean() / (1 - haze)) * passed.sum() / (passed @ distances)
    return -math.log(VISIBLE) / attenuation


def _thinned(places: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of many points, keep the one with the median error in each cell."""
    if len(errors) <= CELLS * CELLS:
        return places, errors
    rows, columns = pixels_of(places, (CELLS, CELLS))
    cells = rows * CELLS + columns
    order, counts = np.argsort(cells * 100.0 + errors), np.bincount(cells)
    kept = order[(counts.cumsum() - (counts + 1) // 2)[counts > 0]]
    return places[kept], errors[kept]


def _distances(places: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From each pixel to the nearest place, as a share of the frame's side."""
    free = np.ones((SUPPORT_CELLS, SUPPORT_CELLS), np.uint8)
    free[pixels_of(places, free.shape)] = 0
    return cv2.resize(cv2.distanceTransform(free, cv2.DIST_L2, 5) / SUPPORT_CELLS, shape[::-1])
