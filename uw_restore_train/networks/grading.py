"""From the colour's numbers and the picture's surroundings to the gain and offset maps.

Each step changes one affine map of the raw pixel, cell by cell, so that it can be trained on a
few patches of a picture.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from uw_restore_ros.engine.pixels import CURVE_TERMS
from uw_restore_train.networks.filters import Blur, mix, ramp, weighted_mean, widened
from uw_restore_train.networks.steady import LEVEL
from uw_restore_train.networks.view import MAP_SIZE, View
from uw_restore_train.networks.water import COLOUR_SIZES, MID_GREY, NOISE_FLOOR, Colour
from uw_restore_train.physics import Grade, plain_grade, tone_curve

WHITE = 1.04  # highlights are pressed down to this
SPECKLE = 1.0  # the most that flat open water's noise may grow before the curve
CLEAR_CONTRAST = 0.135  # the mean distance from their surroundings that clarity gives pixels
CLARITY_GAINS = (1.5, 3.5)
CLEAR_CHROMA = 0.55  # share of that gain for differences of colour, which are mostly noise
MOST_LIFT = 5.0


class Surroundings(NamedTuple):
    """Maps that do not depend on the colour's numbers. Colours are the raw picture's."""

    gain: Tensor  # of the dehazing
    offset: Tensor
    around: Tensor  # the mean colour
    highlight: Tensor
    water: Tensor  # the mean colour, closer by
    lighting: Tensor  # the logarithm of how much brighter a region is than the whole frame
    contrast: Tensor
    flat: Tensor  # 1 in open water with nothing in it


SURROUNDING_SIZES = (3, 3, 3, 3, 3, 1, 1, 1)


class Surveyor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.close = Blur(MAP_SIZE, MAP_SIZE, 0.027)
        self.around = Blur(MAP_SIZE, MAP_SIZE, 0.05)
        self.broad = Blur(MAP_SIZE, MAP_SIZE, 0.1)

    def nearby(self, view: View) -> Tensor:
        return self.close(view.colour, view.clear)

    def forward(self, view: View, gain: Tensor, offset: Tensor, nearby: Tensor) -> Surroundings:
        around = self.around(view.colour, view.clear)
        contrast = self.around((view.sample - around).abs().mean(1, keepdim=True), view.clear)
        brightness = (gain * view.colour + offset).mean(1, keepdim=True).relu() + 0.05
        lighting = self.broad(brightness, view.clear) / weighted_mean(brightness, view.clear)
        detail = ((view.colour - nearby).abs() + 0.3 * (view.brightest - view.darkest)).mean(
            1, True
        )
        surface = ramp(view.open_water, 0.75, 0.25)
        busy = torch.maximum(ramp(detail, 3 * LEVEL, 7 * LEVEL) * view.clear, surface)
        flat = 1 - ramp(self.close(busy), 0.1, 0.6)
        highlight = self.close(widened(view.colour * view.clear, 2))
        return Surroundings(gain, offset, around, highlight, nearby, lighting.log(), contrast, flat)


def _about(grade: Grade, factor: Tensor, pivot: Tensor) -> Grade:
    """Scale the result's distance from `pivot`."""
    return grade._replace(gain=factor * grade.gain, offset=factor * (grade.offset - pivot) + pivot)


def _applied(grade: Grade, colour: Tensor) -> Tensor:
    return grade.gain * colour + grade.offset


def graded(numbers: Tensor, near: Surroundings) -> Grade:
    """Dehaze, subtract the black level, balance the white, and keep the highlights' detail."""
    colour = Colour(*numbers[..., None, None].split(COLOUR_SIZES, 1))
    follows, opposes = (colour.evenness * near.lighting).exp().split(1, 1)
    black = (colour.black_level - NOISE_FLOOR) * follows + NOISE_FLOOR
    balance = colour.white_balance / opposes
    grade = Grade(
        gain=balance * near.gain,
        offset=balance * (near.offset - black),
        matrix=colour.matrix.reshape(-1, 3, 3),
        curve=tone_curve(colour.curve.reshape(-1, 3, CURVE_TERMS)),
    )
    grade = _about(grade, colour.local_contrast, _applied(grade, near.around))
    pivot = _applied(grade, near.around).clamp(0.0, MID_GREY)
    excess = ((_applied(grade, near.highlight) - pivot) / (WHITE - pivot)).amax(1, keepdim=True)
    return _about(grade, 1 / excess.clamp(min=1), pivot)


def faded(grade: Grade, amount: Tensor) -> Grade:
    """At `amount` 0, (batch, 1), it leaves a picture as it is."""
    plain = plain_grade(torch.ones_like(grade.gain), torch.zeros_like(grade.offset))
    parts = zip(plain, grade, strict=True)
    return Grade(*(mix(a, b, amount.view(-1, *[1] * (b.ndim - 1))) for a, b in parts))


def clarified(grade: Grade, near: Surroundings, clarity: Tensor) -> Grade:
    """Lift what is dark, then raise local contrast where it is low."""
    clarity, around = clarity[..., None, None], _applied(grade, near.around).relu()
    dimness = (MID_GREY / (around.mean(1, keepdim=True) + 0.02)).clamp(1.0, MOST_LIFT)
    lift = (0.7 * clarity * dimness.log()).exp()
    contrast = lift * near.contrast * grade.gain.mean(1, keepdim=True)
    wanted = (CLEAR_CONTRAST / (contrast + 0.005)).clamp(*CLARITY_GAINS)
    lifted = grade._replace(gain=lift * grade.gain, offset=lift * grade.offset)
    around = _applied(lifted, near.around)
    sharpened = _about(lifted, (clarity * wanted.log()).exp(), around)
    # The matrix takes colour out of everything, and the offset puts the surroundings' back.
    kept = 1 - (1 - CLEAR_CHROMA) * clarity
    paler = kept[0] * grade.matrix + (1 - kept[0]) * grade.matrix.mean(2, keepdim=True)
    chroma = (1 / kept - 1) * (around - around.mean(1, keepdim=True))
    return sharpened._replace(offset=sharpened.offset + chroma, matrix=paler)


def quietened(grade: Grade, near: Surroundings) -> Grade:
    """In flat open water, grade the smooth part alone, so that speckle and blocks do not grow."""
    spread = (grade.matrix * grade.matrix).sum(1).sqrt()[..., None, None]
    excess = near.flat * (grade.gain - SPECKLE / spread).relu()
    return grade._replace(gain=grade.gain - excess, offset=grade.offset + excess * near.water)
