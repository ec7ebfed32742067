"""Fine-tuning of a model's colour on a user's own footage."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from skimage import data as photographs

from uw_restore_ros import Restorer
from uw_restore_ros.engine.model import Model, load_model, shipped_models
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.paths import shipped
from uw_restore_train.data.folders import Pair, image_files, load, reduced
from uw_restore_train.data.footage import SHEET, find_footage
from uw_restore_train.data.sampling import Item
from uw_restore_train.data.store import digest
from uw_restore_train.evaluation.folder import Still, score_stills
from uw_restore_train.evaluation.methods import Method, model_file
from uw_restore_train.evaluation.report import print_table, write_sheet
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.recipes.recipe import MODEL, WEIGHTS, Recipe
from uw_restore_train.stages.adapt import AdaptSettings, AdaptStage
from uw_restore_train.stages.retouch import RetouchStage
from uw_restore_train.stages.stage import Run, Stage, load_weights, train

FEWEST = 10  # frames or pairs
ASIDE = 0.1  # the end of the footage is not trained on, and is what the sheet shows
REPORTED = ("psnr", "ssim", "uciqe", "underwater_index", "noise", "clipped_percent")
DEFAULT = "hybrur-rt"

log = logging.getLogger(__name__)


@dataclass
class Dives:
    root: str = "???"  # --data: a bag, a video, raw/ beside reference/, or a folder of any
    topic: str = ""  # --topic; empty is each bag's first colour camera


@dataclass
class AdaptRecipe(Recipe):
    oldest_format = 2

    data: Dives = field(default_factory=Dives)
    start: str = DEFAULT  # --start: a model's name or file, or a run's folder
    air: str = ""  # a folder of photographs whose look to aim for; empty uses scikit-image's few
    training: AdaptSettings = field(default_factory=AdaptSettings)

    @cached_property
    def footage(self) -> tuple[list[Pair], list[np.ndarray]]:
        """The pairs, and the frames that have no reference."""
        found = find_footage(Path(self.data.root).expanduser(), self.data.topic or None)
        pairs, frames = found.pairs(self.training.frames), found.frames(self.training.frames)
        count, what = len(pairs or frames), "pairs" if pairs else "frames"
        if count < FEWEST:
            raise RestoreError(f"Adapting needs {FEWEST} {what} or more, not {count}.")
        log.info("Adapting to %d pairs and %d frames with no reference.", len(pairs), len(frames))
        return pairs, frames

    @cached_property
    def starting_model(self) -> Model:
        weights = Path(self.start)
        if weights.suffix != ".safetensors":
            return load_model(model_file(self.start))
        return load_model(
            weights.with_name(MODEL if weights.name == WEIGHTS else f"{weights.stem}.onnx")
        )

    @cached_property
    def photographs(self) -> list[np.ndarray]:
        if self.air:
            return [load(path) for path in image_files(Path(self.air).expanduser())]
        bundled = photographs.astronaut(), photographs.chelsea(), photographs.coffee()
        return [
            reduced(np.ascontiguousarray(rgb[..., ::-1]))
            for rgb in (*bundled, *photographs.stereo_motorcycle()[:2])
        ]

    def digests(self) -> dict[str, str]:
        start, air = digest([self.starting_model.graph]), self.photographs
        pairs, frames = self.footage
        if pairs and self.air:
            raise RestoreError("The references set the look, so leave out air.")
        pictures = chain(frames, *((pair.raw, pair.reference) for pair in pairs))
        return {
            "footage": digest(each.tobytes() for each in pictures),
            "start": start,
            "air": digest(each.tobytes() for each in air),
        }

    def model(self) -> Hybrur:
        return Hybrur()

    def trained(self, run: Run) -> Hybrur:
        model, (pairs, frames) = self.model().eval(), self.footage

        def retouching(pairs: list[Pair], frames: list[np.ndarray]) -> Stage:
            return RetouchStage(model, self.training, run, *_parts(pairs), frames)

        def imitating() -> Stage:
            restorer, raws = Restorer(self.starting_model), [p.raw for p in pairs] or frames
            return retouching([Pair(raw, restorer.restore(raw).image) for raw in raws], [])

        def adapting() -> Stage:
            if pairs:
                return retouching(pairs, frames)
            return AdaptStage(model, self.training, run, *_parts(frames), self.photographs)

        weights = self._starting_weights()
        if not (weights.is_file() and load_weights(model, weights)):
            log.info(
                "%s has no weights of today's %s network, so that first learns its look.",
                *(self.start, DEFAULT),
            )
            load_weights(model, shipped("models") / f"{DEFAULT}.safetensors")
            train("imitate", model.water, run, imitating)
        train("adapt", model.water, run, adapting)
        return model

    def finish(self, model_file: Path) -> None:
        pairs, frames = self.footage
        stills = [Still(pair.raw, pair.reference) for pair in pairs] or list(map(Still, frames))
        methods: dict[str, Method] = {
            "raw": np.asarray,
            "before": Restorer(self.starting_model),
            "after": Restorer(model_file),
        }
        columns, rows = score_stills(_parts(stills)[1], methods)
        write_sheet(sheet := model_file.with_name(SHEET), rows)
        chosen = {n: {k: s[k] for k in REPORTED if k in s} for n, s in columns.items()}
        print_table(chosen, f"Of the footage kept aside. Look at {sheet}")

    def _starting_weights(self) -> Path:
        path = shipped_models().get(self.start) or Path(model_file(self.start)).expanduser()
        return path.with_name(WEIGHTS) if path.name == MODEL else path.with_suffix(".safetensors")


def _parts(items: list[Item]) -> tuple[list[Item], list[Item]]:
    """Those to train on, and those kept aside."""
    aside = round(ASIDE * len(items))
    return items[:-aside], items[-aside:]
