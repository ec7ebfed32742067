"""What a model knows of a thumbnail's colours: fixed statistics, with nothing to learn."""

from typing import NamedTuple

import torch
from torch import Tensor

from uw_restore_train.networks.filters import take, weighted_mean
from uw_restore_train.networks.view import View

TAIL, MIDDLE = (0.003, 0.015, 0.05), (0.25, 0.5, 0.75)
QUANTILES = (*TAIL, *MIDDLE, *(1 - share for share in reversed(TAIL)))
MIDDLE_STRIDE = 7
COLOUR_ROWS = len(QUANTILES) + 6
SHAPES = 10
FEATURES = 2 * 3 * COLOUR_ROWS + SHAPES


class Statistics(NamedTuple):
    colours: Tensor  # (batch, COLOUR_ROWS, 3): some rows are named below
    shape: Tensor  # (batch, SHAPES): channel correlations and shares of the frame

    @property
    def darkest(self) -> Tensor:
        return self.colours[:, 1]

    @property
    def brightest(self) -> Tensor:
        return self.colours[:, len(QUANTILES) - 2]

    @property
    def mean(self) -> Tensor:
        return self.colours[:, len(QUANTILES)]

    @property
    def spread(self) -> Tensor:
        return self.colours[:, len(QUANTILES) + 1]

    def features(self) -> Tensor:
        """(batch, FEATURES), each of about unit size."""
        colours = self.colours.flatten(1)
        return torch.cat([4 * colours - 1.2, 0.7 * (colours + 0.01).log() + 1, 2 * self.shape], 1)


def quantiles(pixels: Tensor, counted: Tensor) -> Tensor:
    """(batch, 3, QUANTILES) of the `pixels`, from 0 to 1, where `counted` is 1 and not 0.

    Sorting them all would take a sixth of the estimator's time. The tails are exact.
    """
    pixels, counted = pixels.flatten(2), counted.flatten(2)
    some = list(range(0, pixels.shape[2], MIDDLE_STRIDE))
    middle = _lowest(take(pixels, 2, some), take(counted, 2, some), MIDDLE)
    highest = 1 - _lowest(1 - pixels, counted, TAIL[::-1])
    return torch.cat([_lowest(pixels, counted, TAIL), middle, highest], 2)


def _lowest(values: Tensor, counted: Tensor, shares: tuple[float, ...]) -> Tensor:
    values = (values + (1 - counted)).clamp(max=1)  # the others go to the end
    ranked = values.topk(round(max(shares) * values.shape[2]) + 1, largest=False).values
    last = (counted.sum(2, keepdim=True) - 1).relu()
    return ranked.gather(2, (last * last.new_tensor(shares)).round().long().expand(-1, 3, -1))


def describe(view: View, gain: Tensor, offset: Tensor, nearby: Tensor, haze: Tensor) -> Statistics:
    """Of the view once dehazed by `gain` and `offset`."""
    pixels = (gain * view.sample + offset).clamp(0, 1)
    mean = weighted_mean(pixels, view.clear)
    deviation = pixels - mean
    spread = (weighted_mean(deviation * deviation, view.clear) + 1e-6).sqrt()
    standard = deviation / (spread + 0.005)
    top, bottom = pixels.amax(1, keepdim=True), pixels.amin(1, keepdim=True)
    planes = [
        gain * (view.brightest - view.darkest) * 0.5,  # fine detail
        gain * (view.colour - nearby).abs(),  # coarse detail
        standard * take(standard, 1, [1, 2, 0]) - 0.5,  # correlations
        (1 - top * (255 / 20)).relu(),  # black
        (top * 10 - 9).relu(),  # burnt out
        top - bottom,  # saturation
        bottom,  # the dark channel
        view.log_range.abs() * 0.5,
        view.open_water,
    ]
    fine, coarse, shape = weighted_mean(torch.cat(planes, 1), view.clear).split((3, 3, 9), 1)
    farness = (2 * view.log_range).sigmoid()
    far, near = (weighted_mean(pixels, view.clear * w * w) for w in (farness, 1 - farness))
    rows = torch.cat([mean, spread, fine, coarse, far, near], 2)[..., 0]
    colours = torch.cat([quantiles(pixels, view.clear.round()), rows], 2)
    return Statistics(colours.transpose(1, 2), torch.cat([shape.flatten(1), haze - 0.5], 1))
