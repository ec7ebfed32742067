"""Restoring straight into the memory that is sent, which saves a copy of every frame."""

import numpy as np

from uw_restore_ros import Restorer, Result
from uw_restore_ros.live.ends import NO_AID, Aid


def restore_onto(
    canvas: np.ndarray | None, restorer: Restorer, raw: np.ndarray, stamp: float, aid: Aid = NO_AID
) -> Result:
    """Draw in the uint8 BGR canvas if the frame is of that kind. Without one, make only maps."""
    direct = canvas is not None and (raw.shape, raw.dtype) == (canvas.shape, canvas.dtype)
    known = aid.known if restorer.model.has_depth else None
    out, render = canvas if direct else None, canvas is not None
    return restorer.restore(raw, stamp, out=out, render=render, water=aid.water, known=known)
