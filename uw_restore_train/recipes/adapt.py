"""Fine-tuning of the default model on a user's own unlabelled footage."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from safetensors.torch import load_file
from skimage import data

from uw_restore_ros import Restorer
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.paths import shipped
from uw_restore_train.data.folders import image_files, load, reduced
from uw_restore_train.data.footage import footage
from uw_restore_train.data.library import Library
from uw_restore_train.evaluation.command import SHEET_ROWS, write_sheet
from uw_restore_train.metrics.reference import protocol_size
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.recipes.recipe import Recipe
from uw_restore_train.stages.adapt import AdaptSettings, AdaptStage
from uw_restore_train.stages.stage import Run, train

FEWEST_FRAMES = 10
ASIDE = 0.1  # the end of the footage is not trained on, and is what the sheet shows


@dataclass
class AdaptRecipe(Recipe):
    """`data.root` is the bag, video or folder."""

    oldest_format: ClassVar[int] = 2

    air: str = ""  # a folder of photographs taken in air; empty uses scikit-image's few
    training: AdaptSettings = field(default_factory=AdaptSettings)

    @cached_property
    def parts(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The frames to train on, and those kept aside."""
        frames = footage(Path(self.data.root), self.training.frames)
        if len(frames) < FEWEST_FRAMES:
            raise RestoreError(f"Adapting needs {FEWEST_FRAMES} frames or more, not {len(frames)}.")
        aside = round(ASIDE * len(frames))
        return frames[:-aside], frames[-aside:]

    def model(self) -> Hybrur:
        return Hybrur()

    def fit(self, run: Run, library: Library) -> Hybrur:
        model = self.model()
        model.load_state_dict(load_file(shipped("models") / "hybrur-rt.safetensors"))
        model.eval()

        def stage() -> AdaptStage:
            return AdaptStage(model, self.training, run, self.parts[0], self._photographs())

        train("adapt", model.water, run, stage)
        return model

    def finish(self, model_file: Path) -> None:
        restorers, aside = {"before": Restorer(), "after": Restorer(model_file)}, self.parts[1]
        rows = [
            {"raw": frame} | {name: each.restore(frame).image for name, each in restorers.items()}
            for frame in map(protocol_size, aside[:: -(-len(aside) // SHEET_ROWS)])
        ]
        write_sheet(model_file.with_name("before-and-after.png"), rows)

    def _photographs(self) -> list[np.ndarray]:
        if self.air:
            return [load(path) for path in image_files(Path(self.air))]
        bundled = (data.astronaut(), data.chelsea(), data.coffee(), *data.stereo_motorcycle()[:2])
        return [reduced(np.ascontiguousarray(rgb[..., ::-1])) for rgb in bundled]
