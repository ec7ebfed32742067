"""A multi-scale, densely connected network for AOD-Net's form of the physics: J = K*I - K + 1."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_restore_train.networks.estimator import Estimate, Estimator
from uw_restore_train.networks.steady import Layout, Memory
from uw_restore_train.physics import Grade, plain_grade

POOLS = (3, 7, 13, 17)  # windows of the first four blocks; the fifth gives K


@dataclass
class Pyramid:
    size: int = 96  # at which K is estimated
    scales: int = 3
    width: int = 12


def grade_of_k(k: Tensor) -> Grade:
    return plain_grade(k, 1 - k)


def resized(maps: Tensor, size: int) -> Tensor:
    return maps if maps.shape[-1] == size else functional.interpolate(maps, size, mode="bicubic")


class DenseEncoder(nn.Module):
    """Five blocks, each of which sees the image and every block before it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(3 + index * width, width, 3, padding=1),
                nn.ReLU(),
                nn.MaxPool2d((window, 1), 1, (window // 2, 0)),
                nn.MaxPool2d((1, window), 1, (0, window // 2)),
            )
            for index, window in enumerate(POOLS)
        )
        self.last = nn.Conv2d(3 + len(POOLS) * width, 3, 1)

    def forward(self, image: Tensor) -> Tensor:
        x = (4 * image - 2).contiguous(memory_format=torch.channels_last)
        for block in self.blocks:
            x = torch.cat([x, block(x)], 1)
        return (1 + self.last(x).float()).relu()  # K = 1 changes nothing


class MultiscaleK(Estimator):
    def __init__(self, pyramid: Pyramid) -> None:
        super().__init__()
        self.size = pyramid.size
        self.encoders = nn.ModuleList(DenseEncoder(pyramid.width) for _ in range(pyramid.scales))
        self.fuse = nn.Conv2d(3 * pyramid.scales, 3, 1)
        with torch.no_grad():  # start from the mean of the scales
            self.fuse.weight[..., 0, 0] = torch.eye(3).repeat(1, pyramid.scales) / pyramid.scales
        nn.init.zeros_(self.fuse.bias)  # type: ignore[arg-type]
        self.layout = Layout((), (3, self.size, self.size))

    def maps(self, thumbnail: Tensor) -> list[Tensor]:
        """The fused K, then each scale's own."""
        scales = [
            encoder(resized(thumbnail, self.size >> level))
            for level, encoder in enumerate(self.encoders)
        ]
        return [self.fuse(torch.cat([resized(k, self.size) for k in scales], 1)).float(), *scales]

    def forward(self, thumbnail: Tensor, state: Tensor, control: Tensor) -> Estimate:
        memory = Memory(self.layout, thumbnail, state, control)
        grade = grade_of_k(memory.maps(self.maps(thumbnail)[0]))
        return Estimate(grade, memory.state(), None)
