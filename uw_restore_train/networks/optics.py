"""The water's optics in one frame: attenuation, backscatter and veiling light.

The model is Akkaynak and Treibitz's (CVPR 2018), which is HybrUR's eq. 2, and holds in linear
light. A small network reads the coefficients off the darkest tones at each range (eq. 13).
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_restore_ros.engine.water import (
    backscatter_light,
    direct_transmission,
    to_coded,
    to_linear,
)
from uw_restore_train.networks.filters import Blur, mix, weighted_mean
from uw_restore_train.networks.view import MAP_SIZE, View

CELLS = MAP_SIZE // 2
WIDTH = 32
BLACK = 0.5 / 255  # added before a logarithm or a root


def _factor(log_coefficient: Tensor) -> Tensor:
    """e^-beta, kept from 0, where a power has no gradient."""
    return (-log_coefficient.clamp(max=3).exp()).exp()


class Coefficients(NamedTuple):
    """Each field is (batch, n, 1, 1), with n in COEFFICIENT_SIZES. All are per unit of range."""

    log_attenuation: Tensor  # beta_D
    log_scattering: Tensor  # beta_B
    stretch: Tensor  # of log range, whose spread one picture gives only roughly

    @classmethod
    def of(cls, numbers: Tensor) -> "Coefficients":
        return cls(*numbers[..., None, None].split(COEFFICIENT_SIZES, 1))

    def distance(self, log_range: Tensor) -> Tensor:
        return (self.stretch * log_range).clamp(max=3).exp()

    def transmission(self, log_range: Tensor) -> Tensor:
        return direct_transmission(self.distance(log_range), _factor(self.log_attenuation))

    def veiled(self, log_range: Tensor, open_water: Tensor) -> Tensor:
        """The share of the veiling light that the water before a surface sends to the camera."""
        z = self.distance(log_range)
        share = backscatter_light(z, torch.ones_like(z), _factor(self.log_scattering))
        return share + open_water * (1 - share)


COEFFICIENT_SIZES = (3, 3, 1)


class Clues(NamedTuple):
    """For the veiling light. Each is (batch, channels, CELLS, CELLS)."""

    log_light: Tensor  # the backscatter that each cell suggests, linear
    trust: Tensor
    log_range: Tensor
    open_water: Tensor


def _layer(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU())


class OpticsNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(nn.Conv2d(15, 16, 1), nn.ReLU())
        self.middle = nn.Sequential(_layer(16, WIDTH, 2), _layer(WIDTH, WIDTH, 2))
        self.whole = nn.Sequential(nn.Linear(2 * WIDTH + 16, 96), nn.ReLU(), nn.Linear(96, WIDTH))
        self.context = _layer(WIDTH, 16, 1)
        self.cells = nn.Sequential(nn.ReLU(), nn.Conv2d(16, 16, 1), nn.ReLU(), nn.Conv2d(16, 4, 1))
        self.numbers = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, 8))
        self.spread = Blur(CELLS, MAP_SIZE, 0.1)

    def forward(self, view: View) -> tuple[Tensor, Clues]:
        """Return the numbers of `Coefficients`, and the clues to the veiling light."""
        clear = -functional.max_pool2d(-view.clear, 2)
        dark = -functional.max_pool2d(-torch.minimum(view.darkest, view.sample), 2)
        means = functional.avg_pool2d(
            torch.cat([view.colour, view.log_range, view.open_water], 1), 2
        )
        colour, log_range, open_water = means.split((3, 1, 1), 1)
        both = torch.cat([dark, colour], 1)
        logarithms = (both + 0.03).log()
        level = weighted_mean(logarithms[:, 3:], clear)
        own = 2 * (logarithms - torch.cat([level, level], 1))
        contrast = 0.7 * (colour - dark + 0.004).log() + 2
        planes = [own, contrast, 4 * colour - 1.5, log_range, 2 * open_water - 1]
        fine = self.fine(torch.cat([torch.cat(planes, 1) * clear, clear], 1))
        middle = self.middle(fine)
        summary = [middle.mean((2, 3)), middle.amax((2, 3)), weighted_mean(fine, clear).flatten(1)]
        whole = self.whole(torch.cat(summary, 1))
        context = self.context(middle + whole[..., None, None])
        cells = self.cells(fine + functional.interpolate(context, CELLS, mode="bilinear"))
        correction, trust = cells.split((3, 1), 1)
        log_light = to_linear(mix(dark, colour, open_water) + 4 * BLACK).log() + correction
        clues = Clues(log_light, (4 * trust.tanh()).exp() * clear, log_range, open_water)
        return bounded(self.numbers(whole)), clues

    def veiling_light(self, optics: Coefficients, clues: Clues) -> Tensor:
        """(batch, 3, MAP_SIZE, MAP_SIZE), linear: what each place would show with no surface."""
        share = optics.veiled(clues.log_range, clues.open_water) + 1e-4
        return self.spread(clues.log_light - share.log(), clues.trust).clamp(max=0.5).exp()


def bounded(free: Tensor) -> Tensor:
    """Bound the coefficients, and keep their order: no water passes red as well as its best."""
    turbidity, greenness, redness, ratio, tint, stretch = free.split((1, 1, 1, 1, 3, 1), 1)
    turbidity, greenness = 4.5 * (turbidity / 3).tanh() - 1, 0.7 * greenness.tanh()
    blue, green = greenness.relu(), (-greenness).relu()
    order = torch.cat([blue, green, greenness.abs() * 0.5 + 1.6 * redness.sigmoid()], 1)
    scattering = turbidity + 0.5 * order + ratio.tanh() + 0.5 * tint.tanh()
    return torch.cat([turbidity + order, scattering, 1.8 * stretch.sigmoid()], 1)


def modelled_backscatter(
    optics: Coefficients, veiling_light: Tensor, log_range: Tensor, open_water: Tensor
) -> Tensor:
    """Gamma-coded."""
    return to_coded(veiling_light * optics.veiled(log_range, open_water) + 1e-7)


def backscatter(
    optics: Coefficients,
    veiling_light: Tensor,
    colour: Tensor,
    log_range: Tensor,
    open_water: Tensor,
) -> Tensor:
    """Gamma-coded like the picture `colour`. It is all the light in open water, and never more."""
    modelled = modelled_backscatter(optics, veiling_light, log_range, open_water)
    return mix(torch.minimum(modelled, colour), colour, open_water * open_water)


def haze(optics: Coefficients, view: View) -> Tensor:
    """(batch, 1): the share of the light that the water takes from the surfaces in view.

    It is of the colour that passes best. With no surface in view it is 1.
    """
    passed = optics.transmission(view.log_range).amax(1, keepdim=True)
    seen = weighted_mean(1 - view.open_water, view.clear)
    return (1 - weighted_mean(passed, view.surface) * (20 * seen).tanh()).flatten(1)
