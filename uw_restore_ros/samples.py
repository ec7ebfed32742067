"""Pixels of 8 and 16 bits."""

import cv2
import numpy as np


def to_bgr8(image: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Convert grey or 16-bit pixels to uint8 BGR, in `out` if given."""
    if image.dtype == np.uint16:
        image = cv2.convertScaleAbs(image, out if image.ndim == 3 else None, 1 / 257)
    if image.ndim == 2:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR, out)
    if out is None:
        return image
    if not np.may_share_memory(image, out):
        out[...] = image
    return out
