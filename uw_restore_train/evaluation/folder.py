"""Scores of the images in a folder, with references or depth where it has them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from uw_restore_ros import Restorer, Result
from uw_restore_ros.engine.known import Known
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.reader import read_image, read_photo
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.geometry import lens_correction, metric_points
from uw_restore_train.data.folders import image_files, matched_files
from uw_restore_train.metrics.depth import range_scores
from uw_restore_train.metrics.matches import matches_when_turned
from uw_restore_train.metrics.no_reference import clarity, uciqe, uiqm, underwater_index
from uw_restore_train.metrics.reference import protocol_size, psnr, rank_correlation, ssim
from uw_restore_train.metrics.scores import Scores

FOCAL_LENGTH = 1.1  # image widths; a folder has no calibration, so this is a usual flat port's
CENTRE = 0.05  # half the side of the patch that stands in for an echo sounder


@dataclass(frozen=True)
class Case:
    raw: Path
    reference: Path | None = None
    depth: Path | None = None


def cases_in(folder: Path) -> list[Case]:
    if not (folder / "raw").is_dir():
        return [Case(path) for path in image_files(folder)]
    reference, depth = (
        dict(matched_files(folder / "raw", other)) if other.is_dir() else {}
        for other in (folder / "reference", folder / "depth")
    )
    return [
        Case(path, reference.get(path), depth.get(path)) for path in image_files(folder / "raw")
    ]


def picture_scores(image: np.ndarray, reference: np.ndarray | None) -> Scores:
    known = {} if reference is None else fidelity(image, reference)
    measures = uciqe(image) | uiqm(image) | underwater_index(image) | clarity(image)
    return known | measures | {"matches": matches_when_turned(image)}


def fidelity(image: np.ndarray, reference: np.ndarray) -> Scores:
    return {"psnr": psnr(image, reference), "ssim": ssim(image, reference)}


def depth_scores(restorer: Restorer, raw: np.ndarray, path: Path) -> Scores:
    """Against a grey image of depth in any unit, in which 0 is unknown."""
    truth = read_photo(path).pixels
    if truth.ndim != 2 or not truth.any():
        raise RestoreError(f"{path} must be a grey image of depth, with 0 where it is unknown.")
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


def score_case(case: Case, restorers: dict[str, Restorer]) -> dict[str, tuple[np.ndarray, Scores]]:
    """Return the picture and the scores of the input, and of each restorer's result."""
    full = read_image(case.raw)
    raw = protocol_size(full)
    reference = protocol_size(read_image(case.reference)) if case.reference else None
    columns = {"input": (raw, picture_scores(raw, reference))}
    for name, restorer in restorers.items():
        image = restorer.restore(raw).image
        depth = depth_scores(restorer, full, case.depth) if case.depth else {}
        columns[name] = image, picture_scores(image, reference) | depth
    return columns
