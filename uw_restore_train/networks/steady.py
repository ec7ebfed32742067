"""Steadiness over time: how fast what is remembered should follow this frame."""

from math import prod

import torch
from torch import Tensor
from torch.nn import functional

from uw_restore_train.networks.filters import mix, ramp

CELLS = 16
LEVEL = 1 / 255
HURRY = 11  # how many times faster the water is followed while the light changes
WARINESS = 0.8  # how much of its pace it loses while something stands out from what is remembered
ANCHOR = 0.7  # and while the view moves before open water that looks as it did

Shape = tuple[int, ...]


class Layout:
    """Of a state: the water's numbers in groups, the maps, and what sets the pace."""

    def __init__(self, water: tuple[int, ...], maps: Shape) -> None:
        cells = (1, 3, CELLS, CELLS)
        self.water_size = sum(water)
        self.shapes = [*((1, size) for size in water), (1, *maps), cells, cells, (1, 1), (1, 1)]
        self.sizes = [prod(shape) for shape in self.shapes]


def _anchored(cells: Tensor, drift: Tensor, open_water: Tensor) -> Tensor:
    """(1, 1): 1 if some daylit open water is as it was, so that the light cannot have changed."""
    water = ramp(functional.avg_pool2d(open_water, open_water.shape[-1] // CELLS), 0.5, 0.9)
    daylit = ramp(cells.amax(1, keepdim=True), 30 * LEVEL, 50 * LEVEL)
    return ramp((water * daylit * ramp(drift, 3 * LEVEL, 1.5 * LEVEL)).mean((2, 3)), 0.03, 0.1)


class Memory:
    """One frame's update of a state. It ignores a fish, and follows the lamps or a cut."""

    def __init__(
        self,
        layout: Layout,
        thumbnail: Tensor,
        state: Tensor,
        control: Tensor,
        open_water: Tensor | None = None,
    ) -> None:
        """`control` starts with the blend for a still scene, and 1 to hold the water or else 0."""
        parts = zip(state.split(layout.sizes), layout.shapes, strict=True)
        *self._water, self._maps, overview, previous, alert, last_stir = (
            p.view(shape) for p, shape in parts
        )
        blend, self._hold = control[None, :2].split(1, 1)
        cells, keep = functional.avg_pool2d(thumbnail, thumbnail.shape[-1] // CELLS), 1 - blend
        change = cells - overview
        drift, step = (each.abs().amax(1, keepdim=True) for each in (change, cells - previous))

        # A fish moves a few cells, and a turn moves many, some up and some down. A lamp or the
        # camera's exposure moves them one way. The alert outlasts its cause, so that the last of
        # the change is followed quickly too.
        moved = ramp(ramp(drift, 1 * LEVEL, 3 * LEVEL).mean((2, 3)), 0.1, 0.25)
        ways = (change / (2 * LEVEL)).clamp(-1, 1)
        one_way = ways.mean((2, 3)).abs() / (ways.abs().mean((2, 3)) + 0.01)
        relit = moved * ramp(one_way.amax(1, keepdim=True), 0.85, 0.95)
        stir = step.clamp(max=20 * LEVEL).mean((2, 3))
        jolted = ramp(stir - 2 * last_stir, 3 * LEVEL, 5 * LEVEL)  # a cut to a similar view
        anchored = 0 if open_water is None else _anchored(cells, drift, open_water)
        changed = torch.maximum(relit, jolted) * (1 - anchored)
        alert = torch.maximum(changed * ramp(keep, 0, 0.01), alert * keep * keep)
        cut = ramp(ramp(step, 10 * LEVEL, 40 * LEVEL).mean((2, 3)), 0.5, 0.8)
        self.afresh = torch.maximum(cut, ramp(blend, 0.9, 1))  # 1 where the past no longer counts
        intruder = ramp(drift.amax((2, 3)), 15 * LEVEL, 45 * LEVEL)
        self._elapsed = -(keep + 1e-30).log()  # in time constants
        pace = (1 - WARINESS * intruder) * (1 - ANCHOR * anchored * moved) + HURRY * alert
        self._weight = torch.maximum(1 - (-pace * self._elapsed).exp(), cut)

        # Where the picture itself changed, the maps must not trail behind it.
        local = functional.interpolate(
            ramp(step, 1 * LEVEL, 12 * LEVEL), self._maps.shape[2:], mode="bilinear"
        )
        overall = torch.maximum(self._weight, 1 - (-(1 + HURRY * moved) * self._elapsed).exp())
        self._local = torch.maximum(local, overall[..., None, None])
        self._pace = [mix(overview, cells, self._weight[..., None, None]), cells, alert, stir]

    def maps(self, new: Tensor) -> Tensor:
        self._maps = mix(self._maps, new, self._local)
        return self._maps

    def recalled(self, group: int) -> Tensor:
        return self._water[group]

    def water(self, group: int, new: Tensor) -> Tensor:
        self._water[group] = mix(self._water[group], new, self._weight * (1 - self._hold))
        return self._water[group]

    def slewed(self, group: int, new: Tensor, rise: Tensor, fall: Tensor) -> Tensor:
        """Like `water`, but by no more than `rise` and `fall` in one time constant."""
        old = self._water[group]
        step = torch.minimum(torch.maximum(new - old, -fall * self._elapsed), rise * self._elapsed)
        self._water[group] = old + step * (1 - self._hold)
        return self._water[group]

    def state(self) -> Tensor:
        return torch.cat([part.flatten() for part in (*self._water, self._maps, *self._pace)])
