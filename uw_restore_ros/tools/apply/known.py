"""Depth maps beside a survey's stills: known distances in, and dense metres out.

Both are along the optical axis (REP 118), and lie as the photo is stored. The engine works along
the ray, and takes the usual lens for one that it is not told.
"""

from pathlib import Path

import numpy as np

from uw_restore_ros.engine.rays import obliquity
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.orientation import as_stored, upright
from uw_restore_ros.media.photos.depth_map import DEPTH_ENDINGS, find_depth_maps, read_depth_map
from uw_restore_ros.media.photos.photo import Photo
from uw_restore_ros.tools.apply.job import Job, listed

_SAME_SHAPE = 0.05  # the most by which a map's aspect ratio may differ from its photo's


class KnownDepths:
    def __init__(self, job: Job, photos: list[Path]) -> None:
        self._maps: dict[Path, list[Path]] = {}
        if job.known is None:
            return
        root = job.source if job.source.is_dir() else job.source.parent
        if job.known.resolve() == root.resolve():
            raise RestoreError("--known takes a folder of its own, apart from the images.")
        found = find_depth_maps(job.known, [path.relative_to(root) for path in photos])
        self._maps = {root / name: maps for name, maps in found.items() if maps}
        if not self._maps:
            raise RestoreError(
                f"{job.known} holds no depth map for any image. A map has its image's name, "
                f"and ends in {', '.join(DEPTH_ENDINGS)}."
            )
        if without := [path for path in photos if path not in self._maps]:
            job.notes.append(f"There is no depth map, and so no metres, for {listed(without)}.")

    @property
    def files(self) -> list[Path]:
        return [path for maps in self._maps.values() for path in maps]

    def ranges(self, source: Path, photo: Photo) -> np.ndarray | None:
        """Return upright metres along the ray, for `Restorer.restore`."""
        if not (maps := self._maps.get(source)):
            return None
        if len(maps) > 1:
            raise RestoreError(f"{source} has several depth maps: {listed(maps)}. Keep one.")
        depth = upright(read_depth_map(maps[0]), photo.orientation)
        (rows, columns), (height, width) = depth.shape, photo.pixels.shape[:2]
        if abs(columns * height / (rows * width) - 1) > _SAME_SHAPE:
            raise RestoreError(f"{maps[0]} has another shape than {source}, as that is stored.")
        return depth * obliquity(columns, rows)


def depth_file(metres: np.ndarray, orientation: int) -> Photo:
    """Undo `KnownDepths.ranges` for a result's metres."""
    return Photo(as_stored(metres / obliquity(*metres.shape[::-1]), orientation))
