"""Labelled pictures side by side."""

from collections.abc import Mapping

import cv2
import numpy as np

from uw_restore_ros.samples import to_bgr8


def side_by_side(panels: Mapping[str, np.ndarray], *, width: int | None = None) -> np.ndarray:
    """Tile pictures under their labels as 8-bit BGR: up to three in a row, four as two by two.

    Each takes the shape of the first, at `width` pixels if that is given.
    """
    height, full_width = next(iter(panels.values())).shape[:2]
    width = width or full_width
    height = max(1, round(height * width / full_width))
    columns = len(panels) if len(panels) < 4 else 2
    rows = -(-len(panels) // columns)
    view = np.zeros((rows * height, columns * width, 3), np.uint8)
    for index, (label, picture) in enumerate(panels.items()):
        top, left = index // columns * height, index % columns * width
        tile = view[top : top + height, left : left + width]
        method = cv2.INTER_AREA if picture.shape[1] > width else cv2.INTER_LINEAR
        cv2.resize(to_bgr8(picture), (width, height), dst=tile, interpolation=method)
        _label(tile, label)
    return view


def _label(tile: np.ndarray, text: str) -> None:
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(0.4, tile.shape[1] / 1100)
    weight, margin = max(1, round(1.6 * scale)), round(10 * scale)
    (width, height), descent = cv2.getTextSize(text, font, scale, weight)
    tile[: height + descent + 2 * margin, : width + 2 * margin] //= 3
    origin = (margin, margin + height)
    cv2.putText(tile, text, origin, font, scale, (255, 255, 255), weight, cv2.LINE_AA)
