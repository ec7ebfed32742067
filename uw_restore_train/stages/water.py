"""Teach the colour from pairs, with range and optics frozen so that they stay what they are."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from uw_restore_train.data import augment, lessons
from uw_restore_train.data.folders import Pair
from uw_restore_train.data.library import Library
from uw_restore_train.data.sampling import pick
from uw_restore_train.losses import patch_ssim
from uw_restore_train.networks.grading import SURROUNDING_SIZES, Surroundings, graded, quietened
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.networks.statistics import Statistics
from uw_restore_train.networks.water import STYLES
from uw_restore_train.physics import Grade, before_curve, toned
from uw_restore_train.stages.prepared import Batch, PreparedStage, prepared
from uw_restore_train.stages.stage import Regularised, Run, Sample
from uw_restore_train.tensors import to_thumbnail

PATCHES, PATCH = 16, 6  # a grade is smooth, so a few patches judge it as the whole image would
CLOSE_ENOUGH = 3e-4  # a mean squared error, of 35 dB
PAIR, EXTRA_PAIR, LAMP_LIT, EMPTY = range(4)


@dataclass
class WaterSettings(Regularised):
    epochs: int = 40
    batch: int = 432
    rate: float = 3e-3
    decay: float = 0.15
    lessons: int = 36000  # made once, since the statistics cost more than the learning
    shares: tuple[float, float, float, float] = (0.58, 0.29, 0.12, 0.01)  # of PAIR to EMPTY
    variety: float = 0.45
    other_water: float = 0.4  # shares of the pairs
    murk: float = 0.07
    error: float = 0.075  # weights of the losses
    ssim: float = 2.5
    clipping: float = 1.5
    lamp_clipping: float = 15.0


def observed(model: Hybrur, thumbnails: Tensor) -> Batch:
    """What the frozen part of the model makes of frames."""
    view, seen = model.observe_stills(thumbnails)
    maps = {"surroundings": torch.cat(seen.surroundings, 1), "log_range": view.log_range}
    return seen.statistics._asdict() | maps


def grade_of(network: torch.nn.Module, batch: Batch, style: Tensor | None = None) -> Grade:
    near = Surroundings(*batch["surroundings"].split(SURROUNDING_SIZES, 1))
    numbers = network(Statistics(batch["colours"], batch["shape"]), style)
    return quietened(graded(numbers, near), near)


def patches(pair: Pair, kind: int, rng: np.random.Generator) -> Sample:
    """Reduce a square pair to its thumbnail and to patches to judge it by."""
    side = len(pair.raw)
    top, left = rng.integers(side - PATCH + 1, size=(2, PATCHES, 1))
    down, across = np.divmod(np.arange(PATCH * PATCH), PATCH)
    return {
        "thumbnail": to_thumbnail(pair.raw),
        "centres": np.float32(np.stack([left, top], 2) + PATCH / 2) * np.float32(2 / side) - 1,
        "raw": pair.raw[top + down, left + across].transpose(2, 0, 1),
        "reference": pair.reference[top + down, left + across].transpose(2, 0, 1),
        "kind": kind,
    }


def at_patches(model: Hybrur, thumbnails: Tensor, batch: Batch) -> Batch:
    seen = observed(model, thumbnails)
    near = torch.nn.functional.grid_sample(
        seen["surroundings"], batch["centres"], padding_mode="border", align_corners=False
    )
    return {"colours": seen["colours"], "shape": seen["shape"], "surroundings": near}


def burnt_out(raw: Tensor, light: Tensor) -> Tensor:
    """For each image, how far it pushes toward white what the camera had not burnt out."""
    return ((light - 0.95).relu() * (raw < 0.8)).mean((1, 2, 3))


def pair_errors(
    grade: Grade, batch: Batch, weights: WaterSettings, emphasis: Tensor | float = 1
) -> Batch:
    """Of a batch of `patches`, each of which counts by its `emphasis`."""
    raw, reference = batch["raw"] / 255, batch["reference"] / 255
    light = before_curve(raw, grade)
    restored = toned(light, grade.curve)
    clipping = torch.where(batch["kind"] == LAMP_LIT, weights.lamp_clipping, weights.clipping)
    squares = (restored - reference).square().mean((1, 2, 3))
    return {
        # As in PSNR, the logarithm keeps a few odd references from ruling the rest.
        "error": weights.error * (emphasis * (squares / CLOSE_ENOUGH).log1p()).mean(),
        "ssim": weights.ssim * (emphasis * (1 - patch_ssim(restored, reference))).mean(),
        "clipping": (clipping * burnt_out(raw, light)).mean(),
    }


def draw_pair(rng: np.random.Generator, library: Library, settings: WaterSettings) -> Sample:
    kind = int(rng.choice(len(settings.shares), p=settings.shares))
    if kind == LAMP_LIT:
        return patches(lessons.lamp_lit(rng, library), kind, rng)
    if kind == EMPTY:
        return patches(lessons.empty_water(rng, pick(rng, library.underwater)), kind, rng)
    pair = library.pair(rng, extra=kind == EXTRA_PAIR)
    if rng.random() < settings.murk:
        return patches(lessons.in_murk(rng, pair, pick(rng, library.underwater)), kind, rng)
    pair = lessons.multiplied(rng, pair, library, settings.variety, settings.other_water)
    if rng.random() < 0.1:
        # The same patch on both sides: the rest of the picture should not react to it.
        both = augment.intruded(rng, np.dstack([pair.raw, pair.reference]))
        pair = Pair(both[..., :3], both[..., 3:])
    return patches(pair, kind, rng)


class WaterStage(PreparedStage):
    def __init__(self, model: Hybrur, settings: WaterSettings, run: Run, library: Library):
        def samples(part: Library, count: int) -> Batch:
            return prepared(
                lambda rng: draw_pair(rng, part, settings),
                lambda thumbnails, batch: at_patches(model, thumbnails, batch),
                count,
                run,
                aside=part is not library,
            )

        aside = samples(library.aside, min(settings.lessons, 1500))
        super().__init__(model.water, settings, run, samples(library, settings.lessons), aside)
        self.settings = settings

    def errors(self, batch: Batch) -> Batch:
        style = torch.eye(STYLES, device=self.device)[(batch["kind"] == EXTRA_PAIR).long()]
        return pair_errors(grade_of(self.network, batch, style), batch, self.settings)
