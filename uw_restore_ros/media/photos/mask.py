"""A mask as users paint it: white on the scene, and black on what is to be left out."""

from pathlib import Path

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.reader import read_photo


def read_mask(path: Path) -> np.ndarray:
    """Return True on the scene. The line is drawn halfway, as JPEG and soft brushes leave grey."""
    photo = read_photo(path)
    if photo.alpha is not None and photo.alpha.min() < np.iinfo(photo.alpha.dtype).max:
        raise RestoreError(
            f"The mask {path} has transparent parts, which could mean either side. "
            "Flatten it, with the scene white and the rest black."
        )
    level = np.atleast_3d(photo.pixels).max(2)
    return np.asarray(level > level.max() // 2)
