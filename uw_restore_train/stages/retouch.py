"""Fit the colour to a user's own pairs, and hold it still under lamps and in empty water."""

import logging
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from uw_restore_train.data import lessons
from uw_restore_train.data.folders import Pair
from uw_restore_train.data.sampling import crop, crop_window, pick
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.physics import before_curve, toned
from uw_restore_train.stages.adapt import AdaptSettings
from uw_restore_train.stages.prepared import Batch, PreparedStage, prepared
from uw_restore_train.stages.stage import Rates, Run, Sample
from uw_restore_train.stages.water import (
    LAMP_LIT,
    PAIR,
    WaterSettings,
    at_patches,
    grade_of,
    pair_errors,
    patches,
)

HAZARDS = 0.2  # share of the samples
VARIETY = 0.25
HASTE = 10  # references are a far steadier guide than a critic, so the rate can be higher

log = logging.getLogger(__name__)


class RetouchStage(PreparedStage):
    def __init__(
        self,
        model: Hybrur,
        settings: AdaptSettings,
        run: Run,
        pairs: list[Pair],
        aside: list[Pair],
        frames: list[np.ndarray],
    ) -> None:
        """Unpaired `frames` lend their water to the pairs."""
        original = deepcopy(model.water).eval()

        def draw(rng: np.random.Generator) -> Sample:
            pair = pick(rng, pairs)
            if rng.random() < HAZARDS:
                raw = lessons.hazard(rng, crop(pair.raw, crop_window(rng, 0.7), lessons.SIZE))
                return patches(Pair(raw, raw), LAMP_LIT, rng)
            if frames and rng.random() < 0.3:
                pair = lessons.in_other_water(rng, pair, pick(rng, frames))
            return patches(lessons.varied(rng, pair, VARIETY), PAIR, rng)

        def plain(rng: np.random.Generator) -> Sample:
            return patches(lessons.varied(rng, pick(rng, aside), 0), PAIR, rng)

        def read(thumbnails: Tensor, batch: Batch) -> Batch:
            """A hazard's reference is what the starting model makes of it."""
            seen = at_patches(model, thumbnails, batch)
            grade = grade_of(original, seen)
            before = 255 * toned(before_curve(batch["raw"] / 255, grade), grade.curve)
            paired = (batch["kind"] == PAIR).view(-1, 1, 1, 1)
            return seen | {"reference": torch.where(paired, batch["reference"], before)}

        samples = prepared(draw, read, settings.lessons, run)
        unseen = prepared(plain, read, min(settings.lessons, 128), run)
        super().__init__(model.water, settings, run, samples, unseen)
        self.settings, self.weights = settings, WaterSettings(clipping=settings.clipping)

    def on_train_start(self) -> None:
        if not self.best:  # the starting model may suit the references already
            self.judge(0)

    def on_train_end(self) -> None:
        if self.best.get("epoch") == 0:
            log.warning("No epoch came nearer to the references kept aside, so nothing is changed.")

    def rates(self) -> Rates:
        return [(self.network, HASTE * self.settings.rate)]

    def errors(self, batch: Batch) -> Batch:
        emphasis = torch.where(batch["kind"] == PAIR, 1, 2 * self.settings.anchor)
        return pair_errors(grade_of(self.network, batch), batch, self.weights, emphasis)
