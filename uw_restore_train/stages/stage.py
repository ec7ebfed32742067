"""What all stages share: seeded samples, the schedule, checkpoints and logs."""

import json
import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, ClassVar, TypeVar

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, default_collate

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside

Sample = dict[str, Any]
Network = TypeVar("Network", bound=nn.Module)
Rates = list[tuple[nn.Module, float]]


@dataclass
class Schedule:
    epochs: int = 10
    steps: int = 100  # per epoch; a checkpoint is written after each epoch
    batch: int = 32  # per process
    rate: float = 1e-3  # of learning, at its peak


@dataclass
class Regularised(Schedule):
    decay: float = 0.01  # of the weights


@dataclass
class Machine:
    """Where and how to train. It may change when a run resumes."""

    accelerator: str = "auto"  # or cpu, gpu, mps
    devices: int = 1
    nodes: int = 1
    precision: str = "32-true"  # or 16-mixed, bf16-mixed
    threads: int = 0  # 0 leaves the choice to PyTorch
    workers: int = 0  # processes that prepare samples
    progress: bool = True

    @cached_property
    def device(self) -> str:
        """That on which this process trains, for the work that is done outside a stage."""
        return str(self.trainer(logger=False).strategy.root_device)

    def trainer(self, **options: Any) -> lightning.Trainer:
        several = self.devices * self.nodes > 1
        try:
            return lightning.Trainer(
                accelerator=self.accelerator,
                devices=self.devices,
                num_nodes=self.nodes,
                # An adversarial step leaves one side's weights unused.
                strategy="ddp_find_unused_parameters_true" if several else "auto",
                precision=self.precision,  # type: ignore[arg-type]
                enable_progress_bar=self.progress,
                enable_model_summary=False,
                **options,
            )
        except (MisconfigurationException, ValueError) as error:
            raise RestoreError(
                f"The settings under machine do not suit this one: {error}"
            ) from error


@dataclass(frozen=True)
class Run:
    folder: Path
    seed: int
    machine: Machine


class Draws(Dataset):
    """Samples that depend on the seed and their index alone, so resuming changes nothing."""

    def __init__(self, draw: Callable[[np.random.Generator], Sample], seed: list[int], count: int):
        self.draw, self.seed, self.count = draw, seed, count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Sample:
        return self.draw(np.random.default_rng([*self.seed, index]))


class Stage(lightning.LightningModule):
    """Trains `network`. Subclasses say how to draw a sample and what the losses are."""

    scored_every: ClassVar[int] = 1  # epochs; the last is always scored

    def __init__(self, network: nn.Module, schedule: Schedule, run: Run) -> None:
        super().__init__()
        self.network, self.schedule, self.run = network, schedule, run
        self.best: dict[str, Any] = {}  # the epoch that scored highest, its scores and its weights

    def draw(self, rng: np.random.Generator) -> Sample:
        raise NotImplementedError

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        raise NotImplementedError

    def scores(self) -> dict[str, float]:
        """Figures on data kept aside. The epoch with the highest `score` is the stage's result."""
        raise NotImplementedError

    def fixed_batch(self, draw: Callable[[np.random.Generator], Sample], count: int) -> Sample:
        """The same `count` samples at each call, on the device, to take scores on."""
        draws = Draws(draw, [self.run.seed, self.schedule.epochs], count)  # which no epoch has
        batch = default_collate([draws[index] for index in range(count)])
        return {name: values.to(self.device) for name, values in batch.items()}

    def rates(self) -> Rates:
        """The learning rate of each part of the network."""
        return [(self.network, self.schedule.rate)]

    def groups(self, rates: Rates | None = None) -> list[dict[str, Any]]:
        """Parameter groups for an optimiser. A part named later overrides one that holds it."""
        own = {weight: rate for part, rate in rates or self.rates() for weight in part.parameters()}
        return [
            {"params": [weight for weight in own if own[weight] == rate], "lr": rate}
            for rate in dict.fromkeys(own.values())
        ]

    def train_dataloader(self) -> DataLoader:
        count = self.schedule.steps * self.schedule.batch * self.trainer.world_size
        draws = Draws(self.draw, [self.run.seed, self.current_epoch], count)
        workers = self.run.machine.workers
        # Python's own way would send each worker a copy of all the data, at each epoch.
        start = "fork" if workers and sys.platform == "linux" else None
        return DataLoader(
            draws, self.schedule.batch, num_workers=workers, multiprocessing_context=start
        )

    def configure_optimizers(self) -> Any:
        schedule = self.schedule
        decay = schedule.decay if isinstance(schedule, Regularised) else 0
        optimizer = torch.optim.AdamW(self.groups(), weight_decay=decay, fused=True)
        total = schedule.epochs * schedule.steps
        rise_and_fall = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (0.05 * total + 1), 1 - step / total)
        )
        return [optimizer], [{"scheduler": rise_and_fall, "interval": "step"}]

    def training_step(self, batch: dict[str, Tensor]) -> Tensor:
        return self.logged_sum(self.losses(batch))

    def logged_sum(self, losses: dict[str, Tensor]) -> Tensor:
        self.log_dict(losses, prog_bar=True, on_step=False, on_epoch=True, sync_dist=True)
        return torch.stack(list(losses.values())).sum()

    def show(self, images: Iterable[Tensor]) -> None:
        """Once an epoch, log the first few of each batch of images, one batch to a row."""
        if self.trainer.is_last_batch and isinstance(self.logger, TensorBoardLogger):
            rows = [torch.cat(list(batch[:8].expand(-1, 3, -1, -1)), 2) for batch in images]
            sheet = torch.cat(rows, 1).detach().float().flip(0).clamp(0, 1)
            self.logger.experiment.add_image("samples", sheet, self.global_step)

    def on_train_epoch_end(self) -> None:
        done = self.current_epoch + 1
        if done % self.scored_every and done < self.schedule.epochs:
            return
        # The first process's progress bar is waiting for the others' share of the epoch's losses.
        _ = self.trainer.callback_metrics
        self.log_dict(self.judge(done), prog_bar=True, sync_dist=True)

    def judge(self, epoch: int) -> dict[str, float]:
        """Return the scores, and keep the weights if they are the best so far."""
        self.network.eval()
        with torch.no_grad():
            scores = self.trainer.strategy.broadcast(self.scores())  # so that all choose alike
        self.network.train()
        weights = {key: value.cpu().clone() for key, value in self.network.state_dict().items()}
        sound = all(value.isfinite().all() for value in weights.values())
        if sound and scores["score"] >= self.best.get("score", -math.inf):
            figures = {name: float(value) for name, value in scores.items()}
            self.best = {"epoch": epoch, **figures, "weights": weights}
        return scores

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["best"] = self.best

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.best = checkpoint.get("best", {})


def loss_scores(losses: dict[str, Tensor]) -> dict[str, float]:
    """The scores of a stage that is judged by its own losses, on data kept aside."""
    scores = {f"{name}_aside": float(loss) for name, loss in losses.items()}
    return scores | {"score": -sum(scores.values())}


def train(name: str, network: nn.Module, run: Run, build: Callable[[], Stage]) -> None:
    """Leave `network` trained: load the stage's result, or `build` it and run or resume it."""
    result = run.folder / f"{name}.safetensors"
    if result.exists():
        if not load_weights(network, result):
            raise RestoreError(
                f"The network has changed since {result} was trained. "
                "Choose another folder with --run."
            )
    else:
        lightning.seed_everything(run.seed, verbose=False)  # whichever stages ran before
        stage = build()
        network.train()
        _fit(name, stage)
        if stage.trainer.is_global_zero:
            with written_aside(result.with_suffix(".json")) as draft:
                draft.write_text(json.dumps(stage.best, indent=2) + "\n", encoding="utf-8")
            save_weights(network, result)
    network.cpu().eval()


def _fit(name: str, stage: Stage) -> None:
    """Leave the stage's network with its best weights."""
    folder, last = stage.run.folder, f"{name}-last"
    trainer = stage.run.machine.trainer(
        max_epochs=stage.schedule.epochs,
        reload_dataloaders_every_n_epochs=1,
        log_every_n_steps=1,
        logger=TensorBoardLogger(folder, "logs", name),
        callbacks=[ModelCheckpoint(folder, last, enable_version_counter=False)],
    )
    # The second is the first release's name for it, which is read and never written.
    resume = next(filter(Path.exists, (folder / f"{each}.ckpt" for each in (last, name))), None)
    try:
        if resume:
            torch.load(resume, "cpu", weights_only=True)
    except (UnpicklingError, RuntimeError, EOFError, OSError) as error:
        raise RestoreError(
            f"{resume} is damaged or holds code. Delete it to start this stage again."
        ) from error
    trainer.fit(stage, ckpt_path=resume, weights_only=True)
    if stage.best:
        stage.network.load_state_dict(stage.best.pop("weights"))
    elif not all(weight.isfinite().all() for weight in stage.network.parameters()):
        raise RestoreError(f"The stage {name} diverged. Lower its rate, in another run's folder.")


def channels_last(network: Network) -> Network:
    """Convolutions train faster so."""
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def save_weights(network: nn.Module, path: Path) -> None:
    with written_aside(path) as draft:
        save_file({key: value.contiguous() for key, value in network.state_dict().items()}, draft)


def load_weights(network: nn.Module, path: Path) -> bool:
    """Return whether the file's weights fit `network`, which is left as it is if they do not."""
    try:
        weights = load_file(path)
    except (OSError, SafetensorError) as error:
        raise RestoreError(f"Cannot read the weights in {path}: {error}") from error
    shapes = [{k: v.shape for k, v in each.items()} for each in (weights, network.state_dict())]
    if fits := shapes[0] == shapes[1]:
        network.load_state_dict(weights)
    return fits
