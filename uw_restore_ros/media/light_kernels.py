"""The passes over every pixel that `Light` makes. It describes the tables and matrices."""

import numpy as np
from numpy import float32

from uw_restore_ros.engine.compiling import kernel

Colour = tuple[float32, float32, float32]
_ZERO, _ONE, _TOP = float32(0), float32(1), float32(65535)


@kernel()
def _at(tables: np.ndarray, row: int, light: float32) -> float32:
    root = np.sqrt(np.sqrt(min(max(light, _ZERO), _ONE)))
    return tables[row, np.uint32(root * _TOP + float32(0.5))]


@kernel()
def _dot(matrix: np.ndarray, row: int, colour: Colour) -> float32:
    return matrix[row, 0] * colour[0] + matrix[row, 1] * colour[1] + matrix[row, 2] * colour[2]


@kernel()
def _shown(samples: np.ndarray, index: int, tables: np.ndarray, matrix: np.ndarray) -> Colour:
    """A pixel's light on the display, in BT.709's primaries, with white at 1."""
    own = tables[0, samples[index, 0]], tables[0, samples[index, 1]], tables[0, samples[index, 2]]
    gain = _at(tables, 2, _dot(matrix, 3, own))
    return gain * _dot(matrix, 0, own), gain * _dot(matrix, 1, own), gain * _dot(matrix, 2, own)


@kernel()
def to_twin(samples: np.ndarray, tables: np.ndarray, matrix: np.ndarray, twin: np.ndarray) -> None:
    for index in range(len(samples)):
        light = _shown(samples, index, tables, matrix)
        under_white = _ONE / max(_ONE, light[0], light[1], light[2])
        for channel in range(3):
            twin[index, channel] = _at(tables, 1, light[channel] * under_white)


@kernel()
def from_twin(
    samples: np.ndarray,
    tables: np.ndarray,
    matrix: np.ndarray,
    restored: np.ndarray,
    tables_back: np.ndarray,
    back: np.ndarray,
    merged: np.ndarray,
) -> None:
    for index in range(len(samples)):
        light = _shown(samples, index, tables, matrix)
        excess = max(_ONE, light[0], light[1], light[2])
        new = (
            excess * tables_back[0, restored[index, 0]] + min(light[0], _ZERO),
            excess * tables_back[0, restored[index, 1]] + min(light[1], _ZERO),
            excess * tables_back[0, restored[index, 2]] + min(light[2], _ZERO),
        )
        own = _dot(back, 0, new), _dot(back, 1, new), _dot(back, 2, new)
        gain = _at(tables_back, 2, _dot(back, 3, own))
        for channel in range(3):
            merged[index, channel] = _at(tables_back, 1, gain * own[channel])
