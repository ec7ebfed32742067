"""The lens that estimated range stands for.

A picture does not tell its field of view, so a model gives range as the usual lens would see the
same depth. Where the real lens is known, `obliquity` takes that one out again.
"""

from functools import lru_cache

import numpy as np

USUAL_VIEW = (0.45, 0.3)  # tangents of half the field of view, across and down


@lru_cache(maxsize=4)
def obliquity(width: int, height: int, view: tuple[float, float] = USUAL_VIEW) -> np.ndarray:
    """Range along each pixel's ray, over depth along the optical axis."""
    x = view[0] * np.linspace(-1, 1, width, dtype=np.float32)
    y = view[1] * np.linspace(-1, 1, height, dtype=np.float32)[:, None]
    factors = np.sqrt(1 + x * x + y * y, dtype=np.float32)
    factors.flags.writeable = False
    return factors
