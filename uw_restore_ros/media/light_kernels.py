"""The passes over every pixel that `Light` makes. It describes the tables and matrices.

Pixels go through in blocks, a channel to a row, so that each step is a loop that vectorises.
"""

import numpy as np
from numpy import float32, int32, uint32

from uw_restore_ros.engine.compiling import kernel

_BLOCK = 1024
_ZERO, _ONE, _TOP = float32(0), float32(1), float32(65535)

Room = tuple[np.ndarray, np.ndarray, np.ndarray]  # for a block: light, light shown, table places


@kernel()
def _decode(samples: np.ndarray, table: np.ndarray, light: np.ndarray) -> None:
    for x in range(len(samples)):
        for channel in range(3):
            light[channel, x] = table[samples[x, channel]]


@kernel()
def _look_up(values: np.ndarray, table: np.ndarray, places: np.ndarray) -> None:
    """Replace light by its entry in a table that is indexed by the fourth root."""
    for x in range(len(values)):
        root = np.sqrt(np.sqrt(min(max(values[x], _ZERO), _ONE)))
        places[x] = int32(root * _TOP + float32(0.5))
    for x in range(len(values)):
        values[x] = table[uint32(places[x])]


@kernel()
def _encode(light: np.ndarray, table: np.ndarray, places: np.ndarray, samples: np.ndarray) -> None:
    for channel in range(3):
        _look_up(light[channel], table, places)
    for x in range(len(samples)):
        for channel in range(3):
            samples[x, channel] = int32(light[channel, x])


@kernel()
def _convert(
    light: np.ndarray, matrix: np.ndarray, gains: np.ndarray, places: np.ndarray, out: np.ndarray
) -> None:
    """Change the primaries, and apply the gain that goes with the luminance."""
    blue, green, red, gain = light[0], light[1], light[2], out[3]
    for row in range(4):
        mixed, b, g, r = out[row], matrix[row, 0], matrix[row, 1], matrix[row, 2]
        for x in range(_BLOCK):
            mixed[x] = b * blue[x] + g * green[x] + r * red[x]
    _look_up(gain, gains, places)
    for row in range(3):
        mixed = out[row]
        for x in range(_BLOCK):
            mixed[x] *= gain[x]


@kernel()
def _room() -> Room:
    rows = np.zeros((3, _BLOCK), float32), np.empty((4, _BLOCK), float32)
    return rows[0], rows[1], np.empty(_BLOCK, int32)


@kernel()
def _show(samples: np.ndarray, tables: np.ndarray, matrix: np.ndarray, room: Room) -> np.ndarray:
    """Work out the light on the display. Return how many times white it is, and at least 1."""
    light, shown, places = room
    _decode(samples, tables[0], light)
    _convert(light, matrix, tables[2], places, shown)
    blue, green, red, excess = shown[0], shown[1], shown[2], shown[3]
    for x in range(_BLOCK):
        excess[x] = max(_ONE, blue[x], green[x], red[x])
    return excess


@kernel()
def to_twin(samples: np.ndarray, tables: np.ndarray, matrix: np.ndarray, twin: np.ndarray) -> None:
    room = _, shown, places = _room()
    for start in range(0, len(samples), _BLOCK):
        excess = _show(samples[start : start + _BLOCK], tables, matrix, room)
        for channel in range(3):
            values = shown[channel]
            for x in range(_BLOCK):
                values[x] /= excess[x]
        _encode(shown, tables[1], places, twin[start : start + _BLOCK])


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
    room = light, shown, places = _room()
    for start in range(0, len(samples), _BLOCK):
        excess = _show(samples[start : start + _BLOCK], tables, matrix, room)
        _decode(restored[start : start + _BLOCK], tables_back[0], light)
        for channel in range(3):
            new, old = light[channel], shown[channel]
            for x in range(_BLOCK):
                new[x] = excess[x] * new[x] + min(old[x], _ZERO)  # below zero is out of gamut
        _convert(light, back, tables_back[2], places, shown)
        _encode(shown, tables_back[1], places, merged[start : start + _BLOCK])
