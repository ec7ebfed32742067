"""Shrink and render on the CPU.

The kernels are serial and release the GIL, and callers bring their own threads: Numba's own pool
aborts the process when two threads enter it.
"""

import numpy as np
from numba import types
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy import float32, int32

from uw_restore_ros.engine.compiling import kernel
from uw_restore_ros.engine.pixels import (
    COLOUR_SIZE,
    SAMPLES,
    map_position,
    mix,
    sample_position,
    shade,
)

_FRAMES = [types.Array(level, 2, "C", readonly=True) for level in (types.uint8, types.uint16)]
_F4 = types.float32


def rows_of(bgr: np.ndarray) -> np.ndarray:
    """View an image as the kernels' (height, 3 * width) frame, copying only if it has gaps."""
    return np.ascontiguousarray(bgr).reshape(bgr.shape[0], -1)


def peak_of(frame: np.ndarray) -> float32:
    """The level that stands for full brightness."""
    return float32(np.iinfo(frame.dtype).max)


def shrink(bgr: np.ndarray, size: int) -> np.ndarray:
    """Return the (3, size, size) float32 thumbnail, from 0 to 1, that an estimator sees."""
    return _shrink(rows_of(bgr), size, peak_of(bgr))


@kernel([(frame, types.intp, _F4) for frame in _FRAMES])
def _shrink(frame: np.ndarray, size: int, peak: float32) -> np.ndarray:
    height, width = frame.shape[0], frame.shape[1] // 3
    thumbnail = np.zeros((3, size, size), float32)
    starts = np.empty(size * SAMPLES, np.uint32)  # unsigned indices need no wrap-around check
    for sample in range(size * SAMPLES):
        starts[sample] = 3 * sample_position(sample, size, width)
    scale = float32(1) / (peak * float32(SAMPLES * SAMPLES))
    for line in range(size * SAMPLES):
        row, y = frame[sample_position(line, size, height)], line // SAMPLES
        for x in range(size):
            b = g = r = 0
            for sample in range(SAMPLES):
                start = starts[x * SAMPLES + sample]
                b += row[start]
                g += row[start + np.uint32(1)]
                r += row[start + np.uint32(2)]
            thumbnail[0, y, x] += float32(b) * scale
            thumbnail[1, y, x] += float32(g) * scale
            thumbnail[2, y, x] += float32(r) * scale
    return thumbnail


@kernel()
def _widen(cells: np.ndarray, taps: np.ndarray, weights: np.ndarray, wide: np.ndarray) -> None:
    for plane in range(6):
        source, target = cells[plane], wide[plane]
        for x in range(len(weights)):
            target[x] = mix(source[taps[0, x]], source[taps[1, x]], weights[x])


@kernel()
def _render_row(
    row: np.ndarray,
    above: np.ndarray,
    below: np.ndarray,
    weight: float32,
    colour: tuple,
    black: float32,
    strength: float32,
    peak: float32,
    out: np.ndarray,
) -> None:
    # Straight-line code over contiguous rows, so that LLVM vectorises it.
    for x in range(above.shape[1]):
        b, g, r = shade(
            (float32(row[3 * x]), float32(row[3 * x + 1]), float32(row[3 * x + 2])),
            (
                mix(above[0, x], below[0, x], weight),
                mix(above[1, x], below[1, x], weight),
                mix(above[2, x], below[2, x], weight),
            ),
            (
                mix(above[3, x], below[3, x], weight),
                mix(above[4, x], below[4, x], weight),
                mix(above[5, x], below[5, x], weight),
            ),
            colour,
            black,
            strength,
            peak,
        )
        out[3 * x], out[3 * x + 1], out[3 * x + 2] = int32(b), int32(g), int32(r)


@kernel(
    [
        (frame, _F4[:, :, ::1], _F4[::1], *[_F4] * 3, frame.dtype[:, ::1], types.intp, types.intp)
        for frame in _FRAMES
    ]
)
def render(
    frame: np.ndarray,
    maps: np.ndarray,
    colour: np.ndarray,
    black: float32,
    strength: float32,
    peak: float32,
    out: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Shade rows `first` to `last` into `out`; `maps` is (6, h, w): gain, then offset."""
    height, width = frame.shape[0], frame.shape[1] // 3
    constants = to_fixed_tuple(colour, COLOUR_SIZE)  # a tuple cannot alias `out`
    taps, weights = np.empty((2, width), np.uint32), np.empty(width, float32)
    for x in range(width):
        taps[0, x], taps[1, x], weights[x] = map_position(x, width, maps.shape[2])
    above, below = np.empty((6, width), float32), np.empty((6, width), float32)
    widened = -2
    for y in range(first, last):
        top, bottom, weight = map_position(y, height, maps.shape[1])
        if top != widened:
            if top == widened + 1:
                above, below = below, above
            else:
                _widen(maps[:, top], taps, weights, above)
            _widen(maps[:, bottom], taps, weights, below)
            widened = top
        _render_row(frame[y], above, below, weight, constants, black, strength, peak, out[y])
