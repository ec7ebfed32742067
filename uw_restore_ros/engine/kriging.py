"""A Gaussian process for the error of estimated log range, over the frame and over range itself.

A place is (across, down, estimated log range). Since range is one of the three, a correction stops
at a silhouette. The covariance is an unknown offset and slope, plus Gaussians at several scales.
"""

from typing import NamedTuple

import cv2
import numpy as np

# The error's spread at each scale, and the scale: as a share of the frame, and in log range.
SCALES = np.array([(0.11, 0.45, 0.9), (0.05, 0.15, 0.5), (0.04, 0.05, 0.3)], np.float32)
OFFSET, SLOPE, NOISE = 1.0, 0.2, 0.04  # spreads of the line's two terms, and of one point
OUTLIER = 3.0  # spreads from what the other points predict
GRID = (8, 32, 32)  # where the process is evaluated: levels of range, rows, columns


class Process(NamedTuple):
    places: np.ndarray  # (n, 3), of the points that were kept
    weights: np.ndarray
    offset: float
    surprise: float  # the median point's distance from the others' prediction, in spreads

    def over(self, log_range: np.ndarray) -> np.ndarray:
        """The error at each pixel of a map of estimated log range."""
        (levels, rows, columns), (height, width) = GRID, log_range.shape
        low, high = float(log_range.min()), float(log_range.max()) + 1e-3
        axes = _steps(columns), _steps(rows), low + (high - low) * _steps(levels)
        x, y, z = (
            np.square(axis[:, None] - own) for axis, own in zip(axes, self.places.T, strict=True)
        )
        volume = np.zeros((levels * rows, columns), np.float32)
        for spread, aside, along in SCALES:  # each is a product of one factor for each axis
            by_level = _bell(z, along) * (spread * spread * self.weights)
            by_row = (by_level[:, None] * _bell(y, aside)).reshape(levels * rows, -1)
            volume += by_row @ _bell(x, aside).T
        level = (log_range - low) * ((levels - 1) / (high - low))
        below = np.floor(level)
        across = cv2.repeat(_positions(width, columns)[None], height, 1)
        down = _positions(height, rows)[:, None] + below * rows
        near, rise = (
            cv2.remap(part, across, down, cv2.INTER_LINEAR)
            for part in (volume, volume[rows:] - volume[:-rows])
        )
        offset = self.offset + OFFSET**2 * float(self.weights.sum())
        slope = SLOPE**2 * float(self.weights @ self.places[:, 2])
        return near + (level - below) * rise + (slope * log_range + offset)


def fitted_process(places: np.ndarray, errors: np.ndarray) -> Process:
    """Fit to the errors at float32 `places`, leaving out those that the rest contradict."""
    offset = _median(errors)
    errors = errors.astype(float) - offset
    root = _inverse(np.linalg.cholesky(_covariance(places)))  # precision = root.T @ root
    weights, kept = root @ errors @ root, np.ones(len(errors), bool)
    certainty = np.einsum("ij,ij->j", root, root)
    surprise = _median(np.abs(weights) / np.sqrt(certainty))
    limit = OUTLIER * max(1, 1.5 * surprise)
    removed = np.empty((len(errors) // 3, len(errors)))
    for count in range(len(removed)):
        misses = weights * weights * kept / (certainty + ~kept)
        worst = int(misses.argmax())
        if misses[worst] < limit * limit:
            break
        # Taking a point out changes the precision matrix by one outer product.
        column = root[:, worst] @ root - removed[:count, worst] @ removed[:count]
        weights -= column * (weights[worst] / column[worst])
        removed[count] = column / np.sqrt(column[worst])
        certainty -= removed[count] ** 2
        kept[worst] = False
    return Process(places[kept], weights[kept].astype(np.float32), offset, surprise)


def _covariance(places: np.ndarray) -> np.ndarray:
    x, y, z = (np.square(own[:, None] - own) for own in places.T)
    x += y
    total = np.outer(places[:, 2], SLOPE**2 * places[:, 2])
    for spread, aside, along in SCALES:
        total += spread * spread * _bell(x + z * (aside / along) ** 2, aside)
    covariance = total.astype(float) + OFFSET**2
    covariance.flat[:: len(places) + 1] += NOISE**2
    return covariance


def _inverse(lower: np.ndarray) -> np.ndarray:
    """Of a triangular matrix, by halves: products are much faster than NumPy's own inverse."""
    if (half := len(lower) // 2) < 16:
        return np.linalg.inv(lower)
    inverse = np.zeros_like(lower)
    inverse[:half, :half] = first = _inverse(lower[:half, :half])
    inverse[half:, half:] = second = _inverse(lower[half:, half:])
    inverse[half:, :half] = -second @ lower[half:, :half] @ first
    return inverse


def _bell(squares: np.ndarray, scale: float) -> np.ndarray:
    # The floor keeps products of these from becoming denormal, which is slow.
    return np.exp(np.maximum(squares * np.float32(-0.5 / scale**2), -18))


def _median(values: np.ndarray) -> float:
    """The lower one; np.median takes ten times as long."""
    return float(np.sort(values)[(len(values) - 1) // 2])


def _steps(count: int) -> np.ndarray:
    """From 0 to 1."""
    return np.arange(count, dtype=np.float32) / (count - 1)


def _positions(pixels: int, steps: int) -> np.ndarray:
    """Where each pixel's centre lies among `steps`."""
    return (np.arange(pixels, dtype=np.float32) + 0.5) * ((steps - 1) / pixels)
