"""What the user asked for, and what they are told."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from uw_restore_ros import Restorer, Result
from uw_restore_ros.engine.water_file import read_water
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.panels import side_by_side
from uw_restore_ros.messages.preview import colour_depth

RESTORED = "restored"
_WIDEST_PANEL = 1920
_LISTED = 10


@dataclass
class Job:
    source: Path
    output: Path
    load_restorer: Callable[[], Restorer]
    force: bool = False
    maps: Sequence[str] = ()  # any of "depth" and "backscatter"
    side_by_side: bool = False
    survey: bool = False
    crf: int = 18
    topics: Sequence[str] = ()
    transport: str = "same"
    bag_maps: str | None = None  # as the user typed them; None is the default set
    bits: int = 0  # 0 recognises them
    linear: bool = False
    every: float = 0  # seconds between the stills taken from a video; 0 writes a video
    format: str = ""  # the stills' ending, without the dot; none goes by the input's
    water: Path | None = None
    save_water: Path | None = None
    grey_card: str = ""  # as the user typed it
    known: Path | None = None  # a folder of depth maps, or a bag's topics
    known_frame: str = ""
    mounts: str = ""
    found_water: np.ndarray | None = None  # a survey's main one
    restorers: list[Restorer] = field(default_factory=list)  # each that was loaded
    left_out: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # of stills
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # each makes the exit status 1

    def restorer(self) -> Restorer:
        restorer = self.load_restorer()
        if (self.maps or self.known) and not restorer.model.has_depth:
            raise RestoreError(f"The model {restorer.model.name} gives no depth or backscatter.")
        if self.water:
            restorer.water = read_water(self.water, restorer.model)
        self.restorers.append(restorer)
        return restorer

    def record(self, restorer: Restorer) -> dict[str, str]:
        """How an output was made, to be stored in it. It names none of the user's paths."""
        shared = {"file": self.water, "grey-card": self.grey_card, "survey": self.survey}
        return {
            "restored_by": f"uw-restore/{_version()}",
            "restoration_model": restorer.model.name,  # a plain "model" is taken for the camera's
            "strength": f"{restorer.strength:g}",
            "clarity": f"{restorer.clarity:g}",
            "smoothing": f"{restorer.smoothing:g}",
            "mask": "no" if restorer.mask is None else "yes",
            "water": next((name for name, given in shared.items() if given), "own"),
        }

    @property
    def map_files(self) -> Sequence[str]:
        """The maps that get files of their own, and are not panels of the one view."""
        return () if self.side_by_side else self.maps

    def pictures(self, raw: np.ndarray, result: Result) -> dict[str, np.ndarray]:
        """Return the output itself as `RESTORED`, and a picture for each of `map_files`."""
        pictures = {RESTORED: result.image}
        if "depth" in self.maps and result.depth is not None:
            pictures["depth"] = colour_depth(result.depth, result.no_surface)
        if "backscatter" in self.maps and result.backscatter is not None:
            pictures["backscatter"] = result.backscatter
        if not self.side_by_side:
            return pictures
        width = min(raw.shape[1], _WIDEST_PANEL)
        return {RESTORED: side_by_side({"raw": raw, **pictures}, width=width)}


@cache
def _version() -> str:
    return metadata.version("uw_restore_ros")


def listed(paths: Sequence[Path | str]) -> str:
    names = list(dict.fromkeys(map(str, paths)))
    more = len(names) - _LISTED
    return ", ".join(names[:_LISTED]) + f" and {more} more" * (more > 0)


def beside(name: Path, ending: str) -> Path:
    """Name a map after the whole of `name`, so that those of a.jpg and a.png differ."""
    return name.with_name(f"{name.name}.{ending}")


@contextmanager
def progress_bar(units: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a bar on standard error, and yield the function that moves it on."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as progress:
        task = progress.add_task(units, total=total or None)
        yield lambda count: progress.advance(task, count)
