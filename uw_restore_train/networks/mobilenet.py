"""The trunk of MobileNetV3-Small (Howard et al., ICCV 2019), laid out to load timm's weights."""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from uw_restore_ros.engine.backbone import backbone_file
from uw_restore_train.networks.filters import take

# Per block: kernel, stride, expanded channels, output channels, squeezed channels (0: none).
STAGES = [
    [(3, 2, 16, 16, 8)],
    [(3, 2, 72, 24, 0), (3, 1, 88, 24, 0)],
    [(5, 2, 96, 40, 24), (5, 1, 240, 40, 64), (5, 1, 240, 40, 64)],
    [(5, 1, 120, 48, 32), (5, 1, 144, 48, 40)],
    [(5, 2, 288, 96, 72), (5, 1, 576, 96, 144)],
]
WIDTHS = (16, 16, 24, 48, 96)  # of the features at strides 2, 4, 8, 16 and 32


def imagenet_input(bgr: Tensor, gain: Tensor | float = 1, offset: Tensor | float = 0) -> Tensor:
    """`gain * bgr + offset`, ordered and scaled as networks trained on ImageNet expect colours."""
    mean, spread = bgr.new_tensor([[0.406, 0.456, 0.485], [0.225, 0.224, 0.229]])[..., None, None]
    return take(bgr * (gain / spread) + (offset - mean) / spread, 1, [2, 1, 0])


class Excite(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, squeezed, 1)
        self.conv_expand = nn.Conv2d(squeezed, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        squeezed = self.conv_reduce(x.mean((2, 3), keepdim=True)).relu()
        return x * functional.hardsigmoid(self.conv_expand(squeezed))


class Block(nn.Module):
    def __init__(
        self, inputs: int, kernel: int, stride: int, inner: int, outputs: int, squeezed: int
    ) -> None:
        super().__init__()
        activation = nn.Hardswish if kernel == 5 else nn.ReLU
        depthwise = nn.Conv2d(inner, inner, kernel, stride, kernel // 2, groups=inner, bias=False)
        steps: list[tuple[str, nn.Module]] = []
        if inner != inputs:
            steps += [("conv_pw", nn.Conv2d(inputs, inner, 1, bias=False))]
            steps += [("bn1", nn.BatchNorm2d(inner)), ("act1", activation())]
        norm = len(steps) // 3 + 1
        steps += [("conv_dw", depthwise), (f"bn{norm}", nn.BatchNorm2d(inner))]
        steps += [("act2", activation())]
        if squeezed:
            steps += [("se", Excite(inner, squeezed))]
        projection = "conv_pwl" if inner != inputs else "conv_pw"
        steps += [(projection, nn.Conv2d(inner, outputs, 1, bias=False))]
        steps += [(f"bn{norm + 1}", nn.BatchNorm2d(outputs))]
        for name, step in steps:
            self.add_module(name, step)
        self.residual = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        y = x
        for step in self.children():
            y = step(y)
        return x + y if self.residual else y


class MobileNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_stem = nn.Conv2d(3, 16, 3, 2, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(16)
        self.blocks, channels = nn.ModuleList(), 16
        for stage in STAGES:
            blocks = nn.Sequential()
            for layout in stage:
                blocks.append(Block(channels, *layout))
                channels = layout[3]
            self.blocks.append(blocks)

    def load_pretrained(self, repository: str) -> None:
        weights = load_file(backbone_file(repository))
        self.load_state_dict({name: weights[name] for name in self.state_dict()})

    def forward(self, pixels: Tensor) -> list[Tensor]:
        """Return features of `WIDTHS` channels, finest first, of an `imagenet_input`."""
        x = pixels.contiguous(memory_format=torch.channels_last)
        features = [functional.hardswish(self.bn1(self.conv_stem(x)))]
        for stage in self.blocks:
            features.append(stage(features[-1]))
        del features[3]  # the next stage has the same stride
        return features
