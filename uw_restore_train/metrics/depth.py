"""Scores of an estimated range, which has no scale, against a known one."""

from collections.abc import Mapping

import cv2
import numpy as np

from uw_restore_train.metrics.reference import rank_correlation
from uw_restore_train.metrics.scores import Scores

DETAIL = 1 / 32  # of the width: what is smoother than this is layout
SIGNS = {
    "rank_in_rows": 1,
    "rank_of_detail": 1,
    "open_water_found": 0.25,  # few pictures have any, so it is noisy
    "error_at_best_scale": -1,
    "surface_taken_for_open_water": -1,
    "obstruction_error": -1,
}


def range_scores(log_range: np.ndarray, truth: np.ndarray, known: np.ndarray) -> Scores:
    """Rank correlation overall, within rows and of detail; relative error at the best scale.

    A ramp from the bottom of the frame to the top scores well on the first alone.
    """
    weight = known.astype(np.float32)
    both = np.dstack([log_range, np.where(known, truth, 0)]).astype(np.float32)
    sums = np.dstack([both * weight[..., None], weight])
    rows = sums.sum(1, keepdims=True)
    around = cv2.GaussianBlur(sums, (0, 0), DETAIL * known.shape[1])
    in_rows, detail = (both - s[..., :2] / (s[..., 2:] + 1e-6) for s in (rows, around))
    error = (both[..., 0] - both[..., 1])[known]
    return {
        "rank": rank_correlation(*both[known].T),
        "rank_in_rows": rank_correlation(*in_rows[known].T),
        "rank_of_detail": rank_correlation(*detail[known].T),
        "error_at_best_scale": float(np.abs(np.expm1(error - np.median(error))).mean()),
    }


def reading_scores(maps: np.ndarray, labels: np.ndarray) -> Scores:
    """A scene network's three maps, the last two as logits, against their labels."""
    surface, said = labels[1] < 0.5, maps[1] > 0
    scores = {"obstruction_error": float(np.mean((maps[2] > 0) != (labels[2] > 0.5)))}
    if surface.mean() > 0.05:
        scores |= range_scores(maps[0], labels[0], surface)
        scores["surface_taken_for_open_water"] = float(said[surface].mean())
    if surface.mean() < 0.95:
        scores["open_water_found"] = float(said[~surface].mean())
    return scores


def measured_scores(maps: np.ndarray, labels: np.ndarray) -> Scores:
    """Likewise, against labels that are NaN where nothing was measured."""
    known = np.isfinite(labels[0])
    scores = range_scores(maps[0], labels[0], known) if known.any() else {}
    return {f"measured_{name}": value for name, value in scores.items()}


def with_score(scores: Scores) -> Scores:
    """Add the one figure that a scene network is chosen by."""
    signed = (SIGNS.get(key.removeprefix("measured_"), 0) * value for key, value in scores.items())
    return scores | {"score": sum(signed)}


def gate_scores(logit: float, targets: Mapping[str, np.ndarray]) -> Scores:
    """Whether the test for water was wrong, where `Labelled.targets` are sure."""
    wet = bool(targets["wet"][0])
    name = "water_taken_for_air" if wet else "air_taken_for_water"
    return {name: float((logit > 0) != wet)} if targets["weights"][3] == 1 else {}
