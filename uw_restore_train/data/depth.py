"""Measured depth: float32 in any unit, with 0 where it is unknown."""

from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.depth_map import read_depth_map
from uw_restore_ros.media.photos.reader import is_image, read_photo
from uw_restore_train.data.folders import SHORT_SIDE


def read_depth(path: Path) -> np.ndarray:
    try:
        depth = np.maximum(read_depth_map(path), 0)
    except RestoreError:  # scale does not matter here, so 8 bits will do too
        if not is_image(path):
            raise
        pixels = np.atleast_3d(read_photo(path).pixels)
        grey = not np.ptp(pixels, axis=2).any()
        depth = pixels[..., 0] * np.float32(grey)
    if not depth.any():
        raise RestoreError(
            f"{path} must be a grey image of depth, with 0 only where it is unknown."
        )
    return depth


def load_depth(path: Path) -> np.ndarray:
    """No larger than training needs."""
    depth = read_depth(path)
    scale = SHORT_SIDE / min(depth.shape)
    size = round(scale * depth.shape[1]), round(scale * depth.shape[0])
    return depth if scale >= 1 else resized_depth(depth, size)


def resized_depth(depth: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Each pixel is the mean of the known ones that it covers."""
    both = np.dstack([depth, (depth > 0).astype(np.float32)])
    total, share = cv2.split(cv2.resize(both, size, interpolation=cv2.INTER_AREA))
    return np.divide(total, share, out=np.zeros_like(total), where=share > 1e-4)


def filled(depth: np.ndarray) -> np.ndarray:
    """Each unknown pixel takes the depth of the known one beside it."""
    if depth.all():
        return depth
    beside = ndimage.distance_transform_edt(depth == 0, return_distances=False, return_indices=True)
    return depth[tuple(beside)]
