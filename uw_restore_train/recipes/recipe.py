"""What a recipe is."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from uw_restore_train.data.library import Folders, Library
from uw_restore_train.networks.estimator import Estimator
from uw_restore_train.stages.stage import Machine, Run

RUN_FORMAT = 2


@dataclass
class Recipe:
    """The fields are the recipe's settings."""

    oldest_format: ClassVar[int] = 1  # of the run folders whose weights fit today's network

    recipe: str = "???"
    run_format: int = RUN_FORMAT
    name: str = "${recipe}"  # that the model file carries
    notes: str = ""  # for its provenance, such as the terms of the data
    seed: int = 0
    data: Folders = field(default_factory=Folders)
    machine: Machine = field(default_factory=Machine)

    @property
    def provenance(self) -> str:
        return f"uw-train fit {self.recipe}, seed {self.seed}. {self.notes}".strip()

    def model(self) -> Estimator:
        """Return the untrained model."""
        raise NotImplementedError

    def fit(self, run: Run, library: Library) -> Estimator:
        """Return the trained model. Stages that `run` has finished are not run again."""
        raise NotImplementedError

    def finish(self, model_file: Path) -> None:
        """Called once the model file is written."""
