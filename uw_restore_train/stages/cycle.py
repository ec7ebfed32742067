"""HybrUR's training: G and F in two cycles, with no pairs (its eq. 6)."""

from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uw_restore_ros.engine.water import underwater
from uw_restore_ros.errors import RestoreError
from uw_restore_train.data.library import Library
from uw_restore_train.data.unpaired import MID_TONE, UnpairedSamples, UnpairedSettings
from uw_restore_train.losses import dark_pixel_loss
from uw_restore_train.networks.hybrur_paper import (
    FARTHEST,
    NEAREST,
    USUAL,
    Generator,
    HybrurPaper,
    Medium,
    discriminator,
)
from uw_restore_train.networks.vgg import Perception
from uw_restore_train.stages.adversarial import AdversarialStage, Contest, clipped
from uw_restore_train.stages.cycle_scores import CycleValidation
from uw_restore_train.stages.stage import Rates, Run, Sample, Schedule, channels_last

DARKEST, BRIGHTEST = 0.02, 0.97
EXTREMES = 50  # one pixel in this many counts as darkest, and one as brightest


@dataclass
class CycleSettings(UnpairedSettings, Schedule):
    epochs: int = 30
    batch: int = 8  # the paper's is 16
    rate: float = 1e-3  # of the depth networks, and twice the encoders'; the paper's is 2e-4
    critic_rate: float = 2e-4  # the paper's is 1e-4
    critic_width: int = 16
    averaging: float = 0.99  # share of G's averaged weights that a step keeps; the paper's is 0
    adversarial: float = 3.0  # this and the next three are the paper's weights
    cycle: float = 4.0
    perceptual: float = 0.1
    backscatter: float = 2.0
    known_range: float = 4.5  # weighs G's error on known range; at 0, F estimates its own
    magenta: float = 70.0  # this and the next two weigh losses that the paper lacks
    tones: float = 10.0
    smoothness: float = 0.2
    range_coupling: float = 0.1  # the other losses' pull on G's range; the paper's is 1
    borrowed_water: bool = True  # F reads its water from a real frame; the paper's is false
    vgg: str = "timm/vgg16.tv_in1k"
    perceptual_samples: int = 1  # of each batch, as VGG16 costs more than all else
    perceptual_size: int = 32  # of the middle that it sees

    def __post_init__(self) -> None:
        if not 0 <= self.averaging < 1:
            raise RestoreError("training.averaging must be from 0 to less than 1.")
        if self.perceptual_size < 4 or self.perceptual_samples < 1:
            raise RestoreError(
                "training.perceptual_size must be 4 or more, and perceptual_samples 1 or more."
            )


class Restoration(NamedTuple):
    """CycleGAN gives the scene alone."""

    scene: Tensor
    distance: Tensor | None = None
    backscatter: Tensor | None = None


def magenta_loss(image: Tensor) -> Tensor:
    """How far green falls short of the mean of blue and red. Few surfaces reflect like that."""
    blue, green, red = functional.avg_pool2d(image, 4).unbind(1)
    return ((blue + red) / 2 - green).relu().mean()


def tone_loss(image: Tensor) -> Tensor:
    """How far the darkest, mean and brightest tones are from a well-exposed picture's."""
    grey = image.mean(1).flatten(1)
    darkest, brightest = (
        grey.topk(grey.shape[1] // EXTREMES, largest=end).values.mean(1) for end in (False, True)
    )
    errors = (darkest - DARKEST, grey.mean(1) - MID_TONE, brightest - BRIGHTEST)
    return torch.stack(errors).abs().sum(0).mean()


def _scaled(relative: Tensor) -> Tensor:
    return (USUAL * relative).clamp(NEAREST, FARTHEST)


class CycleStage(AdversarialStage):
    """`network` is the model's generator, which follows G as an average of its weights."""

    def __init__(self, model: HybrurPaper, settings: CycleSettings, run: Run, library: Library):
        critics = [channels_last(discriminator(settings.critic_width)) for _ in range(2)]
        super().__init__(model.generator, critics, settings, run)
        self.settings, self.size = settings, model.size
        self.architecture = model.generator.architecture
        self.restoring = deepcopy(model.generator)
        self.degrading = Generator(self.architecture, reads_water=settings.borrowed_water)
        self.network.requires_grad_(False)
        self.perception = channels_last(Perception(settings.vgg)) if settings.perceptual else None
        self.validation = CycleValidation(library.aside, model.size)
        self.samples = UnpairedSamples(
            library, settings, model.size, run.seed, ranged=bool(settings.known_range)
        )

    def draw(self, rng: np.random.Generator) -> Sample:
        return self.samples.draw(rng)

    def rates(self) -> Rates:
        rate, both = self.settings.rate, (self.restoring, self.degrading)
        return [*((each, rate / 2) for each in both), *((each.trunk, rate) for each in both)]

    def critic_rate(self) -> float:
        return self.settings.critic_rate

    def restore(self, image: Tensor) -> Restoration:
        """G."""
        if not self.architecture.physical:
            return Restoration(self.restoring.paint(image))
        distance = self.restoring.range(image)
        distance = distance.detach().lerp(distance, self.settings.range_coupling)
        scene, backscatter = self.restoring.restore(image, distance)
        return Restoration(clipped(scene), distance, backscatter)

    def degrade(self, scene: Tensor, distance: Tensor | None, medium: Medium | None) -> Tensor:
        """F, which estimates from `scene` whatever it is not given."""
        own = self.degrading
        if not self.architecture.physical:
            return own.paint(scene)
        if distance is None or not self.settings.known_range:
            distance = own.range(scene)
        return underwater(scene, own.path(distance), *(medium or own.read(scene, distance)[0]))

    def attempt(self, batch: dict[str, Tensor]) -> tuple[dict[str, Tensor], Contest]:
        settings, wet, dry = self.settings, batch["wet"], batch["dry"]
        restored, distance, backscatter = self.restore(wet)
        medium = None
        if distance is not None and settings.borrowed_water:
            medium, _ = self.degrading.read(wet, distance.detach())
        measured = _scaled(batch["dry_range"]) if settings.known_range else None
        degraded = clipped(self.degrade(dry, measured, medium))
        wet_again, dry_again = (
            self.degrade(restored, distance, medium),
            self.restore(degraded).scene,
        )
        contest = [(dry, restored), (wet, degraded)]
        losses = {
            "adversarial": self.deceit(contest),
            "cycle": (wet_again - wet).abs().mean() + (dry_again - dry).abs().mean(),
            "magenta": magenta_loss(restored),
            "tones": tone_loss(restored),
        }
        if self.perception:
            losses["perceptual"] = self.perception(
                self._few(wet, dry), self._few(restored, degraded)
            )
        if distance is not None and backscatter is not None:
            losses["backscatter"] = dark_pixel_loss(wet, distance, backscatter)
            losses["smoothness"] = (
                distance.diff(dim=2).abs().mean() + distance.diff(dim=3).abs().mean()
            )
            if settings.known_range and self.architecture.learn_range:
                losses["known_range"] = self._range_error(batch, medium)
        self.show(
            [wet, restored, *([] if distance is None else [distance / FARTHEST]), dry, degraded]
        )
        return {name: getattr(settings, name) * loss for name, loss in losses.items()}, contest

    def _few(self, *batches: Tensor) -> Tensor:
        margin = max(0, self.size - self.settings.perceptual_size) // 2
        middle = slice(margin, self.size - margin)
        few = slice(self.settings.perceptual_samples)
        return torch.cat([batch[few, :, middle, middle] for batch in batches])

    def _range_error(self, batch: dict[str, Tensor], medium: Medium | None) -> Tensor:
        """Of G, on scenes of known range under more or less of F's water."""
        dry, distance = batch["scene"], _scaled(batch["scene_range"])
        with torch.no_grad():
            medium = medium or self.degrading.read(dry, distance)[0]
            flooded = underwater(dry, USUAL * batch["flood"], *medium).clamp(0, 1)
        return (self.restoring.range(flooded) / distance).log().abs().mean()

    @torch.no_grad()
    def on_train_batch_end(self, outputs: object, batch: object, batch_idx: int) -> None:
        done = self.current_epoch * self.settings.steps + batch_idx
        share = max(1 - self.settings.averaging, 5 / (done + 5))  # the first weights are soon gone
        for mean, own in zip(self.network.parameters(), self.restoring.parameters(), strict=True):
            mean.lerp_(own, share)

    def scores(self) -> dict[str, float]:
        return self.validation.scores(self.network, self.device)  # type: ignore[arg-type]
