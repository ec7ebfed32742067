"""HybrUR's training as published: G and F in two cycles, with no pairs (its eq. 6)."""

import logging
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_ros.engine.water import backscatter_light
from uw_restore_train.data import augment
from uw_restore_train.data.library import Library
from uw_restore_train.data.sampling import pick
from uw_restore_train.losses import dark_pixel_loss
from uw_restore_train.metrics.no_reference import uciqe
from uw_restore_train.networks.hybrur_paper import Generator, HybrurPaper, discriminator
from uw_restore_train.networks.vgg import Perception
from uw_restore_train.stages.adversarial import AdversarialStage, Contest, clipped
from uw_restore_train.stages.stage import Rates, Run, Sample, Schedule
from uw_restore_train.tensors import to_image

COLLAPSED = 0.02  # a range map whose spread is less than this share of its mean is flat


@dataclass
class CycleSettings(Schedule):
    """`rate` is the depth network's; the encoders and discriminators learn at half of it."""

    epochs: int = 12
    batch: int = 8
    rate: float = 2e-4
    adversarial: float = 3.0
    cycle: float = 4.0
    perceptual: float = 0.1
    backscatter: float = 2.0
    smoothness: float = 2.0  # of the range map; not in the paper
    vgg: str = "timm/vgg16.tv_in1k"
    perceptual_samples: int = 1  # of each batch, as VGG16 costs more than all else
    critic_width: int = 24
    turbid: float = 0.5  # share of the underwater samples; the paper's is 1
    neutral_air: bool = True  # not in the paper: takes the lamps' warm cast out of the rooms


def flatness_warning(z: Tensor) -> str | None:
    """Describe the collapse of the depth map that the paper warns of, if `z` shows it."""
    spread = (z.flatten(1).std(1) / z.flatten(1).mean(1)).median().item()
    if spread >= COLLAPSED:
        return None
    return (
        f"The depth map has collapsed: it varies by {spread:.1%} within an image. "
        "Lower the cycle, perceptual and backscatter weights, or the rate, and start again."
    )


class CycleStage(AdversarialStage):
    def __init__(self, model: HybrurPaper, settings: CycleSettings, run: Run, library: Library):
        restore = model.generator
        self.both = restore, Generator(restore.architecture, restores=False)
        critics = [discriminator(settings.critic_width) for _ in self.both]
        super().__init__(nn.ModuleList(self.both), critics, settings, run)
        self.settings, self.library, self.size = settings, library, model.size
        self.perception = Perception(settings.vgg) if settings.perceptual else None
        aside = Library(library.folders, "validation").underwater
        self.aside = torch.from_numpy(np.stack([shrink(image, model.size) for image in aside]))

    def draw(self, rng: np.random.Generator) -> Sample:
        library = self.library
        wet = library.turbid if rng.random() < self.settings.turbid else library.underwater
        dry = shrink(pick(rng, library.indoor), self.size)
        if self.settings.neutral_air:
            dry = augment.neutral(dry)
        return {"wet": shrink(pick(rng, wet), self.size), "dry": dry}

    def rates(self) -> Rates:
        rate = self.settings.rate
        return [(self.network, rate / 2), *((each.trunk, rate) for each in self.both)]

    def critic_rate(self) -> float:
        return self.settings.rate / 2

    def attempt(self, batch: dict[str, Tensor]) -> tuple[dict[str, Tensor], Contest]:
        settings, (restore, degrade), wet, dry = (
            self.settings,
            self.both,
            batch["wet"],
            batch["dry"],
        )
        restored, optics = restore(wet)
        restored, degraded = clipped(restored), clipped(degrade(dry)[0])
        wet_again, dry_again = degrade(restored)[0], clipped(restore(degraded)[0])
        contest = [(dry, restored), (wet, degraded)]
        cycle = (wet_again - wet).abs().mean() + (dry_again - dry).abs().mean()
        losses = {
            "adversarial": settings.adversarial * self.deceit(contest),
            "cycle": settings.cycle * cycle,
        }
        if self.perception:
            few = slice(settings.perceptual_samples)
            before, after = (
                torch.cat([wet[few], dry[few]]),
                torch.cat([restored[few], degraded[few]]),
            )
            losses["perceptual"] = settings.perceptual * self.perception(before, after)
        if optics:
            light = backscatter_light(optics.z, optics.veiling_light, optics.backscatter)
            losses["backscatter"] = settings.backscatter * dark_pixel_loss(wet, optics.z, light)
            slopes = optics.z.diff(dim=2).abs().mean() + optics.z.diff(dim=3).abs().mean()
            losses["smoothness"] = settings.smoothness * slopes
        self.show([wet, restored, *([optics.z / 6] if optics else []), dry, degraded])
        return losses, contest

    def scores(self) -> dict[str, float]:
        restore = self.both[0]
        restored, optics = restore(self.aside.to(self.device))
        if optics and restore.architecture.learn_range and (warning := flatness_warning(optics.z)):
            logging.getLogger(__name__).warning("Epoch %d: %s", self.current_epoch, warning)
        return {"score": float(np.mean([uciqe(to_image(image))["uciqe"] for image in restored]))}
