"""What every model is to the runtime: a graph from a thumbnail and a state to a grade."""

from typing import NamedTuple

from torch import Tensor, nn

from uw_restore_train.networks.steady import Layout
from uw_restore_train.physics import Grade


class Depth(NamedTuple):
    range: Tensor  # (1, 1, h, w), proportional to distance
    open_water: Tensor  # the same shape, 0 to 1
    backscatter: Tensor  # (1, 3, h, w), gamma-coded


class Findings(NamedTuple):
    """What format 2 adds."""

    obstruction: Tensor  # like range, 0 to 1
    status: Tensor  # (1, 3): haze, then how far the camera is under water and has a scene in sight
    black: Tensor  # (1, 1): pixels darker than this are left as they are


class Estimate(NamedTuple):
    grade: Grade
    state: Tensor
    depth: Depth | None
    findings: Findings | None = None


class Estimator(nn.Module):
    """`forward(thumbnail, state, control)` estimates one frame. Format 2 adds `mask` and `known`.

    No control flow may depend on values, since a CUDA graph replays it.
    """

    format = 1
    size: int  # of the thumbnail
    layout: Layout

    @property
    def backbone(self) -> dict[str, Tensor]:
        """Frozen weights that are not ours to save or ship."""
        return {}
