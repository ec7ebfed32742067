"""Stages that learn from what the frozen part of a model makes of pictures, worked out once."""

from collections.abc import Callable

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.utils.data import default_collate

from uw_restore_train.stages.stage import Run, Sample, Schedule, Stage, loss_scores

CHUNK = 16
Batch = dict[str, Tensor]


@torch.no_grad()
def prepared(
    draw: Callable[[np.random.Generator], Sample],
    read: Callable[[Tensor, Batch], Batch],
    count: int,
    run: Run,
    *,
    aside: bool = False,
) -> Batch:
    """`count` samples, with each one's 8-bit `thumbnail` replaced by what `read` makes of it."""
    rng, chunks = np.random.default_rng([run.seed, 2 + aside]), []
    for start in track(range(0, count, CHUNK), "Preparing", disable=not run.machine.progress):
        batch = default_collate([draw(rng) for _ in range(min(CHUNK, count - start))])
        thumbnails = batch.pop("thumbnail").permute(0, 3, 1, 2) / 255
        chunks.append(batch | read(thumbnails, batch))
    return {name: torch.cat([chunk[name] for chunk in chunks]) for name in chunks[0]}


class PreparedStage(Stage):
    """Its score is its loss on the samples `aside`, negated."""

    def __init__(
        self, network: nn.Module, schedule: Schedule, run: Run, samples: Batch, aside: Batch
    ) -> None:
        super().__init__(network, schedule, run)
        self.samples, self.count = samples, len(next(iter(samples.values())))
        self.aside = aside

    def draw(self, rng: np.random.Generator) -> Sample:
        return {"index": int(rng.integers(self.count))}

    def losses(self, batch: Batch) -> Batch:
        rows = batch["index"].cpu()
        return self.errors(
            {name: all_[rows].to(self.device) for name, all_ in self.samples.items()}
        )

    def errors(self, batch: Batch) -> Batch:
        raise NotImplementedError

    def scores(self) -> dict[str, float]:
        return loss_scores(self.errors({k: all_.to(self.device) for k, all_ in self.aside.items()}))
