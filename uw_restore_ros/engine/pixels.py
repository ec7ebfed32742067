"""The per-pixel arithmetic, which Numba compiles into both the CPU and the CUDA kernels.

A frame is a (height, 3 * width) array of interleaved BGR. Everything is cast to float32, because
Numba would otherwise widen to float64 and halve the speed.
"""

from typing import Any

from numba.extending import register_jitable
from numpy import float32

CURVE_TERMS = 8
COLOUR_SIZE = 9 + 3 * CURVE_TERMS  # the matrix by rows, then each channel's curve from x^0 up
BLACK_EDGE = float32(4)  # restoration sets in over the last quarter below `black`
TINY = float32(1e-6)

Colour = tuple[float32, float32, float32]


@register_jitable
def map_position(pixel: int, length: int, cells: int) -> tuple[int, int, float32]:
    """The two map cells around a pixel's centre and the second one's weight (bilinear)."""
    centre = (float32(pixel) + float32(0.5)) * (float32(cells) / float32(length)) - float32(0.5)
    position = min(max(centre, float32(0)), float32(cells - 1))
    first = int(position)
    return first, min(first + 1, cells - 1), position - float32(first)


@register_jitable
def mix(first: float32, second: float32, weight: float32) -> float32:
    return first + weight * (second - first)


@register_jitable(forceinline=True)
def _graded(colour: Any, channel: int, b: float32, g: float32, r: float32) -> float32:
    row = 3 * channel
    x = colour[row] * b + colour[row + 1] * g + colour[row + 2] * r
    x = min(max(x, float32(0)), float32(1))
    curve = 9 + CURVE_TERMS * channel
    y = colour[curve + CURVE_TERMS - 1]
    for power in range(CURVE_TERMS - 2, -1, -1):
        y = y * x + colour[curve + power]
    return min(max(y, float32(0)), float32(1))


@register_jitable(forceinline=True)
def shade(
    pixel: Colour,
    gain: Colour,
    offset: Colour,
    colour: Any,
    black: float32,
    strength: float32,
    peak: float32,
) -> Colour:
    """`curve(matrix @ (gain * pixel + offset))` at `strength`, in levels, plus a half to round.

    `pixel` is in levels, and `gain` is for one level.
    What is darker than `black`, such as a bar, is in front of the water and stays as it is.
    """
    edge = BLACK_EDGE / (black + TINY)
    darkness = black * edge - max(pixel[0], pixel[1], pixel[2]) * (edge / peak)
    strength -= strength * min(max(darkness, float32(0)), float32(1))
    b = gain[0] * pixel[0] + offset[0]
    g = gain[1] * pixel[1] + offset[1]
    r = gain[2] * pixel[2] + offset[2]
    kept, span = float32(1) - strength, strength * peak
    return (
        span * _graded(colour, 0, b, g, r) + (kept * pixel[0] + float32(0.5)),
        span * _graded(colour, 1, b, g, r) + (kept * pixel[1] + float32(0.5)),
        span * _graded(colour, 2, b, g, r) + (kept * pixel[2] + float32(0.5)),
    )
