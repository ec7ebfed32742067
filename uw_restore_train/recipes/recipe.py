"""What a recipe is."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from uw_restore_train.data.library import Library
from uw_restore_train.data.sources import Folders
from uw_restore_train.networks.estimator import Estimator
from uw_restore_train.stages.stage import Machine, Run

RUN_FORMAT = 3
WEIGHTS, MODEL = "weights.safetensors", "model.onnx"  # in the folder of a finished run

log = logging.getLogger(__name__)


@dataclass
class Recipe:
    """The fields are the recipe's settings, and their comments are its help."""

    oldest_format: ClassVar[int] = 1  # of the run folders whose weights fit today's network

    recipe: str = "???"
    name: str = "${recipe}"  # that the model file carries
    notes: str = ""  # for its provenance, such as the terms of the data
    seed: int = 0
    machine: Machine = field(default_factory=Machine)

    @property
    def provenance(self) -> str:
        return f"uw-train fit {self.recipe}, seed {self.seed}. {self.notes}".strip()

    def digests(self) -> dict[str, str]:
        """Of each thing that it learns from, so that a run is never continued with others."""
        raise NotImplementedError

    def model(self) -> Estimator:
        """Return the untrained model."""
        raise NotImplementedError

    def trained(self, run: Run) -> Estimator:
        """Return the trained model. Stages that `run` has finished are not run again."""
        raise NotImplementedError

    def finish(self, model_file: Path) -> None:
        """Called once the model file is written."""


@dataclass
class LibraryRecipe(Recipe):
    """One that learns from `data.sources`."""

    data: Folders = field(default_factory=Folders)

    @cached_property
    def library(self) -> Library:
        return Library(self.data)

    def digests(self) -> dict[str, str]:
        return self.library.digests()

    def trained(self, run: Run) -> Estimator:
        log.info("Sources: %s.", ", ".join(self.library.sources) or "none")
        return self.fit(run, self.library)

    def fit(self, run: Run, library: Library) -> Estimator:
        raise NotImplementedError
