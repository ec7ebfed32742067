"""What `hybrur-paper` reads off a thumbnail by rule: its levels, and which channels to trust."""

from typing import NamedTuple

import torch
from torch import Tensor

from uw_restore_train.networks.filters import ramp

MOST_GAIN = 10
EMPTY, IN_SIGHT = 0.02, 0.08  # the widest span of a frame with nothing in it, and with a scene
TRUSTED_SPAN = 0.5  # a channel that spans less has lost some of its colour to noise
# Rows: what stands in for blue, green and red. Spectra are smooth, so red carries on half of the
# slope from blue to green. With green alone in its place, blue water would turn violet.
STAND_INS = ((0.0, 1.0, 0.0), (0.0, 1.0, 0.0), (-0.5, 1.5, 0.0))


class Levels(NamedTuple):
    """Each is (batch, 3, 1, 1). `(image - black) / span` fills the scale."""

    black: Tensor
    span: Tensor


def average(planes: Tensor) -> Tensor:
    return planes.mean((2, 3), keepdim=True)


def _highest(planes: Tensor) -> Tensor:
    """Near the top of each plane. Unlike a quantile it needs no sort, which TensorRT limits."""
    level = average(planes)
    for _ in range(5):
        excess = (planes - level).relu()
        level = level + 0.6 * average(excess * excess) / (average(excess) + 1e-6)
    return level


def levels_of(image: Tensor) -> Levels:
    """Where the gain is limited, the span is widened about the mean, so a flat frame stays put."""
    white, black = _highest(image), -_highest(-image)
    seen = white - black
    empty = ramp(seen.amax(1, keepdim=True), IN_SIGHT, EMPTY)
    span = torch.maximum(seen, empty).clamp(min=1 / MOST_GAIN)
    return Levels(black - (span - seen) * average(image), span)


def trust(image: Tensor, levels: Levels) -> Tensor:
    """(batch, 3, 1, 1): 0 for a channel that is faint or does not follow green, and up to 1."""
    deviation = image - average(image)
    with_green = average(deviation * deviation[:, 1:2]) + 1e-5
    slope = (with_green / with_green[:, 1:2]).clamp(0, 1)
    return slope.sqrt() * (levels.span / TRUSTED_SPAN).clamp(max=1)


def mixing_matrix(trusted: Tensor) -> Tensor:
    """(batch, 3, 3): fills in what each channel lacks from the others. Grey stays grey."""
    own = trusted[..., 0]
    return own * torch.eye(3, device=own.device) + (1 - own) * own.new_tensor(STAND_INS)
