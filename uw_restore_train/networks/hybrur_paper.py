"""HybrUR (Yan et al., IEEE TIP 2023): its generators and its discriminator.

docs/papers.md lists the departures from the paper, and the reason for each.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from uw_restore_ros.errors import RestoreError
from uw_restore_train.networks.estimator import Depth, Estimate, Estimator
from uw_restore_train.networks.levels import Levels, average, levels_of, mixing_matrix, trust
from uw_restore_train.networks.steady import CELLS, Layout, Memory
from uw_restore_train.physics import Grade, before_curve, invert_water, plain_grade

NEAREST, USUAL, FARTHEST = 0.1, 1.5, 6.0  # range
MILD_WATER = (1.0, 1.7)  # logits of the attenuation and backscatter factors, with no head start
# How far a head start may be corrected: the logarithm of its gain, and its black in spans.
GAIN_LEEWAY, BLACK_LEEWAY = 0.17, 0.07


@dataclass
class Architecture:
    size: int = 64  # of the thumbnail; the paper's is 256
    width: int = 8  # of the first layers; the paper's is about 64
    half_size_range: bool = True  # the depth network sees half of `size`; the paper's is false
    least_veiling_light: float = 0.0  # the paper's is 0.6
    range_power: float = 0.2  # the water acts on range to this power; the paper's is 1
    head_start: bool = True  # the encoders correct a guess from the levels; the paper's is false
    mixing: bool = True  # faint channels borrow from the others; the paper's is false
    physical: bool = True  # Table I: false is CycleGAN, whose trunk paints pixels
    learn_range: bool = True  # Table I: false is uniform noise
    learn_veiling_light: bool = True  # Table I: false is 0.5
    learn_attenuation: bool = True  # Table I: false is 0.5
    learn_backscatter: bool = True  # Table I: false is 0.5
    joint_input: bool = True  # Table I: the factors' encoder sees range beside the image

    def __post_init__(self) -> None:
        if self.size < CELLS or self.size % CELLS:
            raise RestoreError(f"network.size must be a multiple of {CELLS}, not {self.size}.")
        if not 0 <= self.least_veiling_light < 1:
            raise RestoreError("network.least_veiling_light must be from 0 to less than 1.")


class Medium(NamedTuple):
    """Each is (batch, 3, 1, 1), in the order that `underwater` and `invert_water` take them."""

    veiling_light: Tensor
    attenuation: Tensor
    backscatter: Tensor


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.InstanceNorm2d(outputs, affine=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_convolution(width, width), nn.ReLU(), _convolution(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


def trunk(width: int, outputs: int) -> nn.Sequential:
    """Two downsampling layers, six residual blocks, and back up."""
    layers = nn.Sequential(_convolution(3, width), nn.ReLU())
    for inputs in (width, 2 * width):
        layers.extend([_convolution(inputs, 2 * inputs, 2), nn.ReLU()])
    layers.extend(Residual(4 * width) for _ in range(6))
    for inputs in (4 * width, 2 * width):
        # Resizing, since a transposed convolution leaves a checkerboard in the range map.
        enlarge = nn.Upsample(scale_factor=2, mode="bilinear")
        layers.extend([_convolution(inputs, inputs // 2), nn.ReLU(), enlarge])
    return layers.append(nn.Conv2d(width, outputs, 1))


class Encoder(nn.Module):
    """An image to `heads` sets of three logits. Normalising it would hide the colour."""

    def __init__(self, inputs: int, width: int, heads: int) -> None:
        super().__init__()
        self.shared = nn.Sequential()
        for level in range(3):
            outputs = min(256, 2 * width << level)
            self.shared.extend([nn.Conv2d(inputs, outputs, 4, 2, 1), nn.LeakyReLU(0.2)])
            nn.init.kaiming_normal_(self.shared[-2].weight)  # type: ignore[arg-type]
            inputs = outputs
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Conv2d(inputs, inputs, 1), nn.LeakyReLU(0.2), nn.Conv2d(inputs, 3, 1))
            for _ in range(heads)
        )
        for last in (head[-1] for head in self.heads):  # type: ignore[index]
            nn.init.normal_(last.weight, std=0.01)
            nn.init.zeros_(last.bias)

    def forward(self, x: Tensor) -> list[Tensor]:
        features = self.shared(x).mean((2, 3), keepdim=True)
        return [head(features).float() for head in self.heads]


class Generator(nn.Module):
    """G or F. Only one that `reads_water`, from pictures taken in it, can have a head start."""

    def __init__(self, architecture: Architecture, *, reads_water: bool = True) -> None:
        super().__init__()
        self.architecture, self.head_start = architecture, architecture.head_start and reads_water
        self.trunk = trunk(architecture.width, 1 if architecture.physical else 3)
        self.light = Encoder(3, architecture.width, 1)
        inputs = 3 + architecture.joint_input + 3 * self.head_start
        self.factors = Encoder(inputs, architecture.width, 2)

    def paint(self, image: Tensor) -> Tensor:
        return self.trunk(4 * image - 2).float().sigmoid()

    def range(self, image: Tensor) -> Tensor:
        """(batch, 1, h, w)."""
        if self.architecture.learn_range:
            x = functional.avg_pool2d(image, 2) if self.architecture.half_size_range else image
            logit = self.trunk((4 * x - 2).contiguous()).float() - 1.2
            farness = functional.interpolate(logit, image.shape[2:], mode="bilinear").sigmoid()
        elif self.training:
            farness = torch.rand_like(image[:, :1])
        else:
            farness = torch.full_like(image[:, :1], 0.5)
        return NEAREST + (FARTHEST - NEAREST) * farness

    def path(self, distance: Tensor) -> Tensor:
        """The z of the paper's equations."""
        return USUAL * (distance / USUAL) ** self.architecture.range_power

    def medium(self, image: Tensor, distance: Tensor, levels: Levels) -> Medium:
        settings, x = self.architecture, 4 * image - 2
        planes = [x, (distance / USUAL).log()] if settings.joint_input else [x]
        (light,) = self.light(x)
        if self.head_start:
            planes.append(4 * ((image - levels.black) / levels.span).clamp(0, 1) - 2)
            weight = distance.detach()
            far_colour = average(image.detach() * weight) / average(weight)
            light = light + torch.maximum(far_colour, 1.1 * levels.black).clamp(0.02, 0.95).logit()
        loss, scatter = self.factors(torch.cat(planes, 1))
        constant, least = torch.full_like(light, 0.5), settings.least_veiling_light
        light = least + (1 - least) * light.sigmoid() if settings.learn_veiling_light else constant
        if self.head_start:  # the factors that give these levels at the mean range
            root = 1 / average(self.path(weight))
            span = levels.span * (GAIN_LEEWAY * (loss / GAIN_LEEWAY).tanh()).exp()
            black = (
                levels.black + levels.span * BLACK_LEEWAY * (0.5 * scatter / BLACK_LEEWAY).tanh()
            )
            loss, scatter = (
                left.clamp(0.02, 1.0) ** root for left in (span, 1 - black / (light + 1e-4))
            )
        else:
            loss, scatter = (loss + MILD_WATER[0]).sigmoid(), (scatter + MILD_WATER[1]).sigmoid()
        return Medium(
            veiling_light=light,
            attenuation=loss if settings.learn_attenuation else constant,
            backscatter=scatter if settings.learn_backscatter else constant,
        )

    def read(self, image: Tensor, distance: Tensor) -> tuple[Medium, Tensor]:
        """Return the water, and the trust in each channel."""
        levels = levels_of(image.detach())
        trusted = trust(image.detach(), levels)
        mixing = self.architecture.mixing
        return self.medium(image, distance, levels), trusted if mixing else torch.ones_like(trusted)

    def grade(self, distance: Tensor, medium: Medium, trusted: Tensor) -> tuple[Grade, Tensor]:
        """Return what restores a picture, and its backscatter."""
        gain, light = invert_water(self.path(distance), *medium)
        return plain_grade(gain, -gain * light)._replace(matrix=mixing_matrix(trusted)), light

    def restore(self, image: Tensor, distance: Tensor) -> tuple[Tensor, Tensor]:
        """Return the scene, not yet clipped, and the backscatter."""
        grade, light = self.grade(distance, *self.read(image, distance))
        with torch.autocast(image.device.type, enabled=False):
            return before_curve(image.contiguous(), grade), light


def discriminator(width: int) -> nn.Module:
    """PatchGAN of three blocks. Spectral norm stands in for batch norm, which hides a cast."""
    layers, inputs = nn.Sequential(), 3
    for level in range(3):
        outputs = width << level
        layers.extend([spectral_norm(nn.Conv2d(inputs, outputs, 4, 2, 1)), nn.LeakyReLU(0.2)])
        inputs = outputs
    return layers.append(spectral_norm(nn.Conv2d(inputs, 1, 3, padding=1)))


class HybrurPaper(Estimator):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.size, self.physical = architecture.size, architecture.physical
        self.generator = Generator(architecture)
        water, planes = ((12,), 1) if self.physical else ((), 3)
        self.layout = Layout(water, (planes, self.size, self.size))

    def forward(self, thumbnail: Tensor, state: Tensor, control: Tensor) -> Estimate:
        memory = Memory(self.layout, thumbnail, state, control)
        if not self.physical:
            change = memory.maps(self.generator.paint(thumbnail) - thumbnail)
            return Estimate(plain_grade(torch.ones_like(change), change), memory.state(), None)
        distance = self.generator.range(thumbnail)
        medium, trusted = self.generator.read(thumbnail, distance)
        water = memory.water(0, torch.cat([*medium, trusted], 1).flatten(1))
        *numbers, trusted = water[..., None, None].split(3, 1)
        distance = memory.maps(distance)
        grade, light = self.generator.grade(distance, Medium(*numbers), trusted)
        depth = Depth(distance, (distance - (FARTHEST - 1)).relu(), light)
        return Estimate(grade, memory.state(), depth)
