"""What known distances give: dense metres, a truer picture, and visibility."""

from collections.abc import Iterable

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.engine.metres import VISIBLE
from uw_restore_train.data.dives import submerge
from uw_restore_train.data.scenes import Scene
from uw_restore_train.metrics.scores import Scores, mean_scores

COUNTS = (1, 4, 20, 200, 2000)
NOISE, WRONG, WRONG_BY = 0.02, 0.05, 0.7  # of a point; the share of outliers, and their spread


def corners(
    rng: np.random.Generator, image: np.ndarray, metres: np.ndarray, count: int
) -> np.ndarray:
    """What a SLAM front end would know of a survey: its strongest corners, spread over it."""
    grey = cv2.cvtColor(cv2.resize(image, metres.shape[::-1]), cv2.COLOR_BGR2GRAY)
    apart = 0.3 * (metres.size / max(count, 4)) ** 0.5
    found = cv2.goodFeaturesToTrack(grey, count, 1e-4, apart, mask=(metres > 0).astype(np.uint8))
    columns, rows = found.reshape(-1, 2).astype(int).T
    spread = np.where(rng.random(len(rows)) < WRONG, WRONG_BY, NOISE)
    known = np.zeros_like(metres)
    known[rows, columns] = metres[rows, columns] * np.exp(rng.normal(0, spread))
    return known


def from_points(restorer: Restorer, surveys: Iterable[tuple[np.ndarray, np.ndarray]]) -> Scores:
    """Pictures come with float32 metres, 0 where unknown. The error is of the share given."""
    rng, rows = np.random.default_rng(0), []
    for image, truth in surveys:
        result = restorer.restore(image, render=False)
        for count in COUNTS:
            metres = result.measured(corners(rng, image, truth, count)).metres
            if metres is None:
                return {}
            ratios = cv2.resize(metres, truth.shape[::-1])[truth > 0] / truth[truth > 0]
            given = ratios[ratios > 0]
            rows.append({f"given_from_{count}": len(given) / len(ratios)})
            if len(given):
                rows.append({f"error_from_{count}": float(np.abs(given - 1).mean())})
    return mean_scores(rows)


def visibility_error(restorer: Restorer, scenes: Iterable[Scene]) -> Scores:
    """Relative error under modelled water, with a scale from 200 corners."""
    rng, errors = np.random.default_rng(0), []
    for scene in scenes:
        dive = submerge(rng, scene, turbidity=rng.uniform(0.2, 0.9))
        known = corners(rng, dive.image, dive.z * ~dive.open_water, 200)
        if metres := restorer.restore(dive.image, render=False).measured(known).visibility:
            errors.append(abs(metres * dive.attenuation.min() / -np.log(VISIBLE) - 1))
    if not errors:
        return {}
    return {
        "visibility_error": float(np.mean(errors)),
        "visibility_error_median": float(np.median(errors)),
    }
