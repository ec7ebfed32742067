"""VGG16 (Simonyan and Zisserman, ICLR 2015) up to relu3_3, for HybrUR's perceptual loss."""

from safetensors import safe_open
from torch import Tensor, nn

from uw_restore_ros.engine.backbone import backbone_file
from uw_restore_train.networks.mobilenet import imagenet_input


class Perception(nn.Module):
    def __init__(self, repository: str) -> None:
        super().__init__()
        self.features, inputs = nn.Sequential(), 3
        for widths in ((64, 64), (128, 128), (256, 256, 256)):
            for width in widths:
                self.features.extend([nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU()])
                inputs = width
            self.features.append(nn.MaxPool2d(2))
        del self.features[-1]
        with safe_open(backbone_file(repository), "pt") as weights:
            self.load_state_dict({name: weights.get_tensor(name) for name in self.state_dict()})
        self.requires_grad_(False)

    def forward(self, before: Tensor, after: Tensor) -> Tensor:
        """HybrUR's eq. 11, relative to the features' energy, which the paper's units leave open."""
        first, second = (self.features(imagenet_input(image)).float() for image in (before, after))
        return (first - second).square().mean() / first.square().mean().clamp(min=1)
