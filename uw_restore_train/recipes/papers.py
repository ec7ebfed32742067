"""The two published models, by default at sizes that a CPU can train."""

from dataclasses import dataclass, field
from typing import ClassVar

from uw_restore_train.data.library import Library
from uw_restore_train.networks.hybrur_paper import Architecture, HybrurPaper
from uw_restore_train.networks.multiscale_k import MultiscaleK, Pyramid
from uw_restore_train.recipes.recipe import LibraryRecipe
from uw_restore_train.stages.cycle import CycleSettings, CycleStage
from uw_restore_train.stages.multiscale_k import PyramidSettings, PyramidStage
from uw_restore_train.stages.stage import Run, train


@dataclass
class HybrurPaperRecipe(LibraryRecipe):
    oldest_format: ClassVar[int] = 3

    network: Architecture = field(default_factory=Architecture)
    training: CycleSettings = field(default_factory=CycleSettings)

    def model(self) -> HybrurPaper:
        return HybrurPaper(self.network)

    def fit(self, run: Run, library: Library) -> HybrurPaper:
        model = self.model()
        train("cycle", model, run, lambda: CycleStage(model, self.training, run, library))
        return model


@dataclass
class MultiscaleKRecipe(LibraryRecipe):
    network: Pyramid = field(default_factory=Pyramid)
    training: PyramidSettings = field(default_factory=PyramidSettings)

    def model(self) -> MultiscaleK:
        return MultiscaleK(self.network)

    def fit(self, run: Run, library: Library) -> MultiscaleK:
        model = self.model()
        train("pyramid", model, run, lambda: PyramidStage(model, self.training, run, library))
        return model
