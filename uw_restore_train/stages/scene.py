"""Teach the small scene network from synthetic dives and from frames that the large one read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from uw_restore_train.data import augment, restaging
from uw_restore_train.data.frames import dives
from uw_restore_train.data.labelled import Labelled, resized
from uw_restore_train.data.library import Library
from uw_restore_train.data.sampling import pick
from uw_restore_train.losses import scene_losses
from uw_restore_train.metrics.depth import gate_scores, measured_scores, reading_scores, with_score
from uw_restore_train.metrics.scores import mean_scores
from uw_restore_train.networks.scene import THUMBNAIL, Reading, SceneNetwork
from uw_restore_train.stages.stage import Rates, Regularised, Run, Sample, Stage, channels_last
from uw_restore_train.tensors import maps_of, to_tensor

DOUBT = 0.5  # how far a picture whose colours were corrected counts as under water


@dataclass
class SceneSettings(Regularised):
    epochs: int = 240
    batch: int = 24
    rate: float = 3e-3
    decay: float = 0.03
    trunk_rate: float = 1.5e-3  # lower, to keep what the trunk knows of real things
    backbone: str = "timm/mobilenetv3_small_100.lamb_in1k"  # empty starts from random weights
    dives: int = 9000
    synthetic: float = 0.36  # shares of the samples; the rest are real and model-labelled
    air: float = 0.14
    empty: float = 0.025
    upside_down: float = 0.06
    obstructed: float = 0.22
    pale: float = 0.06
    without_cast: float = 0.08  # shares of the real underwater frames
    under_lamps: float = 0.15
    murkier: float = 0.25
    collage: float = 0.08
    measured: float = 0.3  # of them from sources of the kind rgbd, if there are any


class SceneStage(Stage):
    scored_every = 5

    def __init__(
        self,
        network: SceneNetwork,
        settings: SceneSettings,
        run: Run,
        library: Library,
        real: list[Labelled],
        aside: list[Labelled],
        measured: Sequence[Labelled] = (),
    ) -> None:
        super().__init__(channels_last(network), settings, run)
        if settings.backbone:
            network.trunk.load_pretrained(settings.backbone)
        self.settings, self.library, self.aside = settings, library, aside
        self.measured = measured
        self.wet, self.dry = ([f for f in real if f.wet == wet] for wet in (True, False))
        self.figures = [frame for frame in self.wet if restaging.stands_free(frame)]
        self.dives = dives(
            library, run.folder, settings.dives, run.seed, progress=run.machine.progress
        )

    def rates(self) -> Rates:
        return [*super().rates(), (self.network.get_submodule("trunk"), self.settings.trunk_rate)]

    def draw(self, rng: np.random.Generator) -> Sample:
        kind, settings = rng.random(), self.settings
        if kind < settings.air:
            frame = restaging.reframed(rng, pick(rng, self.dry), settings.upside_down)
            if rng.random() < 0.25:
                frame = replace(frame, image=augment.other_light(rng, frame.image))
        elif kind < settings.air + settings.synthetic:
            dive = Labelled.of_dive(self.dives[rng.integers(len(self.dives))])
            frame = restaging.reframed(rng, dive, settings.upside_down)
        elif kind > 1 - settings.empty:
            frame = restaging.emptied(rng, pick(rng, self.wet))
            if self.figures and rng.random() < 0.6:
                frame = restaging.with_figure(rng, frame, pick(rng, self.figures))
        else:
            frame = self._real(rng)
        if frame.wet and rng.random() < settings.pale:
            frame = restaging.with_pale_thing(rng, frame)
        image = frame.image
        if frame.wet and rng.random() < 0.2:
            frame = replace(frame, image=augment.balanced(rng, image), of_wet=DOUBT * frame.of_wet)
        elif frame.wet and rng.random() < 0.4:
            frame = replace(frame, image=augment.other_water(rng, image))
        image = augment.other_camera(rng, frame.image)
        if frame.wet and rng.random() < 0.12:  # most open water in the photographs is blue
            image = np.ascontiguousarray(image[..., [1, 0, 2]])
        image = augment.grainy(rng, image) if rng.random() < 0.25 else image
        frame = replace(frame, image=augment.grey(image) if rng.random() < 0.04 else image)
        frame = frame.obstructed(rng) if rng.random() < settings.obstructed else frame
        return {"thumbnail": frame.image, **frame.targets()}

    def _real(self, rng: np.random.Generator) -> Labelled:
        settings = self.settings
        frames = self.measured if self.measured and rng.random() < settings.measured else self.wet
        frame = restaging.reframed(rng, pick(rng, frames), settings.upside_down)
        if self.figures and rng.random() < settings.collage:
            frame = restaging.with_figure(rng, frame, pick(rng, self.figures))
        frame = replace(frame, of_wet=frame.of_wet or DOUBT)
        if rng.random() < settings.under_lamps:
            return restaging.under_lamps(rng, frame)
        if rng.random() < settings.murkier:
            return restaging.murkier(rng, frame, pick(rng, self.library.underwater))
        if rng.random() < settings.without_cast:
            return replace(
                frame, image=augment.without_cast(rng, frame.image, self.library.outdoor)
            )
        return frame

    def losses(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        thumbnail = batch["thumbnail"].permute(0, 3, 1, 2) / 255
        reading = self.network(thumbnail)
        self.show([thumbnail[..., ::2, ::2], reading.log_range.sigmoid()])
        return scene_losses(reading, batch)

    def scores(self) -> dict[str, float]:
        """Agreement with the large network on real frames, and with any measured depth."""

        def read(image: np.ndarray) -> Reading:
            return self.network(to_tensor(resized(image, THUMBNAIL))[None].to(self.device))

        rows = []
        for frame in self.aside:
            reading = read(frame.image)
            maps = reading_scores(maps_of(reading), frame.targets()["labels"]) if frame.wet else {}
            rows.append(maps | gate_scores(float(reading.wet), frame.targets()))
        for image, depth in self.library.aside.measured:
            labels = Labelled.measured(image, depth).targets()["labels"]
            rows.append(measured_scores(maps_of(read(image)), labels))
        return with_score(mean_scores(rows))
