"""A thumbnail and its reading on the grid of the gain maps, with the obstructions left out."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from uw_restore_ros.engine.known import GUESSED
from uw_restore_train.networks.filters import ramp, weighted_mean, widened
from uw_restore_train.networks.scene import THUMBNAIL, Reading

MAP_SIZE = THUMBNAIL // 4
# The outermost cells never count, as a bar of a few pixels is too thin to be found.
INSIDE = functional.pad(torch.ones(1, 1, MAP_SIZE - 2, MAP_SIZE - 2), (1, 1, 1, 1))
HIDDEN = 1e-4  # the weight of an obstructed cell; a frame with no other is still defined
IN_DOUBT = 1.0  # added to the logit of open water, until 1% of surfaces are taken for it


class View(NamedTuple):
    """Each field is (batch, channels, MAP_SIZE, MAP_SIZE). Colours are gamma-coded."""

    colour: Tensor  # each cell's mean
    sample: Tensor  # one pixel of each cell, for what a mean would hide
    darkest: Tensor  # of the cell's quarters
    brightest: Tensor
    log_range: Tensor  # its mean over the surfaces is 0
    open_water: Tensor  # 0 to 1
    clear: Tensor  # 1, or HIDDEN at and beside an obstruction

    @property
    def surface(self) -> Tensor:
        """How far each cell counts as a surface."""
        return self.clear * (1.01 - self.open_water)


VIEW_SIZES = (3, 3, 3, 3, 1, 1, 1)


def scene_maps(thumbnail: Tensor, reading: Reading) -> Tensor:
    """Log range, then open water and obstruction from 0 to 1."""
    # No water veils an obstruction, so a faint tag or label out in the murk is none.
    some = thumbnail[..., ::2, ::2]
    standing_out = (some - some.mean((2, 3), keepdim=True)).abs().amax(1, keepdim=True)
    obstruction = reading.obstruction.sigmoid() * ramp(widened(standing_out), 0.04, 0.08)
    open_water = (reading.open_water + IN_DOUBT).sigmoid()
    return torch.cat([reading.log_range, open_water, obstruction], 1)


def with_known(maps: Tensor, known: Tensor) -> Tensor:
    """`scene_maps`, with range from `known`, which is log metres and then a weight from 0 to 1."""
    (log_range, open_water, obstruction), (log_metres, weight) = maps.split(1, 1), known.split(1, 1)
    open_water = open_water * ramp(weight, 1, GUESSED)
    weight, difference = weight * (1 - open_water), log_metres - log_range
    # The exporter drops `weighted_mean`'s own guard against weights that are all 0.
    log_range = log_range + weight * (difference - weighted_mean(difference, weight + 1e-6))
    return torch.cat([log_range, open_water, obstruction], 1)


def view_of(thumbnail: Tensor, maps: Tensor, half: Tensor | None = None) -> tuple[View, Tensor]:
    """Also return the log range that the view takes for its 0.

    `maps` are `scene_maps`, and `half` is the thumbnail at their size, if that is at hand.
    """
    half = functional.avg_pool2d(thumbnail, 2) if half is None else half
    log_range, open_water = functional.avg_pool2d(maps[:, :2], 2).split(1, 1)
    hidden = ramp(widened(functional.max_pool2d(maps[:, 2:], 2)), 0.25, 0.6)
    view = View(
        colour=functional.avg_pool2d(half, 2),
        sample=thumbnail[..., 2::4, 2::4],
        darkest=-functional.max_pool2d(-half, 2),
        brightest=functional.max_pool2d(half, 2),
        log_range=log_range,
        open_water=open_water,
        clear=(1 - hidden) * INSIDE.to(hidden.device) + HIDDEN,
    )
    middle = weighted_mean(log_range, view.surface)
    return view._replace(log_range=log_range - middle), middle
