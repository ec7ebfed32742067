"""Telling a picture that was drawn through a colour map, as sonars' are, from a photograph."""

import cv2
import numpy as np

# Those that pass through no water's own colours: not `ocean`, `winter` or `bone`.
_MAPS = (
    *(cv2.COLORMAP_JET, cv2.COLORMAP_TURBO, cv2.COLORMAP_RAINBOW, cv2.COLORMAP_HOT),
    *(cv2.COLORMAP_INFERNO, cv2.COLORMAP_MAGMA, cv2.COLORMAP_PLASMA),
    *(cv2.COLORMAP_VIRIDIS, cv2.COLORMAP_PARULA),
)
_SAMPLES = 24  # along each side
_NEAR = 16  # levels that JPEG may move a colour off its map
_SHARE = 0.65  # of the samples that lie on the map; 1,200 underwater photographs reach 0.39
_SPAN = 100  # of the map's 256 colours; a photograph can follow a short stretch


def is_false_colour(bgr: np.ndarray) -> bool:
    rows, columns = (np.linspace(0, side - 1, _SAMPLES).astype(int) for side in bgr.shape[:2])
    colours = bgr[np.ix_(rows, columns)].reshape(-1, 3).astype(np.float32)
    colours = colours[colours.max(axis=1) > _NEAR]  # a fan is drawn on black
    if bgr.dtype != np.uint8 or len(colours) < _SAMPLES:
        return False
    for code in _MAPS:
        table = cv2.applyColorMap(np.arange(256, dtype=np.uint8), code).reshape(256, 3)
        distances, places = cv2.batchDistance(colours, table.astype(np.float32), cv2.CV_32F, K=1)
        on_map = places[distances < _NEAR]
        if len(on_map) > _SHARE * len(colours) and np.ptp(np.percentile(on_map, (1, 99))) > _SPAN:
            return True
    return False
