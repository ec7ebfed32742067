"""Scores of stills, against references or depth where they have them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from uw_restore_ros import Restorer, Result
from uw_restore_ros.engine.known import Known
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.geometry import lens_correction, metric_points
from uw_restore_train.data.footage import spread
from uw_restore_train.evaluation.methods import Columns, Method, Row, shown
from uw_restore_train.evaluation.report import SHEET_ROWS
from uw_restore_train.metrics.artefacts import artefacts, calm_cells
from uw_restore_train.metrics.depth import range_scores
from uw_restore_train.metrics.matches import matches_within
from uw_restore_train.metrics.no_reference import clarity, uciqe, uiqm, underwater_index
from uw_restore_train.metrics.reference import protocol_size, psnr, rank_correlation, ssim
from uw_restore_train.metrics.scores import Scores, mean_scores

FOCAL_LENGTH = 1.1  # image widths; a folder has no calibration, so this is a usual flat port's
CENTRE = 0.05  # half the side of the patch that stands in for an echo sounder


@dataclass(frozen=True)
class Still:
    raw: np.ndarray
    reference: np.ndarray | None = None
    depth: np.ndarray | None = None


def picture_scores(image: np.ndarray, reference: np.ndarray | None = None) -> Scores:
    known = {} if reference is None else fidelity(image, reference)
    return known | uciqe(image) | uiqm(image) | underwater_index(image) | clarity(image)


def fidelity(image: np.ndarray, reference: np.ndarray) -> Scores:
    return {"psnr": psnr(image, reference), "ssim": ssim(image, reference)}


def depth_scores(restorer: Restorer, raw: np.ndarray, truth: np.ndarray) -> Scores:
    """Against depth in any unit, in which 0 is unknown."""
    known, size = truth > 0, truth.shape[::-1]
    upright, inverted = (restorer.restore(image, render=False) for image in (raw, raw[::-1]))
    if upright.depth is None or upright.no_surface is None or inverted.depth is None:
        return {}
    depth, turned = cv2.resize(upright.depth, size), cv2.resize(inverted.depth[::-1], size)
    small = (256, max(1, round(256 * size[1] / size[0])))
    reduced = cv2.resize(truth.astype(np.float32), small, interpolation=cv2.INTER_NEAREST)
    logarithms = np.log(cv2.resize(upright.depth, small)), np.log(np.maximum(reduced, 1e-9))
    finer = range_scores(*logarithms, reduced > 0) if reduced.any() else {}
    return {
        **{f"depth_{name}": value for name, value in finer.items() if name != "rank"},
        "depth_spearman": rank_correlation(depth[known], truth[known]),
        "depth_spearman_upside_down": rank_correlation(turned[known], truth[known]),
        **dict(_scaled_at_the_centre(upright, truth)),
    }


def _scaled_at_the_centre(result: Result, truth: np.ndarray) -> Iterator[tuple[str, float]]:
    """As the node does with `fixed_range`."""
    height, width = truth.shape
    rows, columns = (
        slice(int(n * (0.5 - CENTRE)), int(n * (0.5 + CENTRE)) + 1) for n in truth.shape
    )
    centre = truth[rows, columns]
    if not centre.any():
        return
    focal = FOCAL_LENGTH * width
    k = (focal, 0, width / 2, 0, focal, height / 2, 0, 0, 1)
    calibration = Calibration(width, height, "plumb_bob", d=(), k=k, r=(), p=())
    sounding = float(np.median(centre[centre > 0]))
    known = replace(Known.of_points(np.array([0.5, 0.5, sounding])), everywhere=True)
    along_rays = result.measured(replace(known, lens=lens_correction(calibration))).metres
    if along_rays is None:
        return
    metres = metric_points(cv2.resize(along_rays, (width, height)), calibration)[..., 2]
    both = (truth > 0) & np.isfinite(metres)
    yield "depth_coverage", both.sum() / (truth > 0).sum()
    if both.any():
        yield "depth_relative_error", float(np.abs(metres[both] / truth[both] - 1).mean())


def score_stills(stills: Iterable[Still], methods: dict[str, Method]) -> tuple[Columns, list[Row]]:
    """Return each method's mean scores, and the rows of a contact sheet."""
    scores: dict[str, list[Scores]] = {name: [] for name in methods}

    def score(still: Still) -> Row:
        raw, calm = protocol_size(still.raw), calm_cells(still.raw)
        reference = None if still.reference is None else protocol_size(still.reference)
        row = {name: shown(method, raw) for name, method in methods.items()}
        for name, method in methods.items():
            own = picture_scores(row[name], reference) | {"matches": matches_within(row[name])}
            own |= artefacts(shown(method, still.raw), calm)
            if still.depth is not None and isinstance(method, Restorer):
                own |= depth_scores(method, still.raw, still.depth)
            scores[name].append(own)
        return row

    rows = spread(map(score, stills), SHEET_ROWS)
    return {name: mean_scores(own) for name, own in scores.items()}, rows
