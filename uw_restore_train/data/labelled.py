"""Pictures with what a scene network should read in them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from uw_restore_ros.engine.rays import obliquity
from uw_restore_train.data.depth import resized_depth
from uw_restore_train.data.dives import Dive
from uw_restore_train.data.obstructions import obstructed
from uw_restore_train.networks.scene import RANGE_SIZE

DIVE_SIZE = 288
WIDEST = 2.5  # log range beyond this from the median is no use to a vehicle


def resized(image: np.ndarray, size: int) -> np.ndarray:
    shrinking = min(image.shape[:2]) >= size
    return cv2.resize(
        image, (size, size), None, 0, 0, cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    )


def dive_record(dive: Dive) -> dict[str, np.ndarray]:
    """A dive as it is stored, with its maps small, and its range as the usual lens sees it."""
    size = dive.z.shape
    log_range = np.log(dive.z * obliquity(*size) / obliquity(*size, dive.view))
    log_range = (log_range - np.median(log_range[::4, ::4])).clip(-WIDEST, WIDEST)
    planes = np.dstack([log_range, np.float32(dive.open_water), np.zeros_like(log_range)])
    return {
        "image": dive.image,
        "labels": resized(planes, RANGE_SIZE).astype(np.float16),
        "sharp": np.array(dive.sharp),
    }


@dataclass(frozen=True)
class Labelled:
    """The last four fields weigh the labels; 0 is unknown."""

    image: np.ndarray
    labels: np.ndarray  # (RANGE_SIZE, RANGE_SIZE, 3): log range, open water, obstruction
    wet: bool = True
    of_range: float = 1
    of_edges: float = 1
    of_obstruction: float = 1
    of_wet: float = 1

    @classmethod
    def unlabelled(cls, image: np.ndarray, *, wet: bool = True, **weights: float) -> "Labelled":
        blank = np.zeros((RANGE_SIZE, RANGE_SIZE, 3), np.float16)
        return cls(image, blank, wet, **{"of_range": 0, **weights})

    @classmethod
    def measured(cls, image: np.ndarray, depth: np.ndarray) -> "Labelled":
        """Range and open water are NaN where depth is unknown, until `completed`."""
        depth = resized_depth(depth, (RANGE_SIZE, RANGE_SIZE))
        known, labels = depth > 0, np.zeros((RANGE_SIZE, RANGE_SIZE, 3), np.float32)
        labels[~known, :2] = np.nan
        if known.any():
            log_range = np.log((depth * obliquity(RANGE_SIZE, RANGE_SIZE))[known])
            labels[known, 0] = (log_range - np.median(log_range)).clip(-WIDEST, WIDEST)
        return cls(image, labels, of_obstruction=0)

    @classmethod
    def of_dive(cls, record: np.void) -> "Labelled":
        # A room under a little modelled water hardly shows what the sea looks like.
        sharp = float(record["sharp"])
        return cls(record["image"], record["labels"], of_edges=sharp, of_wet=0.3 * sharp)

    def obstructed(self, rng: np.random.Generator) -> "Labelled":
        """The picture must be square. Range stays that of what is hidden."""
        image, spoilt = obstructed(rng, self.image)
        labels = self.labels.copy()
        labels[..., 2] = np.minimum(2 * resized(spoilt, RANGE_SIZE), 1)
        return replace(self, image=image, labels=labels)

    def targets(self) -> dict[str, np.ndarray]:
        weights = [self.of_range, self.of_edges, self.of_obstruction, self.of_wet]
        return {
            "labels": np.ascontiguousarray(self.labels.transpose(2, 0, 1), np.float32),
            "wet": np.array([self.wet], np.float32),
            "weights": np.array(weights, np.float32),
        }
