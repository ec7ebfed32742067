"""Teach the optics from water of known coefficients, and from real frames' darkest tones."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uw_restore_ros.engine.water import to_coded
from uw_restore_train.data import augment, restaging
from uw_restore_train.data.dives import submerge
from uw_restore_train.data.labelled import Labelled, resized
from uw_restore_train.data.library import Library
from uw_restore_train.data.obstructions import obstructed
from uw_restore_train.data.sampling import crop, crop_window, pick
from uw_restore_train.networks.filters import weighted_mean
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.networks.optics import Coefficients, backscatter, modelled_backscatter
from uw_restore_train.networks.scene import THUMBNAIL
from uw_restore_train.networks.view import MAP_SIZE, VIEW_SIZES, View, scene_maps, view_of
from uw_restore_train.stages.prepared import PreparedStage, prepared
from uw_restore_train.stages.stage import Regularised, Run, Sample

DARKEST = 0.06  # the share of a surface's darkest tones that lie under the backscatter
BEYOND_THE_LAMPS = 0.1  # the share of a lamp-lit frame that shows hardly more than backscatter
DAYLIT, LAMP_LIT, MODELLED = range(3)


@dataclass
class OpticsSettings(Regularised):
    epochs: int = 50
    batch: int = 48
    rate: float = 4e-3
    decay: float = 0.05
    samples: int = 14000
    real: float = 0.25  # shares of them: real water; modelled water over real, clear scenes
    flooded: float = 0.5
    lamp_lit: float = 0.2  # share of the real water


def draw_water(
    rng: np.random.Generator,
    settings: OpticsSettings,
    library: Library,
    daylit: list[Labelled],
    clear: list[Labelled],
) -> Sample:
    """A thumbnail, and if its water is modelled, backscatter, veiling light and optical depth.

    Bare silt under lamps has no dark tones, so there `truth` is the most backscatter there can be.
    """
    chance, truth = rng.random(), np.zeros((9, MAP_SIZE, MAP_SIZE), np.float16)
    kind = MODELLED if chance >= settings.real else int(chance < settings.real * settings.lamp_lit)
    if kind == LAMP_LIT:
        whole = augment.other_camera(rng, pick(rng, library.lamp_lit))
        image = crop(whole[:, :: rng.choice((1, -1))], crop_window(rng, 0.6), THUMBNAIL)
        truth[:3] = np.quantile(whole[::4, ::4], BEYOND_THE_LAMPS, (0, 1))[:, None, None] / 255
    elif kind == DAYLIT:
        frame = restaging.reframed(rng, pick(rng, daylit))
        image = augment.other_camera(rng, frame.image, 0.5)
    else:
        if clear and chance < settings.real + settings.flooded:
            scene = restaging.dried(rng, restaging.reframed(rng, pick(rng, clear)))
        else:
            scene = library.scene(rng, THUMBNAIL)
        turbidity = None
        if rng.random() < 0.15:  # silt or a smeared port hazes near and far almost alike
            scene = replace(scene, z=scene.z ** np.float32(rng.uniform(0, 0.5)))
            turbidity = rng.uniform(0.1, 3.5)
        if lamps := turbidity is None and rng.random() < 0.2:
            silt, mean = rng.uniform(0, 0.85), scene.colour.mean((0, 1))
            scene = replace(scene, colour=scene.colour + silt * (mean - scene.colour))
        dive = submerge(rng, scene, lamps=lamps, turbidity=turbidity)
        depth = np.minimum(dive.attenuation * dive.z[..., None], 5)
        planes = [resized(each, MAP_SIZE) for each in (dive.backscatter, dive.veiling_light, depth)]
        image, truth[:] = dive.image, np.dstack(planes).transpose(2, 0, 1)
    image = obstructed(rng, image)[0] if rng.random() < 0.1 else image
    return {"thumbnail": image, "truth": truth, "kind": kind}


class OpticsStage(PreparedStage):
    def __init__(
        self,
        model: Hybrur,
        settings: OpticsSettings,
        run: Run,
        library: Library,
        frames: list[Labelled],
        aside: list[Labelled],
    ) -> None:
        def seen(thumbnails: Tensor, _: dict[str, Tensor]) -> dict[str, Tensor]:
            view, _middle = view_of(thumbnails, scene_maps(thumbnails, model.scene(thumbnails)))
            return {"view": torch.cat(view, 1).half()}

        def samples(part: Library, real: list[Labelled], count: int) -> dict[str, Tensor]:
            daylit = [each for each in real if each.wet and each.of_wet and each.of_obstruction]
            clear = [each for each in real if each.wet and not each.of_wet]
            draw = partial(draw_water, settings=settings, library=part, daylit=daylit, clear=clear)
            return prepared(draw, seen, count, run)

        own = samples(library, frames, settings.samples)
        unseen = samples(library.aside, aside, min(settings.samples, 400))
        super().__init__(model.optics, settings, run, own, unseen)
        self.optics = model.optics

    def errors(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        view = View(*batch["view"].float().split(VIEW_SIZES, 1))
        numbers, clues = self.optics(view)
        optics = Coefficients.of(numbers)
        veiling_light = self.optics.veiling_light(optics, clues)
        light, veil, depth = batch["truth"].float().split(3, 1)
        daylit, lamp_lit, known = ((batch["kind"] == k).float().view(-1, 1, 1, 1) for k in range(3))

        def mean(error: Tensor, weight: Tensor, among: Tensor) -> Tensor:
            return ((error * weight * among).mean() / (among.mean() + 1e-6)).float()

        modelled = modelled_backscatter(optics, veiling_light, view.log_range, view.open_water)
        given = backscatter(optics, veiling_light, view.colour, view.log_range, view.open_water)
        passed, true_passed = optics.transmission(view.log_range), (-depth).exp()
        lost = (true_passed + 0.05).log() - (passed + 0.05).log()
        spread = lost - weighted_mean(lost, view.surface)
        above = torch.minimum(view.darkest, view.sample) - modelled
        quantile = functional.leaky_relu(-above, -DARKEST)
        in_open_water = (modelled - view.colour).abs() * view.open_water
        return {
            "backscatter": mean((given - light).abs(), view.clear, known),
            "veiling_light": mean((to_coded(veiling_light) - veil).abs(), 0.3 * view.clear, known),
            "transmission": mean(lost.abs() + 2 * spread.abs(), 0.04 * view.surface, known),
            "darkest_tones": mean(quantile, 1.5 * view.surface, daylit),
            "under_lamps": mean((modelled - light).relu(), 0.3 * view.surface, lamp_lit),
            "open_water": mean(in_open_water, 0.3 * view.clear, 1 - known),
        }
