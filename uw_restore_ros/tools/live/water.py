"""`--save-water`."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from uw_restore_ros import RestoreError, Restorer, Result
from uw_restore_ros.engine.model import Model
from uw_restore_ros.engine.water_file import write_water
from uw_restore_ros.live.ends import Remark
from uw_restore_ros.live.inbox import Frame
from uw_restore_ros.live.settings import Settings


class WaterKeeper:
    """An output that asks for no picture, so that the water is estimated while nobody watches."""

    canvas = None

    def __init__(self, path: Path) -> None:
        if os.path.lexists(path):
            raise RestoreError(f"{path} exists. Give --save-water another name.")
        if not os.access(path.parent, os.W_OK):
            raise RestoreError(f"Cannot save the water: {path.parent} is no folder to write in.")
        self._path = path

    def check(self, model: Model) -> None:
        if not model.water_size:
            raise RestoreError(f"{model.name} makes no estimate of the water to save.")

    def save(self, restorer: Restorer) -> str:
        if (water := restorer.water) is None:
            raise RestoreError("No frame came, so there is no water to save.")
        write_water(self._path, water, restorer.model)
        return f"Saved the water to {self._path}"

    def poll(self) -> bool:
        return True

    def wanted(self, frame: Frame, settings: Settings) -> set[str]:
        return {"water"}

    def prepare(
        self, frame: Frame, raw: np.ndarray, wanted: set[str], settings: Settings
    ) -> "WaterKeeper":
        return self

    def send(self, result: Result | None) -> float:
        return 0.0

    def remarks(self) -> Iterator[Remark]:
        return iter(())
