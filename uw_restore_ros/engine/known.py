"""Distances that another sensor has measured, placed in the frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_STILL_PIXELS

DENSE_SIDE = 256  # a dense map is sampled to this width and height, at most
DENSE_SHARE, DENSE_COUNT = 0.1, 2000  # a map with less that is known is a set of points
HOLE, GUESSED = 0.025, 0.9  # the share of the frame over which a hole is filled, and that weight
NEAREST, FARTHEST = 1e-3, 1e4  # metres; sensors mark a failed reading with values beyond


@dataclass(frozen=True)
class Known:
    points: np.ndarray  # (n, 3): across and down the frame from 0 to 1, then metres along the ray
    dense: np.ndarray | None = None  # metres along the ray, stretched over the frame; 0 is unknown
    lens: np.ndarray | None = None  # factors, likewise, from the usual lens's range to this one's
    everywhere: bool = False  # the user vouches that the points scale the whole frame

    @classmethod
    def of(cls, known: "np.ndarray | Known") -> "Known":
        return known if isinstance(known, Known) else cls.of_map(known)

    @classmethod
    def of_points(cls, points: np.ndarray) -> "Known":
        """Leaves out those outside the frame, and those with no distance."""
        points = np.asarray(points, np.float32).reshape(-1, 3)
        across, down, metres = points.T
        inside = (across >= 0) & (across < 1) & (down >= 0) & (down < 1)
        return cls(points.compress(inside & _is_distance(metres), 0))

    @classmethod
    def of_map(cls, metres: np.ndarray) -> "Known":
        """From metres along the ray, of any size, with 0 or NaN where they are unknown."""
        if not isinstance(metres, np.ndarray) or metres.ndim != 2 or metres.dtype.kind != "f":
            raise RestoreError(
                "known must be a height x width array of float metres, with 0 or NaN for unknown. "
                "Divide millimetres by 1000."
            )
        if not 0 < metres.size <= MAX_STILL_PIXELS:
            raise RestoreError(f"known must have from 1 to {MAX_STILL_PIXELS:,} pixels.")
        metres, (height, width) = np.require(metres, np.float32, ["C", "A"]), metres.shape
        size = min(width, DENSE_SIDE), min(height, DENSE_SIDE)
        small = cv2.resize(metres, size, interpolation=cv2.INTER_NEAREST_EXACT)
        there = _is_distance(small)
        if np.count_nonzero(there) < max(DENSE_SHARE * there.size, DENSE_COUNT):
            return cls.of_points(_listed(metres))
        small[~there] = 0
        return cls(cls.of_points(_listed(small[1::3, 1::3])).points, small)

    def joined(self, other: "Known") -> "Known":
        dense = other.dense if self.dense is None else self.dense
        return Known(np.concatenate([self.points, other.points]), dense)

    def cells(self, height: int, width: int) -> np.ndarray | None:
        """A model's `known`, (1, 2, height, width): log metres, and their weight.

        That is 1 where they are known. Small holes are filled from around, at GUESSED or less.
        """
        if self.dense is None:
            return None
        there = self.dense > 0
        planes = np.log(self.dense + ~there), there.astype(np.float32)
        own = [cv2.resize(each, (width, height)) for each in planes]
        around = [cv2.GaussianBlur(each, (0, 0), width * HOLE) for each in own]
        total, share = (each + 0.01 * more for each, more in zip(own, around, strict=True))
        weight = np.maximum(np.minimum(2 * own[1], 1), np.minimum(3 * around[1], GUESSED))
        return np.stack([total / np.maximum(share, 1e-9), weight])[None]


def pixels_of(places: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of each place, in a map of that shape."""
    rows, columns = (np.multiply(places[:, 1 - axis], shape[axis], dtype=float) for axis in (0, 1))
    return rows.astype(np.intp), columns.astype(np.intp)


def _is_distance(metres: np.ndarray) -> np.ndarray:
    return (metres > NEAREST) & (metres < FARTHEST)


def _listed(metres: np.ndarray) -> np.ndarray:
    height, width = metres.shape
    rows, columns = np.divmod(np.flatnonzero(metres > 0), width)
    places = (columns + 0.5) / width, (rows + 0.5) / height
    return np.column_stack([*places, metres[rows, columns]])
