"""HybrUR as published (Yan et al., IEEE TIP 2023): its generators and its discriminator."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from uw_restore_ros.engine.water import underwater
from uw_restore_train.networks.estimator import Depth, Estimate, Estimator
from uw_restore_train.networks.steady import Layout, Memory
from uw_restore_train.physics import invert_water, plain_grade

NEAREST, FARTHEST = 0.1, 6.0
LEAST_VEILING_LIGHT = 0.6
MILD_WATER = (1.0, 1.7)  # logits of the attenuation and backscatter factors before training
UNTRAINED_RANGE, UNTRAINED_LIGHT = 1.7, 0.8


@dataclass
class Architecture:
    """The paper's size is 256 at a width of about 64. The switches are the rows of its Table I."""

    size: int = 64
    width: int = 8
    # Not in the paper: G corrects a guess in which black lies this many standard deviations
    # below the image's mean. 0 is off.
    head_start: float = 1.75
    physical: bool = True  # false is CycleGAN: the trunk paints pixels
    learn_range: bool = True  # false: uniform noise
    learn_veiling_light: bool = True  # false: 0.5, as for the next two
    learn_attenuation: bool = True
    learn_backscatter: bool = True
    joint_input: bool = True  # the factors' encoder sees range beside the image


class Optics(NamedTuple):
    """In the order that `underwater` and `invert_water` take them."""

    z: Tensor  # (batch, 1, h, w)
    veiling_light: Tensor  # (batch, 3, 1, 1), as are the factors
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

    def forward(self, x: Tensor) -> list[Tensor]:
        features = self.shared(x).mean((2, 3), keepdim=True)
        return [head(features).float() for head in self.heads]


def _suggested(image: Tensor, deviations: float) -> tuple[Tensor, Tensor]:
    """Logits of the factors that make an image's darkest tones black and its mean mid-grey."""
    mean = image.mean((2, 3), keepdim=True)
    spread = ((image - mean).square().mean((2, 3), keepdim=True) + 1e-4).sqrt()
    darkest = (mean - deviations * spread).clamp(0.01, 0.7)
    loss, scatter = (
        (left.clamp(0.12, 0.95) ** (1 / UNTRAINED_RANGE))
        for left in ((mean - darkest) / 0.48, 1 - darkest / UNTRAINED_LIGHT)
    )
    return (loss / (1 - loss)).log(), (scatter / (1 - scatter)).log()


class Generator(nn.Module):
    """G if it `restores`, else F."""

    def __init__(self, architecture: Architecture, *, restores: bool) -> None:
        super().__init__()
        self.architecture, self.restores = architecture, restores
        self.trunk = trunk(architecture.width, 1 if architecture.physical else 3)
        self.light = Encoder(3, architecture.width, 1)
        self.factors = Encoder(3 + architecture.joint_input, architecture.width, 2)

    def optics(self, image: Tensor) -> Optics:
        settings, x = self.architecture, 4 * image - 2
        if settings.learn_range:
            farness = (0.3 * self.trunk(x).float() - 1).sigmoid()
        elif self.training:
            farness = torch.rand_like(image[:, :1])
        else:
            farness = torch.full_like(image[:, :1], 0.5)
        (light,) = self.light(x)
        loss, scatter = self.factors(
            torch.cat([x, 4 * farness - 1], 1) if settings.joint_input else x
        )
        veiling_light = LEAST_VEILING_LIGHT + (1 - LEAST_VEILING_LIGHT) * light.sigmoid()
        start = (
            _suggested(image, settings.head_start)
            if self.restores and settings.head_start
            else MILD_WATER
        )
        constant = torch.full_like(light, 0.5)
        return Optics(
            z=NEAREST + (FARTHEST - NEAREST) * farness,
            veiling_light=veiling_light if settings.learn_veiling_light else constant,
            attenuation=(loss + start[0]).sigmoid() if settings.learn_attenuation else constant,
            backscatter=(scatter + start[1]).sigmoid() if settings.learn_backscatter else constant,
        )

    def paint(self, image: Tensor) -> Tensor:
        return self.trunk(4 * image - 2).float().sigmoid()

    def forward(self, image: Tensor) -> tuple[Tensor, Optics | None]:
        if not self.architecture.physical:
            return self.paint(image), None
        optics = self.optics(image)
        if not self.restores:
            return underwater(image, *optics), optics
        gain, light = invert_water(*optics)
        return (image - light) * gain, optics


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
        self.generator = Generator(architecture, restores=True)
        water, planes = ((9,), 1) if self.physical else ((), 3)
        self.layout = Layout(water, (planes, self.size, self.size))

    def forward(self, thumbnail: Tensor, state: Tensor, control: Tensor) -> Estimate:
        memory = Memory(self.layout, thumbnail, state, control)
        if not self.physical:
            change = memory.maps(self.generator.paint(thumbnail) - thumbnail)
            return Estimate(plain_grade(torch.ones_like(change), change), memory.state(), None)
        z, *numbers = self.generator.optics(thumbnail)
        z, water = memory.maps(z), memory.water(0, torch.cat(numbers, 1).flatten(1))
        gain, light = invert_water(z, *water[..., None, None].split(3, 1))
        depth = Depth(z, (z - (FARTHEST - 1)).relu(), light)
        return Estimate(plain_grade(gain, -gain * light), memory.state(), depth)
