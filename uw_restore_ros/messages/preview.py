"""Relative range as a picture."""

import cv2
import numpy as np


def colour_depth(depth: np.ndarray, no_surface: np.ndarray | None = None) -> np.ndarray:
    """Colour a range map as uint8 BGR: red is near, blue is far, the rest is black."""
    surface = np.ones(depth.shape, bool) if no_surface is None else ~no_surface
    if not surface.any():
        return np.zeros((*depth.shape, 3), np.uint8)
    near, far = np.percentile(depth[surface], (2, 98))
    nearness = np.clip((far - depth) / max(far - near, 1e-6), 0, 1)
    # Turbo's ends are dark enough to be taken for open water.
    picture = cv2.applyColorMap((16 + 224 * nearness).astype(np.uint8), cv2.COLORMAP_TURBO)
    picture[~surface] = 0
    return picture
