"""What all stages share: seeded samples, the schedule, checkpoints and logs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import TensorBoardLogger
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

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
    rate: float = 1e-3
    decay: float = 0.01  # of the weights


@dataclass
class Machine:
    """Where and how to train. It may change when a run resumes."""

    accelerator: str = "auto"
    devices: int = 1
    nodes: int = 1
    precision: str = "32-true"  # or 16-mixed, bf16-mixed
    threads: int = 0  # 0 leaves the choice to PyTorch
    workers: int = 0  # processes that prepare samples
    progress: bool = True

    @property
    def device(self) -> str:
        """For the work that is done outside a stage."""
        return "cuda" if self.accelerator != "cpu" and torch.cuda.is_available() else "cpu"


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

    def __init__(self, network: nn.Module, schedule: Schedule, run: Run) -> None:
        super().__init__()
        self.network, self.schedule, self.run = network, schedule, run

    def draw(self, rng: np.random.Generator) -> Sample:
        raise NotImplementedError

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        raise NotImplementedError

    def scores(self) -> dict[str, float]:
        """Figures on data kept aside, logged after each epoch."""
        return {}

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
        return DataLoader(draws, self.schedule.batch, num_workers=self.run.machine.workers)

    def configure_optimizers(self) -> Any:
        schedule = self.schedule
        optimizer = torch.optim.AdamW(self.groups(), weight_decay=schedule.decay, fused=True)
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
        self.network.eval()
        with torch.no_grad():
            self.log_dict(self.scores(), prog_bar=True, sync_dist=True)
        self.network.train()


def train(name: str, network: nn.Module, run: Run, build: Callable[[], Stage]) -> None:
    """Leave `network` trained: load the stage's result, or `build` it and run or resume it."""
    result, checkpoint = (run.folder / f"{name}.{ending}" for ending in ("safetensors", "ckpt"))
    if result.exists():
        network.load_state_dict(load_file(result))
    else:
        lightning.seed_everything(run.seed, verbose=False)  # whichever stages ran before
        stage, machine = build(), run.machine
        network.train()
        several = machine.devices * machine.nodes > 1
        trainer = lightning.Trainer(
            accelerator=machine.accelerator,
            devices=machine.devices,
            num_nodes=machine.nodes,
            # An adversarial step leaves one side's weights unused.
            strategy="ddp_find_unused_parameters_true" if several else "auto",
            precision=machine.precision,  # type: ignore[arg-type]
            max_epochs=stage.schedule.epochs,
            reload_dataloaders_every_n_epochs=1,
            log_every_n_steps=1,
            logger=TensorBoardLogger(run.folder, "logs", name),
            callbacks=[ModelCheckpoint(run.folder, name, enable_version_counter=False)],
            enable_progress_bar=machine.progress,
            enable_model_summary=False,
        )
        resume = checkpoint if checkpoint.exists() else None
        try:
            trainer.fit(stage, ckpt_path=resume, weights_only=True)
        except UnpicklingError as error:
            raise RestoreError(
                f"{checkpoint} is damaged or holds code. Delete it to start this stage again."
            ) from error
        if trainer.is_global_zero:
            save_weights(network, result)
    network.cpu().eval()


def channels_last(network: Network) -> Network:
    """Convolutions train faster so."""
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def save_weights(network: nn.Module, path: Path) -> None:
    with written_aside(path) as draft:
        save_file({key: value.contiguous() for key, value in network.state_dict().items()}, draft)
