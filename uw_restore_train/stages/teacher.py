"""The large scene network, which is `hybrur-hq`'s and labels real frames for the small one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from uw_restore_ros.engine.backbone import backbone_file
from uw_restore_train.data import augment, restaging
from uw_restore_train.data.frames import dives, real_frames
from uw_restore_train.data.labelled import DIVE_SIZE, Labelled, resized
from uw_restore_train.data.library import Library
from uw_restore_train.data.sampling import crop, crop_window, pick
from uw_restore_train.data.store import fields, stored
from uw_restore_train.losses import scene_losses
from uw_restore_train.metrics.depth import gate_scores, measured_scores, reading_scores, with_score
from uw_restore_train.metrics.scores import mean_scores
from uw_restore_train.networks import dinov2
from uw_restore_train.networks.large_scene import TOKENS, Head, encoded
from uw_restore_train.networks.scene import THUMBNAIL, Reading
from uw_restore_train.stages.stage import Regularised, Run, Sample, Stage, channels_last
from uw_restore_train.tensors import maps_of, to_tensor

VIEWS = 3  # of each picture with measured depth: the whole, and parts of it


@dataclass
class TeacherSettings(Regularised):
    epochs: int = 55
    batch: int = 12
    rate: float = 2.5e-3
    decay: float = 0.1
    backbone: str = "facebook/dinov2-small"  # on huggingface.co, or a folder
    dives: int = 7000  # synthetic scenes to learn from
    real: float = 0.15  # share of the samples, for obstructions and for water against air
    measured: float = 0.25  # share of the samples from sources of the kind rgbd, if there are any
    bfloat16: bool = True  # several times faster where the processor has it, slower where not


class Encodings:
    """DINOv2's tokens for each picture of a library, in 8 bits, as thousands are kept."""

    def __init__(self, settings: TeacherSettings, run: Run, library: Library) -> None:
        self.settings, self.run, self.library = settings, run, library

    @cached_property
    def backbone(self) -> dict[str, Tensor]:
        weights = load_file(backbone_file(self.settings.backbone), self.run.machine.device)
        kind = torch.bfloat16 if self.settings.bfloat16 else torch.float32
        return {name: weight.to(kind) for name, weight in weights.items()}

    @property
    def channels(self) -> int:
        return dinov2.TAPS * len(self.backbone["layernorm.bias"])

    @cached_property
    def real(self) -> np.ndarray:
        frames = real_frames(self.library)
        return self._stored("real", len(frames), lambda _, index: frames[index])

    @cached_property
    def altered(self) -> np.ndarray:
        """Real frames behind obstructions, and with no cast to give the water away."""
        frames = real_frames(self.library)

        def make(rng: np.random.Generator, index: int) -> Labelled:
            frame = pick(rng, frames[-len(self.library.outdoor) :] if index % 5 == 0 else frames)
            image = crop(frame.image, crop_window(rng), DIVE_SIZE)
            if not frame.wet:
                image = augment.other_light(rng, image)
            elif rng.random() < 0.25:
                image = augment.without_cast(rng, image, self.library.outdoor)
            frame = replace(frame, image=image)
            if frame.wet and rng.random() < 0.4:
                frame = restaging.with_pale_thing(rng, frame)
            return frame.obstructed(rng) if rng.random() < 0.85 else frame

        return self._stored("altered", max(1, len(frames) // 6), make)

    @cached_property
    def synthetic(self) -> np.ndarray:
        count = self.settings.dives
        count = count if self.library.part == "training" else min(count, 120)
        run = self.run
        records = dives(self.library, run.folder, count, run.seed, progress=run.machine.progress)

        def make(rng: np.random.Generator, index: int) -> Labelled:
            dive = Labelled.of_dive(records[index])
            image = resized(dive.image, 208) if rng.random() < 0.25 else dive.image
            image = augment.balanced(rng, image) if rng.random() < 0.3 else image
            dive = replace(dive, image=augment.other_camera(rng, image))
            blue, green, red = dive.image[::8, ::8].mean((0, 1))
            if red < 0.7 * max(blue, green):  # a tank or a wreck holds the things of a room
                dive = replace(dive, of_wet=0.3)
            if rng.random() < 0.07:
                dive = replace(dive, image=dive.image[::-1].copy(), labels=dive.labels[::-1])
            return dive.obstructed(rng) if rng.random() < 0.15 else dive

        return self._stored("synthetic", count, make)

    @cached_property
    def measured(self) -> np.ndarray:
        """Real frames with their depth. The first are the whole pictures, in order."""
        pictures = self.library.measured

        def make(rng: np.random.Generator, index: int) -> Labelled:
            image, depth = pictures[index % len(pictures)]
            if index >= len(pictures):
                window = crop_window(rng)[[2, 1, 0, 3] if rng.random() < 0.5 else slice(None)]
                image = augment.other_camera(rng, crop(image, window, DIVE_SIZE))
                depth = crop(depth, window, DIVE_SIZE, sharp=True)
            return Labelled.measured(image, depth)

        count = len(pictures) * (VIEWS if self.library.part == "training" else 1)
        return self._stored("measured", count, make) if count else np.empty(0)

    def _stored(
        self, name: str, count: int, make: Callable[[np.random.Generator, int], Labelled]
    ) -> np.ndarray:
        @torch.no_grad()
        def encode(index: int) -> Sample:
            frame = make(np.random.default_rng([self.run.seed, 5, index]), index)
            square = to_tensor(resized(frame.image, TOKENS * dinov2.PATCH))
            tokens = encoded(self.backbone, square[None].to(self.run.machine.device))[0]
            tokens = tokens.float().cpu().permute(1, 2, 0)
            scale = tokens.abs().amax((0, 1)) / 127 + 1e-6
            return {
                "tokens": (tokens / scale).round().char().numpy(),
                "scale": scale.numpy(),
                "thumbnail": resized(frame.image, THUMBNAIL),
                **frame.targets(),
            }

        path = self.run.folder / f"{self.library.part}-{name}-tokens.npy"
        return stored(path, count, encode, progress=self.run.machine.progress)


def read(head: Head, batch: dict[str, Tensor], *, bfloat16: bool) -> Reading:
    """What `head` makes of a batch of encodings."""
    kind = torch.bfloat16 if bfloat16 else torch.float32
    tokens = batch["tokens"].to(kind) * batch["scale"].to(kind)[:, None, None]
    with torch.autocast(tokens.device.type, torch.bfloat16, enabled=bfloat16):
        return head(tokens.permute(0, 3, 1, 2), batch["thumbnail"].permute(0, 3, 1, 2) / 255)


@torch.no_grad()
def readings(head: Head, records: np.ndarray) -> Iterator[Reading]:
    device = head.position.device
    for record in records:
        batch = {name: torch.tensor(value, device=device)[None] for name, value in fields(record)}
        yield read(head, batch, bfloat16=False)


@torch.no_grad()
def completed(labels: Tensor, reading: Reading) -> Tensor:
    """Put `reading` where `labels` are NaN, at the scale of the measured range round each gap."""
    known = labels[:, :1].isfinite()
    if known.all():
        return labels
    log_range = reading.log_range.float()
    sums = torch.cat([(labels[:, :1] - log_range).nan_to_num(), known], 1)
    sums = functional.avg_pool2d(sums, 9, 1, 4) + 0.01 * sums.mean((2, 3), keepdim=True)
    log_range = log_range + sums[:, :1] / (sums[:, 1:] + 1e-9)
    guess = torch.cat([log_range, reading.open_water.float().sigmoid(), labels[:, 2:]], 1)
    return torch.where(known, labels, guess)


class TeacherStage(Stage):
    scored_every = 5

    def __init__(self, head: Head, encodings: Encodings) -> None:
        settings, run = encodings.settings, encodings.run
        super().__init__(head, settings, run)
        self.head, self.settings = channels_last(head), settings
        self.sets = encodings.synthetic, encodings.real, encodings.altered
        aside = Encodings(settings, run, encodings.library.aside)
        self.measured, self.aside = (
            encodings.measured,
            (aside.synthetic, aside.real, aside.measured),
        )

    def draw(self, rng: np.random.Generator) -> Sample:
        real = self.settings.real / 2
        records = self.sets[rng.choice(3, p=(1 - 2 * real, real, real))]
        if len(self.measured) and rng.random() < self.settings.measured:
            records = self.measured
        return dict(fields(records[rng.integers(len(records))]))

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        reading = read(self.head, batch, bfloat16=self.settings.bfloat16)
        batch = batch | {"labels": completed(batch["labels"], reading)}
        self.show([reading.log_range.sigmoid(), batch["labels"][:, :1].sigmoid()])
        return scene_losses(reading, batch)

    def scores(self) -> dict[str, float]:
        synthetic, real, measured = self.aside
        pairs = zip(readings(self.head, synthetic), synthetic["labels"], strict=True)
        rows = [reading_scores(maps_of(each), labels) for each, labels in pairs]
        pairs = zip(readings(self.head, real), real, strict=True)
        rows += [gate_scores(float(each.wet), truth) for each, truth in pairs]
        pairs = zip(readings(self.head, measured), measured, strict=True)
        rows += [measured_scores(maps_of(each), truth["labels"]) for each, truth in pairs]
        return with_score(mean_scores(rows))


def label(head: Head, encodings: Encodings) -> list[Labelled]:
    """The library's real frames and references, with model-labelled range and open water."""
    library, run = encodings.library, encodings.run
    frames = real_frames(library)

    def make(index: int) -> dict[str, np.ndarray]:
        (reading,) = readings(head.to(run.machine.device).eval(), encodings.real[index : index + 1])
        planes = reading.log_range, reading.open_water.sigmoid(), 0 * reading.obstruction
        return {"labels": torch.cat(planes, 1)[0].permute(1, 2, 0).half().cpu().numpy()}

    path = run.folder / f"{library.part}-model-labelled.npy"
    labels = stored(path, len(frames), make, progress=run.machine.progress)["labels"]
    frames = [replace(f, labels=own, of_range=1) for f, own in zip(frames, labels, strict=True)]
    pairs = zip(frames, library.pairs + library.extra_pairs, strict=False)
    return frames + [replace(frame, image=pair.reference, of_wet=0) for frame, pair in pairs]


def label_gaps(head: Head, encodings: Encodings) -> list[Labelled]:
    """The pictures with measured depth, model-labelled where that is unknown."""
    frames = [Labelled.measured(*picture) for picture in encodings.library.measured]
    guesses = readings(head.to(encodings.run.machine.device).eval(), encodings.measured)

    def whole(frame: Labelled, reading: Reading) -> Labelled:
        labels = torch.tensor(frame.targets()["labels"], device=reading.log_range.device)
        return replace(
            frame, labels=completed(labels[None], reading)[0].permute(1, 2, 0).cpu().numpy()
        )

    return [whole(frame, reading) for frame, reading in zip(frames, guesses, strict=False)]
