"""Shrink and render on the CPU.

The kernels are serial and release the GIL, and callers bring their own threads: Numba's own pool
aborts the process when two threads enter it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numba import types
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy import float32, int32

from uw_restore_ros.engine.atomic import take
from uw_restore_ros.engine.backend import Tensors
from uw_restore_ros.engine.compiling import kernel
from uw_restore_ros.engine.pixels import COLOUR_SIZE, map_position, mix, shade

SAMPLES = 4  # per side of a thumbnail cell; a fixed count keeps the cost free of the frame's size
_BANDS = 16  # at least, for threads to share
_LANES = 16  # float32 values in a cache line, and in the widest vector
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


def renderer(
    bgr: np.ndarray, outputs: Tensors, strength: float, out: np.ndarray
) -> Callable[[], None]:
    """Return a call that shades `bgr` into `out`, as an estimator's `outputs` say.

    Threads that make it together share the work: each takes bands of rows until none is left.
    """
    grade = outputs["maps"], outputs["colour"], outputs.get("black", (0,))[0]
    taken = np.zeros(1, np.intp)
    return partial(_render, rows_of(bgr), *grade, strength, peak_of(out), rows_of(out), taken)


@kernel()
def _sample_position(sample: int, cells: int, length: int) -> int:
    """The pixel under the centre of a sample, along a side of `length` pixels and `cells` cells."""
    return (2 * sample + 1) * length // (2 * SAMPLES * cells)


@kernel([(frame, types.intp, _F4) for frame in _FRAMES])
def _shrink(frame: np.ndarray, size: int, peak: float32) -> np.ndarray:
    height, values = frame.shape
    thumbnail = np.empty((3, size, size), float32)
    starts = np.empty(size * SAMPLES, np.uint32)  # unsigned indices need no wrap-around check
    for sample in range(size * SAMPLES):
        starts[sample] = 3 * _sample_position(sample, size, values // 3)
    scale = float32(1) / (peak * float32(SAMPLES * SAMPLES))
    sums = np.empty(values, int32)
    for y in range(size):
        # Adding whole rows, in vectors, costs less than picking their samples one by one.
        first = frame[_sample_position(SAMPLES * y, size, height)]
        second = frame[_sample_position(SAMPLES * y + 1, size, height)]
        third = frame[_sample_position(SAMPLES * y + 2, size, height)]
        fourth = frame[_sample_position(SAMPLES * y + 3, size, height)]
        for x in range(values):
            sums[x] = first[x] + second[x] + third[x] + fourth[x]
        for x in range(size):
            b = g = r = 0
            for sample in range(SAMPLES):
                start = starts[x * SAMPLES + sample]
                b += sums[start]
                g += sums[start + np.uint32(1)]
                r += sums[start + np.uint32(2)]
            thumbnail[0, y, x] = float32(b) * scale
            thumbnail[1, y, x] = float32(g) * scale
            thumbnail[2, y, x] = float32(r) * scale
    return thumbnail


@kernel()
def _band_start(band: int, bands: int, height: int) -> int:
    """Bands end at the centres of a map's rows, so that each is widened only once."""
    return min(max(((2 * band - 1) * height + bands - 1) // (2 * bands), 0), height)


@kernel()
def _widen(
    above: np.ndarray,
    below: np.ndarray,
    scale: float32,
    starts: np.ndarray,
    weights: np.ndarray,
    wide: np.ndarray,
    slope: np.ndarray,
) -> None:
    """Enlarge a row of a map to `wide`, and its difference from the row below to `slope`."""
    for cell in range(len(above)):
        after = min(cell + 1, len(above) - 1)
        left, right = scale * above[cell], scale * above[after]
        left_slope, right_slope = scale * below[cell] - left, scale * below[after] - right
        for x in range(starts[cell], starts[cell + 1]):
            wide[x] = mix(left, right, weights[x])
            slope[x] = mix(left_slope, right_slope, weights[x])


@kernel()
def _render_row(
    row: np.ndarray,
    wide: np.ndarray,
    down: float32,
    colour: tuple,
    black: float32,
    strength: float32,
    peak: float32,
    out: np.ndarray,
) -> None:
    # Straight-line code over contiguous rows, so that LLVM vectorises it.
    for x in range(len(row) // 3):
        b, g, r = shade(
            (float32(row[3 * x]), float32(row[3 * x + 1]), float32(row[3 * x + 2])),
            (
                wide[0, x] + down * wide[6, x],
                wide[1, x] + down * wide[7, x],
                wide[2, x] + down * wide[8, x],
            ),
            (
                wide[3, x] + down * wide[9, x],
                wide[4, x] + down * wide[10, x],
                wide[5, x] + down * wide[11, x],
            ),
            colour,
            black,
            strength,
            peak,
        )
        out[3 * x], out[3 * x + 1], out[3 * x + 2] = int32(b), int32(g), int32(r)


@kernel(
    [
        (frame, _F4[:, :, ::1], _F4[::1], *[_F4] * 3, frame.dtype[:, ::1], types.intp[::1])
        for frame in _FRAMES
    ]
)
def _render(
    frame: np.ndarray,
    maps: np.ndarray,
    colour: np.ndarray,
    black: float32,
    strength: float32,
    peak: float32,
    out: np.ndarray,
    taken: np.ndarray,
) -> None:
    height, width = frame.shape[0], frame.shape[1] // 3
    constants = to_fixed_tuple(colour, COLOUR_SIZE)  # a tuple cannot alias `out`
    starts, weights = np.zeros(maps.shape[2] + 1, np.uint64), np.empty(width, float32)
    for x in range(width):
        cell, _, weights[x] = map_position(x, width, maps.shape[2])
        starts[cell + 1] = x + 1
    for cell in range(maps.shape[2]):  # in a small frame, some cells have no pixel
        starts[cell + 1] = max(starts[cell], starts[cell + 1])
    # Rows that start on a cache line are read faster.
    pitch = -(-width // _LANES) * _LANES
    room = np.empty(12 * pitch + _LANES, float32)
    spare = _LANES - np.intp(room.ctypes.data) // room.itemsize % _LANES
    wide, widened = room[spare : spare + 12 * pitch].reshape(12, pitch), -1
    in_place = frame.ctypes.data == out.ctypes.data
    bands = max(maps.shape[1], _BANDS)
    band = take(taken)
    while band <= bands:
        for y in range(_band_start(band, bands, height), _band_start(band + 1, bands, height)):
            top, bottom, down = map_position(y, height, maps.shape[1])
            for plane in range(6 * (top != widened)):
                scale = float32(1) / peak if plane < 3 else float32(1)
                above, below = maps[plane, top], maps[plane, bottom]
                _widen(above, below, scale, starts, weights, wide[plane], wide[6 + plane])
            widened = top
            row = frame[y].copy() if in_place else frame[y]  # LLVM would fall back to single pixels
            _render_row(row, wide, down, constants, black, strength, peak, out[y])
        band = take(taken)
