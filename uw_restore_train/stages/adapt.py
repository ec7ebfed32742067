"""Fit the water network to one site with HybrUR's unpaired losses, and hold it still elsewhere."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_train.data import augment, lessons
from uw_restore_train.data.sampling import crop, crop_window, pick
from uw_restore_train.losses import dark_pixel_loss
from uw_restore_train.networks.hybrur_paper import discriminator
from uw_restore_train.networks.hybrur_rt import MAP_SIZE, HybrurRt
from uw_restore_train.networks.statistics import Statistics
from uw_restore_train.networks.water import grade_of
from uw_restore_train.physics import before_curve, toned
from uw_restore_train.stages.adversarial import AdversarialStage, Contest
from uw_restore_train.stages.stage import Run, Sample, Schedule
from uw_restore_train.stages.water import burnt_out, observed

SIZE = 2 * MAP_SIZE


@dataclass
class AdaptSettings(Schedule):
    epochs: int = 8
    batch: int = 16
    rate: float = 1e-4
    frames: int = 600  # the most that are taken from the footage
    lessons: int = 2000
    adversarial: float = 0.1  # weights of the losses
    backscatter: float = 0.3
    anchor: float = 0.7  # toward the starting model; it does the cycle loss's job without an F
    clipping: float = 3.0


class AdaptStage(AdversarialStage):
    def __init__(
        self,
        model: HybrurRt,
        settings: AdaptSettings,
        run: Run,
        frames: list[np.ndarray],
        air: list[np.ndarray],
    ) -> None:
        super().__init__(model.water, [discriminator(16)], settings, run)
        self.settings, self.air = settings, air
        self.original = deepcopy(model.water).requires_grad_(False)
        rng = np.random.default_rng([run.seed, 3])
        self.site, self.hazards = [], []
        for index in track(range(settings.lessons), "Preparing", disable=not run.machine.progress):
            frame = crop(pick(rng, frames), crop_window(rng, 0.7), lessons.SIZE)
            if index % 3:
                self.site.append(_view(model, augment.other_camera(rng, frame, 0.5)))
            elif index % 4:
                self.hazards.append(_view(model, lessons.in_a_lamp_cone(rng, frame)))
            else:
                self.hazards.append(_view(model, lessons.empty_water(rng, frame).raw))

    def draw(self, rng: np.random.Generator) -> Sample:
        photograph = crop(pick(rng, self.air), crop_window(rng, 0.4), lessons.SIZE)
        return {
            "site": pick(rng, self.site),
            "hazard": pick(rng, self.hazards),
            "air": augment.neutral(shrink(photograph, SIZE)),
        }

    def critic_rate(self) -> float:
        return 4 * self.settings.rate

    def attempt(self, batch: dict) -> tuple[dict[str, Tensor], Contest]:
        settings, site = self.settings, batch["site"]
        views = {key: torch.cat([site[key], batch["hazard"][key]]) for key in site}
        restored, light, subtracted = _restored(self.network, views)
        before, _, _ = _restored(self.original, views)
        own = slice(len(site["raw"]))
        contest = [(batch["air"], restored[own])]
        drift = ((restored - before).square().mean((1, 2, 3)) + 1e-5).sqrt().view(2, -1).mean(1)
        maps = torch.cat([site["maps"][:, :1], subtracted[own]], 1)
        reach, subtracted = torch.nn.functional.interpolate(maps, SIZE).split((1, 3), 1)
        self.show([site["raw"], before[own], restored[own]])
        return {
            "adversarial": settings.adversarial * self.deceit(contest),
            "backscatter": settings.backscatter * dark_pixel_loss(site["raw"], reach, subtracted),
            # Lamps and empty water are where a bolder model does harm, so there it may not move.
            "anchor": settings.anchor * (drift[0] + 5 * drift[1]),
            "clipping": settings.clipping * burnt_out(views["raw"], light).mean(),
        }, contest


def _view(model: HybrurRt, frame: np.ndarray) -> Sample:
    return {**observed(model, frame), "raw": shrink(frame, SIZE)}


def _restored(network: torch.nn.Module, views: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """Return the pictures, their light before the curve, and the light that was subtracted."""
    numbers = network.eval()(Statistics(views["colours"], views["shape"]))
    grade, subtracted = grade_of(numbers, *views["maps"].split(1, 1))
    light = before_curve(views["raw"], grade)
    return toned(light, grade.curve), light, subtracted
