"""A user's mask, as the estimator takes it."""

import cv2
import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_STILL_PIXELS

LEAST_SCENE = 0.05  # share of the frame; fewer cells say too little of the water


def scene_cells(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return float32 cells of `shape`: 1 where every pixel of `mask` under the cell is nonzero."""
    if not isinstance(mask, np.ndarray) or mask.dtype.kind not in "buif":
        raise RestoreError("mask must be a NumPy array of numbers, nonzero where the scene is.")
    if mask.ndim < 2 or mask.shape[2:] not in ((), (1,), (3,)) or not mask.size:
        raise RestoreError(f"mask must be a grey or BGR image, not of shape {mask.shape}.")
    if mask.shape[0] * mask.shape[1] > MAX_STILL_PIXELS:
        raise RestoreError(f"mask is over the limit of {MAX_STILL_PIXELS // 10**6} megapixels.")
    hidden = np.asarray(~np.atleast_3d(mask).any(2), np.float32)
    share = cv2.resize(hidden, shape[:1:-1], interpolation=cv2.INTER_AREA)
    cells = (share < 1e-6).astype(np.float32)
    if cells.mean() < LEAST_SCENE:
        raise RestoreError(
            f"mask leaves under {LEAST_SCENE:.0%} of the frame. "
            "Paint the scene white, and what is to be left out black."
        )
    return cells.reshape(shape)
