"""Fit the colour to one site with HybrUR's unpaired losses, and hold it still elsewhere."""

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
from uw_restore_train.metrics.no_reference import uciqe, underwater_index
from uw_restore_train.metrics.scores import mean_scores
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.networks.hybrur_paper import discriminator
from uw_restore_train.physics import Grade, before_curve, toned
from uw_restore_train.stages.adversarial import AdversarialStage, Contest
from uw_restore_train.stages.prepared import Batch, prepared
from uw_restore_train.stages.stage import Run, Sample, Schedule
from uw_restore_train.stages.water import burnt_out, grade_of, observed
from uw_restore_train.tensors import to_image, to_thumbnail

SIZE = 64
GRAIN = 2 / 255  # the noise by which its gain is measured
HAZARD_ANCHOR = 5  # lamps and empty water are where a bolder model does harm


@dataclass
class AdaptSettings(Schedule):
    epochs: int = 8
    batch: int = 16
    rate: float = 1e-4
    frames: int = 600  # the most that are taken from the footage
    lessons: int = 2000  # varied copies of them to learn from
    anchor: float = 0.7  # weight of staying near the starting model; lower is bolder
    clipping: float = 3.0  # of burnt-out highlights
    adversarial: float = 0.1  # without references: of looking like photographs
    backscatter: float = 0.3  # without references: of the darkest tones becoming black
    noise: float = 1.0  # without references: of raising noise more than the starting model does


class AdaptStage(AdversarialStage):
    """The anchor does the cycle loss's job, without the paper's F."""

    def __init__(
        self,
        model: Hybrur,
        settings: AdaptSettings,
        run: Run,
        frames: list[np.ndarray],
        aside: list[np.ndarray],
        air: list[np.ndarray],
    ) -> None:
        super().__init__(model.water, [discriminator(16)], settings, run)
        self.settings, self.air = settings, air
        self.original = deepcopy(model.water).requires_grad_(False)

        def views(among: list[np.ndarray], change: Callable[..., np.ndarray], count: int) -> Batch:
            def draw(rng: np.random.Generator) -> Sample:
                frame = change(rng, crop(pick(rng, among), crop_window(rng, 0.7), lessons.SIZE))
                # One plane for noise of brightness, and three for that of colour.
                grain = GRAIN * rng.standard_normal((4, SIZE, SIZE)).astype(np.float16)
                return {
                    "thumbnail": to_thumbnail(frame),
                    "raw": shrink(frame, SIZE),
                    "grain": grain,
                }

            return prepared(draw, lambda thumbnails, _: observed(model, thumbnails), count, run)

        third = -(-settings.lessons // 3)
        self.site = views(frames, partial(augment.other_camera, amount=0.5), 2 * third)
        self.hazards = views(frames, lessons.hazard, third)
        self.aside = views(aside, lambda _, frame: frame, min(third, 96))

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
        grade, start = (grade_of(each.eval(), views) for each in (self.network, self.original))
        light, before = before_curve(views["raw"], grade), _restored(views["raw"], start)
        restored, own = toned(light, grade.curve), slice(len(site["raw"]))
        contest = [(batch["air"], restored[own])]
        drift = ((restored - before).square().mean((1, 2, 3)) + 1e-5).sqrt().view(2, -1).mean(1)
        log_range = torch.nn.functional.interpolate(site["log_range"], SIZE)
        black = torch.nn.functional.interpolate(-grade.offset / grade.gain, SIZE)
        growth = _noise(views, grade, restored) - _noise(views, start, before)
        self.show([site["raw"], before[own], restored[own]])
        return {
            "adversarial": settings.adversarial * self.deceit(contest),
            "backscatter": settings.backscatter
            * dark_pixel_loss(site["raw"], log_range, black[own]),
            "anchor": settings.anchor * (drift[0] + HAZARD_ANCHOR * drift[1]),
            "clipping": settings.clipping * burnt_out(views["raw"], light).mean(),
            "noise": settings.noise * growth.relu().mean(),
        }, contest

    def scores(self) -> dict[str, float]:
        """Colour and contrast gained, less noise gained."""
        views = {name: values.to(self.device) for name, values in self.aside.items()}
        grades = [grade_of(each.eval(), views) for each in (self.network, self.original)]
        pictures = [_restored(views["raw"], grade) for grade in grades]
        noise, start = (_noise(views, *each) for each in zip(grades, pictures, strict=True))
        growth = float((noise - start).mean(0).max())
        looks = mean_scores([uciqe(i) | underwater_index(i) for i in map(to_image, pictures[0])])
        worth = looks["uciqe"] - min(looks["underwater_index"], 1)
        return looks | {"noise_ratio": np.exp(growth), "score": worth - max(growth, 0)}


def _restored(raw: Tensor, grade: Grade) -> Tensor:
    return toned(before_curve(raw, grade), grade.curve)


def _noise(views: Batch, grade: Grade, restored: Tensor) -> Tensor:
    """(batch, 2): the logarithm of what becomes of noise in brightness, and in colour."""
    grains = views["grain"].float().split((1, 3), 1)
    changes = [_restored(views["raw"] + grain, grade) - restored for grain in grains]
    return 0.5 * (torch.stack(changes, 1).square().mean((2, 3, 4)) + 1e-6).log()
