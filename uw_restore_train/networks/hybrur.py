"""HybrUR's generator (Yan et al., IEEE TIP 2023), cut down to run on a thumbnail.

`hybrur-rt` and `hybrur-hq` are this with a small and a large scene network.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_restore_train.networks import grading
from uw_restore_train.networks.dehazing import Dehazing
from uw_restore_train.networks.estimator import Depth, Estimate, Estimator, Findings
from uw_restore_train.networks.fading import fades, in_sight
from uw_restore_train.networks.filters import mix, ramp
from uw_restore_train.networks.optics import (
    COEFFICIENT_SIZES,
    Coefficients,
    OpticsNetwork,
    backscatter,
    haze,
)
from uw_restore_train.networks.scene import RANGE_SIZE, THUMBNAIL, SceneNetwork, doubled
from uw_restore_train.networks.statistics import Statistics, describe
from uw_restore_train.networks.steady import LEVEL, Layout, Memory
from uw_restore_train.networks.view import View, scene_maps, view_of, with_known
from uw_restore_train.networks.water import COLOUR_SIZES, WaterNetwork

OPTICS, COLOUR, FADES = range(3)  # the groups of the water's numbers
BLACKS = (5 * LEVEL, 40 * LEVEL)  # the bounds of what is too dark to lie behind the water


class Observation(NamedTuple):
    statistics: Statistics
    surroundings: grading.Surroundings
    veiling_light: Tensor
    haze: Tensor
    sight: Tensor


class Hybrur(Estimator):
    format = 2
    layout = Layout((sum(COEFFICIENT_SIZES), sum(COLOUR_SIZES), 2), (3, RANGE_SIZE, RANGE_SIZE))

    def __init__(self, scene: nn.Module | None = None, size: int = THUMBNAIL) -> None:
        """`scene` gives a `Reading` of a thumbnail of `size`, a multiple of THUMBNAIL."""
        super().__init__()
        self.size, self.scene = size, scene or SceneNetwork()
        self.optics, self.water = OpticsNetwork(), WaterNetwork()
        self.dehazing, self.surveyor = Dehazing(), grading.Surveyor()

    @property
    def backbone(self) -> dict[str, Tensor]:
        return getattr(self.scene, "backbone", {})

    def observe(self, view: View, optics: Coefficients, veiling_light: Tensor) -> Observation:
        """All that comes before the colour's numbers."""
        nearby, murk = self.surveyor.nearby(view), haze(optics, view)
        gain, offset = self.dehazing(view, optics, veiling_light, nearby)
        statistics = describe(view, gain, offset, nearby, murk)
        surroundings = self.surveyor(view, gain, offset, nearby)
        return Observation(statistics, surroundings, veiling_light, murk, in_sight(view, nearby))

    def observe_stills(self, thumbnails: Tensor) -> tuple[View, Observation]:
        view, _ = view_of(thumbnails, scene_maps(thumbnails, self.scene(thumbnails)))
        numbers, clues = self.optics(view)
        optics = Coefficients.of(numbers)
        return view, self.observe(view, optics, self.optics.veiling_light(optics, clues))

    def forward(
        self, thumbnail: Tensor, state: Tensor, control: Tensor, mask: Tensor, known: Tensor
    ) -> Estimate:
        thumbnail = thumbnail * functional.interpolate(mask, scale_factor=self.size // RANGE_SIZE)
        reading = self.scene(thumbnail)
        if self.size > THUMBNAIL:
            thumbnail = functional.avg_pool2d(thumbnail, self.size // THUMBNAIL)
        colour = functional.avg_pool2d(thumbnail, 2)
        found = with_known(scene_maps(thumbnail, reading), known)
        memory = Memory(self.layout, colour, state, control, found[:, 1:2])
        obstruction = torch.maximum(found[:, 2:], 1 - mask)
        maps = memory.maps(torch.cat([found[:, :2], obstruction], 1))
        view, middle = view_of(thumbnail, maps, colour)

        numbers, clues = self.optics(view)
        optics = Coefficients.of(memory.water(OPTICS, numbers))
        seen = self.observe(view, optics, self.optics.veiling_light(optics, clues))
        wet, sight = fades(memory, FADES, reading.wet, seen.sight).split(1, 1)

        near = seen.surroundings
        grade = grading.graded(memory.water(COLOUR, self.water(seen.statistics)), near)
        grade = grading.clarified(grading.faded(grade, wet * sight), near, control[None, 2:])
        grade = grading.quietened(grade, near)

        log_range, open_water, obstruction = maps.split(1, 1)
        log_range = log_range - middle
        light = backscatter(optics, doubled(seen.veiling_light), colour, log_range, open_water)
        farthest = log_range.amax((2, 3), keepdim=True) + 0.1 + 0.02 * log_range
        log_range = mix(log_range, farthest, ramp(open_water, 0.4, 0.5))
        depth = Depth(log_range.exp(), open_water, light * wet[..., None, None])
        status = torch.cat([seen.haze * wet, wet, sight], 1)
        black = _black(seen.statistics, colour, obstruction * mask)
        return Estimate(grade, memory.state(), depth, Findings(obstruction, status, black))


def _black(statistics: Statistics, colour: Tensor, obstruction: Tensor) -> Tensor:
    """The scene's darkest tone, or just above that of the dark obstructions if that is higher."""
    level = colour.amax(1, keepdim=True)
    dark = ramp(obstruction, 0.8, 1) * ramp(level, 30 * LEVEL, 22 * LEVEL)
    of_bars = (dark * (1.4 * level + 2 * LEVEL)).sum((2, 3)) / (dark.sum((2, 3)) + 5)
    return torch.maximum(statistics.colours[:, 0].amax(1, keepdim=True), of_bars).clamp(*BLACKS)
