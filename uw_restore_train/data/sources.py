"""The sets of pictures that a recipe learns from, as its settings declare them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_train.data.folders import FOLDS
from uw_restore_train.data.sampling import Item

HEAVIEST = 100
ROLES = {  # for each kind; the first is the default
    "pairs": ("wanted_style", "other_style"),
    "unpaired": ("varied", "turbid", "lamp_lit", "site", "captioned", "close_up"),
    "rgbd": ("measured",),
    "air": ("outdoor", "indoor"),
}
WITH_DEPTH = ("measured", "indoor")


@dataclass
class Source:
    kind: str = ""
    role: str = ""  # empty is the first of its kind, or for air with depth, indoor
    weight: float = 1.0
    folder: str = ""  # empty is the source's name
    depth: str = ""  # empty is depth/ in the folder


def usual_sources() -> dict[str, Source]:
    sites = ("estuary", "pool", "quadrats", "aquarium")
    return {
        "uieb": Source("pairs"),
        "uieb_more": Source("pairs"),
        "lsui": Source("pairs", "other_style"),
        "lsui_more": Source("pairs", "other_style"),
        "underwater/uieb": Source("unpaired"),
        "underwater/ruie": Source("unpaired", "turbid"),
        "underwater/oceandark": Source("unpaired", "lamp_lit"),
        **{f"underwater/{name}": Source("unpaired", "site") for name in sites},
        "underwater/deepsea": Source("unpaired", "captioned"),
        "underwater/reef": Source("unpaired", "close_up"),
        "air/bsds": Source("air"),
        "air/nyu": Source("air", "indoor", depth="nyu_depth"),
    }


@dataclass
class Folders:
    root: str = "???"  # --data; the sources' folders are relative to it
    sources: dict[str, Source] = field(default_factory=usual_sources)
    validation_fold: int = -1  # the fold of pairs kept aside to choose by; -1 trains on them all

    def __post_init__(self) -> None:
        if not -1 <= self.validation_fold < FOLDS:
            raise RestoreError(f"data.validation_fold must be from -1 to {FOLDS - 1}.")
        for name, source in self.sources.items():
            _check(f"data.sources.{name}", source)

    def in_use(self) -> dict[str, Source]:
        """With their roles and whole paths. A usual source whose folder is missing is left out."""
        root, usual, used = Path(self.root).expanduser(), usual_sources(), {}
        if not root.is_dir():
            raise RestoreError(f"The data folder {root} does not exist.")
        for name, source in self.sources.items():
            folder = root / Path(source.folder or name).expanduser()
            if not source.weight or (source == usual.get(name) and not folder.exists()):
                continue
            if not folder.is_dir():
                raise RestoreError(f"The source {name} has no folder {folder}.")
            depth = source.depth and str(root / Path(source.depth).expanduser())
            used[name] = replace(source, role=_role(source), folder=str(folder), depth=depth)
        return used


def _role(source: Source) -> str:
    return source.role or ROLES[source.kind][source.kind == "air" and bool(source.depth)]


def _check(key: str, source: Source) -> None:
    if source.kind not in ROLES:
        raise RestoreError(f"{key}.kind must be one of {', '.join(ROLES)}, not {source.kind!r}.")
    if _role(source) not in ROLES[source.kind]:
        roles = ", ".join(ROLES[source.kind])
        raise RestoreError(f"{key}.role must be one of {roles}, not {source.role!r}.")
    if not 0 <= source.weight <= HEAVIEST:
        raise RestoreError(f"{key}.weight must be from 0 to {HEAVIEST}, not {source.weight}.")
    if source.depth and _role(source) not in WITH_DEPTH:
        raise RestoreError(f"{key}.depth is only for the kind rgbd, and for air that is indoor.")


def weighted(items: Sequence[Item], weight: float) -> list[Item]:
    """Each item `weight` times on average: 2 gives each twice, and 0.25 every fourth."""
    ends = np.ceil(weight * np.arange(len(items) + 1)).astype(int)
    return [item for item, count in zip(items, np.diff(ends), strict=True) for _ in range(count)]
