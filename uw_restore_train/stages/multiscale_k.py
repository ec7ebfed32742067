"""Teach the multi-scale K network from pairs, with supervision at every scale."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_train.data import lessons
from uw_restore_train.data.library import Library
from uw_restore_train.data.sampling import flip_axes
from uw_restore_train.networks.multiscale_k import MultiscaleK, grade_of_k
from uw_restore_train.physics import before_curve
from uw_restore_train.stages.stage import Regularised, Run, Sample, Stage, loss_scores


@dataclass
class PyramidSettings(Regularised):
    epochs: int = 50
    batch: int = 8
    rate: float = 2e-3
    scale_loss: float = 1.0  # the paper's lambda
    extra_pairs: float = 0.15  # share of the samples
    variety: float = 0.6
    other_water: float = 0.4


class PyramidStage(Stage):
    def __init__(self, model: MultiscaleK, settings: PyramidSettings, run: Run, library: Library):
        super().__init__(model, settings, run)
        self.settings, self.library = settings, library
        self.maps, self.size = model.maps, model.size

    def draw(self, rng: np.random.Generator) -> Sample:
        return self._drawn(rng, self.library)

    def _drawn(self, rng: np.random.Generator, library: Library) -> Sample:
        settings = self.settings
        pair = library.pair(rng, extra=rng.random() < settings.extra_pairs)
        pair = lessons.multiplied(rng, pair, library, settings.variety, settings.other_water)
        both = np.stack([shrink(image, 2 * self.size) for image in (pair.raw, pair.reference)])
        raw, reference = np.flip(both, flip_axes(rng, 0.2)).copy()
        return {"raw": raw, "reference": reference}

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        def error(k: Tensor, size: int) -> Tensor:
            raw, reference = (
                functional.adaptive_avg_pool2d(image, size) for image in batch.values()
            )
            squares = (before_curve(raw, grade_of_k(k)) - reference).square()
            return squares.mean((1, 2, 3)).sqrt().mean()

        fused, *scales = self.maps(functional.avg_pool2d(batch["raw"], 2))
        if self.network.training and self.trainer.is_last_batch:
            self.show(
                [batch["raw"], before_curve(batch["raw"], grade_of_k(fused)), batch["reference"]]
            )
        each = torch.stack([error(k, k.shape[-1]) for k in scales]).mean()
        # The fused K is judged enlarged, since that is how the runtime applies it.
        return {"fused": error(fused, 2 * self.size), "scales": self.settings.scale_loss * each}

    def scores(self) -> dict[str, float]:
        count = min(self.settings.steps, 64)
        aside = self.fixed_batch(lambda rng: self._drawn(rng, self.library.aside), count)
        return loss_scores({"fused": self.losses(aside)["fused"]})
