"""When not to restore: in air there is no water to take out, and in empty water only noise."""

import torch
from torch import Tensor

from uw_restore_train.networks.filters import ramp, weighted_mean
from uw_restore_train.networks.steady import LEVEL, Memory
from uw_restore_train.networks.view import View

AT_ONCE = 1000.0
RELUCTANCE = 0.1  # share of the frame
RATE = 0.3  # of a fade, per time constant


def in_sight(view: View, nearby: Tensor) -> Tensor:
    """(batch, 1): the share of the frame that shows something."""
    fine = (view.brightest - view.darkest).mean(1, keepdim=True)
    coarse = (view.colour - nearby).mean(1, keepdim=True).abs()
    noise = 0.3 * weighted_mean(fine, view.clear).clamp(max=6 * LEVEL)
    structure = ramp(torch.minimum(coarse, fine) - noise, 0.1 * LEVEL, 0.7 * LEVEL)
    return weighted_mean(structure, view.clear).flatten(1)


def fades(memory: Memory, group: int, wet_logit: Tensor, share: Tensor) -> Tensor:
    """(1, 2): how far the camera is under water, and has something in sight.

    A sure answer is stored as 2, so that it must be contradicted for some seconds before anything
    changes. A wave looks like a cut, so even a cut does not hurry the fade in air.
    """
    wet = ramp(wet_logit, -3, -1) + ramp(wet_logit, -1, 0)  # in doubt, a vehicle is under water
    # A fish that swims into empty water is not enough to change that water's colour.
    empty = ramp(memory.recalled(group)[:, 1:], 0.02, 0) * (1 - memory.afresh)
    sight = ramp(share - RELUCTANCE * empty, 0.02, 0.07)
    new = torch.cat([wet, sight + ramp(sight, 0.9, 1)], 1)
    hurried = RATE + AT_ONCE * memory.afresh
    slow = torch.full_like(hurried, RATE)
    rise, fall = torch.cat([hurried + 2 * RATE, hurried], 1), torch.cat([slow, hurried], 1)
    return memory.slewed(group, new, rise, fall).clamp(max=1)
