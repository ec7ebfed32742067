"""Teach the test for water to know the sea by its content too, as lamps leave little cast."""

from dataclasses import dataclass

import numpy as np
from torch.nn import functional

from uw_restore_train.data import augment, lessons
from uw_restore_train.data.dives import submerge
from uw_restore_train.data.library import Library
from uw_restore_train.data.obstructions import obstructed
from uw_restore_train.data.sampling import crop, crop_window, pick
from uw_restore_train.data.scenes import seabed
from uw_restore_train.networks.scene import THUMBNAIL, SceneNetwork
from uw_restore_train.stages.prepared import Batch, PreparedStage, prepared
from uw_restore_train.stages.stage import Regularised, Run, Sample

KINDS = {  # shares of the pictures
    "outdoor": 0.29,
    "indoor": 0.08,
    "varied": 0.18,
    "corrected": 0.07,
    "lit": 0.09,
    "sites": 0.07,
    "relit": 0.12,
    "drawn": 0.04,
    "drawn_under_lamps": 0.05,
    "empty": 0.01,
}


@dataclass
class GateSettings(Regularised):
    epochs: int = 20
    batch: int = 128
    rate: float = 3e-3
    decay: float = 0.3
    lessons: int = 20000
    without_cast: float = 0.3  # share of the underwater frames


def draw_picture(rng: np.random.Generator, library: Library, without_cast: float) -> Sample:
    varied, lit = library.underwater + library.raw_sides, library.lamp_lit * 3 + library.captioned
    sites = library.turbid[::5] + library.sites
    kind = str(rng.choice(list(KINDS), p=list(KINDS.values())))
    wet = kind not in ("outdoor", "indoor")
    if kind in ("drawn", "drawn_under_lamps"):
        lamps = kind == "drawn_under_lamps"
        scene = seabed(rng, library.textures, THUMBNAIL) if lamps else library.scene(rng, THUMBNAIL)
        turbidity = None if lamps else rng.uniform(0.2, 1.5)
        image = submerge(rng, scene, lamps=lamps, turbidity=turbidity).image
    elif kind == "corrected":
        image = library.pair(rng, extra=rng.random() < 0.6).reference
        image = crop(image, crop_window(rng, 0.4), THUMBNAIL)
    elif kind == "empty":
        image = crop(lessons.empty_water(rng, pick(rng, varied)).raw, crop_window(rng), THUMBNAIL)
    else:
        sets = {"outdoor": library.outdoor, "indoor": library.indoor, "lit": lit, "sites": sites}
        image = pick(rng, sets.get(kind, varied + sites if kind == "relit" else varied))
        image = crop(image, crop_window(rng, 0.4 if wet else 0.25), THUMBNAIL)
        if kind == "relit":  # a seabed as a deep vehicle's lamps would show it
            image = augment.coloured_like(image, pick(rng, library.lamp_lit), 1)
            image = augment.other_light(rng, image)
            image = lessons.in_a_lamp_cone(rng, image) if rng.random() < 0.5 else image
        elif not wet and rng.random() < 0.3:  # the photographs lack lamplight and dusk
            image = augment.other_light(rng, image)
        elif wet and rng.random() < without_cast:
            image = augment.without_cast(rng, image, library.outdoor)
    image = augment.other_camera(rng, image)
    image = obstructed(rng, image)[0] if rng.random() < 0.25 else image
    return {"thumbnail": image, "wet": np.float32(wet)}


class GateStage(PreparedStage):
    """Only the last layers learn, so range stays as it is."""

    def __init__(self, scene: SceneNetwork, settings: GateSettings, run: Run, library: Library):
        def samples(part: Library, count: int) -> Batch:
            return prepared(
                lambda rng: draw_picture(rng, part, settings.without_cast),
                lambda thumbnails, _: {"summary": scene.encode(thumbnails)[1]},
                count,
                run,
            )

        aside = samples(library.aside, min(settings.lessons, 2000))
        super().__init__(scene.wet, settings, run, samples(library, settings.lessons), aside)

    def errors(self, batch: Batch) -> Batch:
        logits = self.network(batch["summary"])[:, 0]
        return {"wet": functional.binary_cross_entropy_with_logits(logits, batch["wet"])}
