"""Restoring straight into the memory that is sent, which saves a copy of every frame."""

import numpy as np

from uw_restore_ros import Restorer, Result


def restore_onto(
    canvas: np.ndarray | None, restorer: Restorer, raw: np.ndarray, stamp: float
) -> Result:
    """Draw in the uint8 BGR canvas if the frame is of that kind. Without one, make only maps."""
    direct = canvas is not None and (raw.shape, raw.dtype) == (canvas.shape, canvas.dtype)
    return restorer.restore(raw, stamp, out=canvas if direct else None, render=canvas is not None)
