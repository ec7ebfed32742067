"""Restoring by range: far surfaces are brought toward the transmission of the near ones."""

from math import log

from torch import Tensor, nn

from uw_restore_ros.engine.water import to_coded
from uw_restore_train.networks.filters import Blur, mix, weighted_mean
from uw_restore_train.networks.optics import Coefficients
from uw_restore_train.networks.view import MAP_SIZE, View

MOST_GAIN = 3.0  # beyond this there is only noise to bring out
SHARE = 1.25  # of the estimated loss that is given back; estimates fall short of the true loss
COLOUR = 0.3  # share of the difference between the colours; all of it draws coloured fringes
LOCAL = 0.6  # how far the pivot lies toward the surroundings; at 0, far scenes come out dark


class Dehazing(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.soften = Blur(MAP_SIZE, MAP_SIZE, 0.02)

    def forward(
        self, view: View, optics: Coefficients, veiling_light: Tensor, nearby: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the gain and offset maps. `nearby` is the picture, slightly blurred.

        A surface differs from the veiling light in proportion to its transmission, so the gain
        turns about that light. Open water keeps its colour, whatever range it is given.
        """
        nearness = (-2 * view.log_range).exp()
        # At a silhouette the nearer side sets the gain, or it would get a dark rim.
        log_range = self.soften(view.log_range, view.surface * nearness)
        near = -0.5 * weighted_mean(nearness, view.surface).log()
        lost = ((optics.transmission(near) + 1e-4) / (optics.transmission(log_range) + 1e-4)).log()
        lost = lost.relu()
        least = lost.amin(1, keepdim=True)
        lost = SHARE * (least + COLOUR * (lost - least))
        gain = (log(MOST_GAIN) * (lost / log(MOST_GAIN)).tanh()).exp()
        pivot = mix(to_coded(veiling_light), nearby, LOCAL + (1 - LOCAL) * view.open_water)
        return gain, (1 - gain) * pivot
