"""The large scene network: frozen DINOv2, and a head that also sees the pixels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_restore_train.networks import dinov2
from uw_restore_train.networks.mobilenet import imagenet_input
from uw_restore_train.networks.scene import THUMBNAIL, Reading, doubled, reading, stretched, unit

TOKENS = THUMBNAIL // 8  # along each side
LARGE_THUMBNAIL = 2 * THUMBNAIL
WIDTH = 128


class Layer(nn.Module):
    """Attention across the frame, then a convolution, which knows what lies above what."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.parts = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH // 2)
        self.back = nn.Linear(WIDTH // 2, WIDTH)
        self.local = nn.Sequential(unit(WIDTH, WIDTH // 2), nn.Conv2d(WIDTH // 2, WIDTH, 1))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.parts(self.norm(x.flatten(2).transpose(1, 2))).chunk(3, 2)
        x = x + self.back(dinov2.attend(query, key, value, 32)).transpose(1, 2).view_as(x)
        return x + self.local(x)


class Head(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = nn.Conv2d(channels, WIDTH, 1)
        self.position = nn.Parameter(torch.zeros(1, WIDTH, TOKENS, TOKENS))
        self.layers = nn.Sequential(nn.Dropout2d(0.05), Layer(), Layer())
        self.pixels = nn.ModuleList([unit(3, 16, 2), unit(16, 32, 2)])
        self.spread = nn.Sequential(nn.Conv2d(WIDTH, 4 * 32, 1), nn.PixelShuffle(2))
        self.quarter = nn.Sequential(unit(32, 32), unit(32, 16))
        self.half_size = unit(16, 16)
        self.coarse = nn.Conv2d(WIDTH, 3, 1)
        self.maps = nn.Conv2d(16, 3, 1)
        self.wet = nn.Sequential(nn.Dropout(0.2), nn.Linear(channels, 1))

    def forward(self, tokens: Tensor, thumbnail: Tensor) -> Reading:
        x = self.layers(self.project(tokens) + self.position)
        coarse = functional.interpolate(self.coarse(x), scale_factor=4, mode="bilinear")
        pixels = (4 * stretched(thumbnail) - 2).contiguous(memory_format=torch.channels_last)
        half = self.pixels[0](pixels)
        x = self.quarter(self.spread(x) + self.pixels[1](half))
        x = self.half_size(doubled(x) + half)
        return reading(coarse + self.maps(x), self.wet(tokens.mean((2, 3))))


def encoded(backbone: dict[str, Tensor], image: Tensor) -> Tensor:
    """DINOv2's tokens for pictures of any size."""
    side = TOKENS * dinov2.PATCH
    pixels = functional.interpolate(stretched(image), (side, side), mode="bilinear")
    return dinov2.tokens(backbone, imagenet_input(pixels).to(backbone["layernorm.bias"].dtype))


class LargeSceneNetwork(nn.Module):
    def __init__(self, backbone: dict[str, Tensor]) -> None:
        super().__init__()
        self.backbone = backbone  # frozen, and no part of the module, as it is not ours to save
        self.head = Head(dinov2.TAPS * len(backbone["layernorm.bias"]))

    def forward(self, thumbnail: Tensor) -> Reading:
        """Of a thumbnail of LARGE_THUMBNAIL."""
        return self.head(encoded(self.backbone, thumbnail), functional.avg_pool2d(thumbnail, 2))
