"""Noise and clipping of an 8-bit BGR image."""

import cv2
import numpy as np

from uw_restore_train.metrics.scores import Scores

CELL = 8  # pixels
BURNT, CRUSHED = 250, 3  # levels
WHITE_NOISE = (24 / 25) ** 0.5  # what is left of it when the mean of 5x5 pixels is taken out


def _by_cell(image: np.ndarray) -> np.ndarray:
    rows, columns = (max(1, side // CELL) for side in image.shape[:2])
    return cv2.resize(image, (columns, rows), interpolation=cv2.INTER_AREA).mean(2)


def brightest_channel(image: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def calm_cells(raw: np.ndarray) -> np.ndarray:
    """The quarter of the cells with the least in them, of those that are not black or white."""
    levels = raw.astype(np.float32)
    structure = _by_cell(cv2.absdiff(cv2.blur(levels, (5, 5)), cv2.blur(levels, (15, 15))))
    structure, level = cv2.blur(structure, (3, 3)), _by_cell(levels)
    exposed = (level > CRUSHED) & (level < BURNT)
    return exposed & (structure <= np.quantile(structure[exposed], 0.25) if exposed.any() else True)


def artefacts(image: np.ndarray, calm: np.ndarray) -> Scores:
    """`calm` is of the raw picture, so that all its versions are judged in the same places."""
    levels = image.astype(np.float32)
    grain = _by_cell(np.square(levels - cv2.blur(levels, (5, 5))))[calm]
    brightest = brightest_channel(image)
    return {
        "noise": float(np.sqrt(np.median(grain)) / WHITE_NOISE) if calm.any() else 0.0,
        "clipped_percent": 100 * float((brightest >= BURNT).mean()),
        "crushed_percent": 100 * float((brightest <= CRUSHED).mean()),
    }
