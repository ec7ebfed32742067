"""Arrays of the runtime and of the data, as training wants them."""

import numpy as np
import torch
from torch import Tensor

from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_train.networks.scene import THUMBNAIL, Reading


def to_tensor(bgr: np.ndarray) -> Tensor:
    """(height, width, 3) uint8 to (3, height, width) from 0 to 1."""
    return torch.from_numpy(np.ascontiguousarray(bgr.transpose(2, 0, 1))) / 255


def to_image(tensor: Tensor) -> np.ndarray:
    """The inverse of `to_tensor`."""
    return (255 * tensor.clamp(0, 1)).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()


def maps_of(reading: Reading) -> np.ndarray:
    """(3, size, size), from the reading of one picture."""
    return torch.cat(reading[:3], 1)[0].cpu().numpy()


def to_thumbnail(bgr: np.ndarray) -> np.ndarray:
    """The runtime's thumbnail, as an 8-bit picture."""
    return (255 * shrink(bgr, THUMBNAIL) + 0.5).astype(np.uint8).transpose(1, 2, 0)
