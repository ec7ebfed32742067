"""Teach the test for water to know the sea by its content too, as lamps leave little cast."""

from dataclasses import dataclass

import numpy as np
from torch.nn import functional

from uw_restore_train.data import augment, lessons
from uw_restore_train.data.dives import submerge
from uw_restore_train.data.library import Library
from uw_restore_train.data.obstructions import obstructed
from uw_restore_train.data.sampling import crop, crop_window, pick
from uw_restore_train.networks.scene import THUMBNAIL, SceneNetwork
from uw_restore_train.stages.prepared import Batch, PreparedStage, prepared
from uw_restore_train.stages.stage import Run, Sample, Schedule


@dataclass
class GateSettings(Schedule):
    epochs: int = 20
    batch: int = 128
    rate: float = 3e-3
    decay: float = 0.3
    lessons: int = 20000
    without_cast: float = 0.3  # share of the underwater frames


def draw_picture(rng: np.random.Generator, library: Library, without_cast: float) -> Sample:
    varied, lit = library.underwater + library.raw_sides, library.lamp_lit * 3 + library.captioned
    kinds = (library.outdoor, library.indoor, varied, lit, library.turbid[::5] + library.sites)
    kind = int(rng.choice(len(kinds) + 2, p=(0.35, 0.1, 0.28, 0.1, 0.09, 0.06, 0.02)))
    wet = kind >= 2
    if kind == len(kinds):
        scene = library.scene(rng, THUMBNAIL)
        image = submerge(rng, scene, turbidity=rng.uniform(0.2, 1.5)).image
    elif kind > len(kinds):
        image = crop(lessons.empty_water(rng, pick(rng, varied)).raw, crop_window(rng), THUMBNAIL)
    else:
        window = crop_window(rng, 0.4 if wet else 0.25)
        image = crop(pick(rng, kinds[kind]), window, THUMBNAIL)
        if not wet and rng.random() < 0.4:  # the photographs lack lamplight and dusk
            image = augment.other_light(rng, image)
        if wet and rng.random() < without_cast:
            image = augment.without_cast(rng, image, library.outdoor)
    image = augment.other_camera(rng, image)
    image = obstructed(rng, image)[0] if rng.random() < 0.25 else image
    return {"thumbnail": image, "wet": np.float32(wet)}


class GateStage(PreparedStage):
    """Only the last layers learn, so range stays as it is."""

    def __init__(self, scene: SceneNetwork, settings: GateSettings, run: Run, library: Library):
        samples = prepared(
            lambda rng: draw_picture(rng, library, settings.without_cast),
            lambda thumbnails, _: {"summary": scene.encode(thumbnails)[1]},
            settings.lessons,
            run,
        )
        super().__init__(scene.wet, settings, run, samples)

    def errors(self, batch: Batch) -> Batch:
        logits = self.network(batch["summary"])[:, 0]
        return {"wet": functional.binary_cross_entropy_with_logits(logits, batch["wet"])}
