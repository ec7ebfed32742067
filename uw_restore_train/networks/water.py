"""The colour of a dehazed picture: a few dozen numbers, read from its statistics."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from uw_restore_ros.engine.pixels import CURVE_TERMS
from uw_restore_train.networks.statistics import FEATURES, Statistics
from uw_restore_train.physics import DEGREE

MOST_GAIN = 10.0
NOISE_FLOOR = 2.5 / 255  # always subtracted, so that black water stays black at any gain
MID_GREY = 0.45
# The two sets of pairs were retouched in two styles. A restorer uses this blend of them.
STYLE = (0.95, 0.05)
STYLES = len(STYLE)
JITTER = 0.07  # noise on the features in training, or they would single out each of so few pairs


class Colour(NamedTuple):
    """Each field is (batch, n), with n in COLOUR_SIZES. Any blend of two is one too."""

    black_level: Tensor  # what dehazing left of the backscatter: that before the near surfaces
    white_balance: Tensor  # the gain that undoes their attenuation, and the sunlight's
    evenness: Tensor  # how far the black level follows the lighting, and the gain opposes it
    local_contrast: Tensor
    matrix: Tensor
    curve: Tensor  # Bezier heights


COLOUR_SIZES = (3, 3, 2, 1, 9, 3 * CURVE_TERMS)
CORRECTIONS = (3, 1, 3, 1, 2, 1, 9, DEGREE, 3 * DEGREE)


class WaterNetwork(nn.Module):
    """Several small perceptrons, averaged. They correct what the statistics alone suggest."""

    def __init__(self, members: int = 6, width: int = 96) -> None:
        super().__init__()
        sizes = [(FEATURES + STYLES, width), (width, width), (width, sum(CORRECTIONS))]
        self.weights = nn.ParameterList(
            torch.randn(members, inputs, outputs) * scale / inputs**0.5
            for (inputs, outputs), scale in zip(sizes, (1, 1, 0.01), strict=True)
        )
        self.biases = nn.ParameterList(torch.zeros(members, 1, outputs) for _, outputs in sizes)
        self.dropout = nn.Dropout(0.1)

    def forward(self, statistics: Statistics, style: Tensor | None = None) -> Tensor:
        """Return the numbers of `Colour`, in each sample's `style` or else in STYLE."""
        if style is None:
            style = statistics.shape.new_tensor([STYLE] * len(statistics.shape))
        features = statistics.features()
        if self.training:
            features = features + JITTER * torch.randn_like(features)
        x = torch.cat([features, style], 1)[None]
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            x = (self.dropout(nn.functional.silu(x)) if layer else x) @ weight + bias
        if self.training:  # each member learns alone, or their errors would not be independent
            rows = torch.arange(x.shape[1], device=x.device)
            return _corrected(statistics, x[rows % len(x), rows].float())
        return _corrected(statistics, x.mean(0))


def _corrected(statistics: Statistics, corrections: Tensor) -> Tensor:
    tint, exposure, balance, contrast, even, local, mixing, tone, tints = corrections.split(
        CORRECTIONS, 1
    )
    gain = stretch_gain(statistics, (balance + contrast).exp())
    level = MID_GREY * (0.5 * (tint + exposure)).exp()  # where the mean is to land
    colour = Colour(
        black_level=(statistics.mean - level / gain).clamp(min=NOISE_FLOOR),
        white_balance=gain,
        evenness=(0.5 * even).tanh(),
        local_contrast=1 + 0.4 * (local - 2).sigmoid(),
        matrix=grey_keeping_matrix(mixing).flatten(1),
        curve=rising_heights(tone[:, None] + 0.5 * tints.view(-1, 3, DEGREE)).flatten(1),
    )
    return torch.cat(colour, 1)


def stretch_gain(statistics: Statistics, correction: Tensor) -> Tensor:
    """The gain that spreads each channel's tones over the scale, softly held under MOST_GAIN."""
    span = 0.5 * (statistics.brightest - statistics.darkest) + 2 * statistics.spread
    wanted = 0.9 * correction / (span + 0.03)
    return wanted / (1 + (wanted / MOST_GAIN) ** 4) ** 0.25


def grey_keeping_matrix(mixing: Tensor) -> Tensor:
    """(batch, 3, 3), with rows that sum to 1."""
    identity = torch.eye(3, device=mixing.device)
    mixing = 1.2 * mixing.tanh().view(-1, 3, 3) * (1 - identity)
    return identity + mixing - identity * mixing.sum(2, keepdim=True)


def rising_heights(logits: Tensor) -> Tensor:
    """Bezier heights that rise from 0 to 1."""
    return logits.softmax(2) @ torch.ones(DEGREE, CURVE_TERMS, device=logits.device).triu(1)
