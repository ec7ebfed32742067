"""Fit the water network to one site with HybrUR's unpaired losses, and hold it still elsewhere."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_train.data import augment, lessons
from uw_restore_train.data.sampling import crop, crop_window, pick
from uw_restore_train.losses import dark_pixel_loss
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.networks.hybrur_paper import discriminator
from uw_restore_train.physics import before_curve, toned
from uw_restore_train.stages.adversarial import AdversarialStage, Contest
from uw_restore_train.stages.prepared import Batch, prepared
from uw_restore_train.stages.stage import Run, Sample, Schedule
from uw_restore_train.stages.water import burnt_out, grade_of, observed
from uw_restore_train.tensors import to_thumbnail

SIZE = 64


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
        model: Hybrur,
        settings: AdaptSettings,
        run: Run,
        frames: list[np.ndarray],
        air: list[np.ndarray],
    ) -> None:
        super().__init__(model.water, [discriminator(16)], settings, run)
        self.settings, self.air = settings, air
        self.original = deepcopy(model.water).requires_grad_(False)

        def views(change: Callable[..., np.ndarray], count: int) -> Batch:
            def draw(rng: np.random.Generator) -> Sample:
                frame = change(rng, crop(pick(rng, frames), crop_window(rng, 0.7), lessons.SIZE))
                return {"thumbnail": to_thumbnail(frame), "raw": shrink(frame, SIZE)}

            return prepared(draw, lambda thumbnails, _: observed(model, thumbnails), count, run)

        third = -(-settings.lessons // 3)
        self.site = views(partial(augment.other_camera, amount=0.5), 2 * third)
        self.hazards = views(_hazard, third)

    def draw(self, rng: np.random.Generator) -> Sample:
        def one_of(views: Batch) -> Sample:
            row = int(rng.integers(len(views["raw"])))
            return {name: values[row] for name, values in views.items()}

        photograph = crop(pick(rng, self.air), crop_window(rng, 0.4), lessons.SIZE)
        return {
            "site": one_of(self.site),
            "hazard": one_of(self.hazards),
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
        log_range = torch.nn.functional.interpolate(site["log_range"], SIZE)
        dark = dark_pixel_loss(site["raw"], log_range, subtracted[own])
        self.show([site["raw"], before[own], restored[own]])
        return {
            "adversarial": settings.adversarial * self.deceit(contest),
            "backscatter": settings.backscatter * dark,
            # Lamps and empty water are where a bolder model does harm, so there it may not move.
            "anchor": settings.anchor * (drift[0] + 5 * drift[1]),
            "clipping": settings.clipping * burnt_out(views["raw"], light).mean(),
        }, contest


def _hazard(rng: np.random.Generator, frame: np.ndarray) -> np.ndarray:
    if rng.random() < 0.75:
        return lessons.in_a_lamp_cone(rng, frame)
    return lessons.empty_water(rng, frame).raw


def _restored(network: torch.nn.Module, views: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Return the pictures, the same before the curve, and the raw colour that becomes black."""
    grade = grade_of(network.eval(), views)
    light = before_curve(views["raw"], grade)
    black = torch.nn.functional.interpolate(-grade.offset / grade.gain, SIZE)
    return toned(light, grade.curve), light, black
