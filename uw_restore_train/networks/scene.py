"""The half of a model that reads the scene: how far, where nothing is, and whether it is wet."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_restore_train.networks.mobilenet import WIDTHS, MobileNet, imagenet_input

THUMBNAIL = 192
RANGE_SIZE = THUMBNAIL // 2
DECODER = (8, 16, 32, 48, 64)  # channels beside each of the trunk's features


class Reading(NamedTuple):
    log_range: Tensor  # (batch, 1, size, size), mean 0
    open_water: Tensor  # the same shape, logits
    obstruction: Tensor  # likewise: bars, a rim, text or a gripper
    wet: Tensor  # (batch, 1), the logit that the camera is under water


def centred(log_range: Tensor) -> Tensor:
    """Take the scale out, which one camera cannot know."""
    return log_range - log_range.mean((2, 3), keepdim=True)


def reading(maps: Tensor, wet: Tensor) -> Reading:
    log_range, open_water, obstruction = maps.float().split(1, 1)
    return Reading(centred(log_range), open_water, obstruction, wet.float())


def stretch(image: Tensor) -> tuple[Tensor, Tensor]:
    """The gain and offset to halfway a photograph's contrast, as pretrained networks need."""
    some = image[..., ::4, ::4]
    mean = some.mean((2, 3), keepdim=True)
    gain = 0.1 / ((some - mean).abs().mean((1, 2, 3), keepdim=True) + 0.015)
    return 0.5 + gain, 0.22 - gain * mean


def stretched(image: Tensor) -> Tensor:
    gain, offset = stretch(image)
    return image * gain + offset


def pooled(features: list[Tensor]) -> Tensor:
    return torch.cat([feature.mean((2, 3)) for feature in features], 1)


def unit(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2, mode="bilinear")


class SceneNetwork(nn.Module):
    """The small one, on a MobileNet."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = MobileNet()
        self.sideways = nn.ModuleList(
            nn.Conv2d(width, channels, 1) for width, channels in zip(WIDTHS, DECODER, strict=True)
        )
        self.upward = nn.ModuleList(unit(channels, finer) for finer, channels in pairwise(DECODER))
        self.position = nn.Parameter(torch.zeros(1, DECODER[3], THUMBNAIL // 16, THUMBNAIL // 16))
        # Range is smooth, so most of it is drawn small, and the finest level only sharpens it.
        self.coarse, self.maps = nn.Conv2d(DECODER[2], 3, 1), nn.Conv2d(DECODER[0], 3, 1)
        self.wet = nn.Sequential(nn.Linear(sum(WIDTHS) + 3, 64), nn.ReLU(), nn.Linear(64, 1))

    def encode(self, thumbnail: Tensor) -> tuple[list[Tensor], Tensor]:
        """The trunk's features, and the summary that tells water from air."""
        features = self.trunk(imagenet_input(thumbnail, *stretch(thumbnail)))
        return features, pooled([*features, 8 * thumbnail[..., ::4, ::4]])

    def decode(self, features: list[Tensor]) -> Tensor:
        x = self.sideways[4](features[4])
        x = doubled(self.upward[3](x)) + self.sideways[3](features[3]) + self.position
        x = doubled(self.upward[2](x)) + self.sideways[2](features[2])
        coarse = functional.interpolate(self.coarse(x), scale_factor=4, mode="bilinear")
        for level in (1, 0):
            x = doubled(self.upward[level](x)) + self.sideways[level](features[level])
        return coarse + self.maps(x.relu())

    def forward(self, thumbnail: Tensor) -> Reading:
        features, summary = self.encode(thumbnail)
        return reading(self.decode(features), self.wet(summary))
