"""8-bit 4:2:0 of an even size to BGR and back, in one pass each. Nearly all video is that.

Planes come with their padding, and BGR as (height, 3 * width). Matrices are affine, 3x4.
"""

import numpy as np
from numba import types
from numpy import float32, int32

from uw_restore_ros.engine.compiling import kernel

_IN, _OUT = (types.Array(types.uint8, 2, "C", readonly=fixed) for fixed in (True, False))
_MATRIX = types.Array(types.float32, 2, "C")


@kernel()
def _level(value: float32) -> np.uint8:
    return np.uint8(int32(min(max(value + float32(0.5), float32(0)), float32(255))))


@kernel([(_IN, _IN, _IN, _MATRIX, _OUT)])
def from_420(y: np.ndarray, u: np.ndarray, v: np.ndarray, m: np.ndarray, bgr: np.ndarray) -> None:
    width, gain = bgr.shape[1] // 3, m[0, 0]  # luma counts the same in each channel
    tints = np.empty((3, width), float32)
    blue, green, red = tints[0], tints[1], tints[2]
    for half in range(len(bgr) // 2):
        us, vs = u[half], v[half]
        for channel in range(3):
            tint, of_u, of_v, offset = tints[channel], m[channel, 1], m[channel, 2], m[channel, 3]
            for x in range(width // 2):
                tint[2 * x] = tint[2 * x + 1] = of_u * us[x] + of_v * vs[x] + offset
        for row in range(2 * half, 2 * half + 2):
            lumas, pixels = y[row], bgr[row]
            for x in range(width):
                luma = gain * lumas[x]
                pixels[3 * x] = _level(luma + blue[x])
                pixels[3 * x + 1] = _level(luma + green[x])
                pixels[3 * x + 2] = _level(luma + red[x])


@kernel([(_IN, _MATRIX, _OUT, _OUT, _OUT)])
def to_420(bgr: np.ndarray, m: np.ndarray, y: np.ndarray, u: np.ndarray, v: np.ndarray) -> None:
    width = bgr.shape[1] // 3
    sums = np.empty(3 * width, np.uint16)
    planes = np.empty((3, width), np.uint16)
    blue, green, red = planes[0], planes[1], planes[2]
    for half in range(len(bgr) // 2):
        b, g, r, offset = m[0, 0], m[0, 1], m[0, 2], m[0, 3]
        for row in range(2 * half, 2 * half + 2):
            lumas, pixels = y[row], bgr[row]
            for x in range(width):
                luma = b * pixels[3 * x] + g * pixels[3 * x + 1] + r * pixels[3 * x + 2]
                lumas[x] = _level(luma + offset)
        upper, lower = bgr[2 * half], bgr[2 * half + 1]
        for x in range(3 * width):
            sums[x] = upper[x] + lower[x]
        for x in range(width):
            blue[x], green[x], red[x] = sums[3 * x], sums[3 * x + 1], sums[3 * x + 2]
        for index in (1, 2):
            chroma, quarter = u[half] if index == 1 else v[half], float32(0.25)
            b, g, r, offset = m[index, 0], m[index, 1], m[index, 2], m[index, 3]
            for x in range(width // 2):
                total = b * float32(int32(blue[2 * x] + blue[2 * x + 1]))
                total += g * float32(int32(green[2 * x] + green[2 * x + 1]))
                total += r * float32(int32(red[2 * x] + red[2 * x + 1]))
                chroma[x] = _level(quarter * total + offset)
