"""What a robot's vision gets from the picture: tags, corner tracks and matches, beside CLAHE."""

from collections.abc import Callable, Iterable, Sequence

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.media.clahe import equalised
from uw_restore_train.evaluation.harm import FLAT_WATERS
from uw_restore_train.evaluation.vehicle import in_murk
from uw_restore_train.metrics.matches import matches_between, tracks_between
from uw_restore_train.metrics.scores import Scores, mean_scores

Filter = Callable[[np.ndarray], np.ndarray]
TAGS = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)


def filters(restorer: Restorer) -> dict[str, Filter]:
    """Each way from a raw frame to the grey picture that a detector takes."""

    def grey(image: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)

    def clearest(image: np.ndarray) -> np.ndarray:
        before, restorer.clarity = restorer.clarity, 1
        restored = restorer.restore(image).image
        restorer.clarity = before
        return grey(restored)

    ways: dict[str, Filter] = {
        "raw": grey,
        "clahe": lambda image: equalised(grey(image)),
        "restored": lambda image: grey(restorer.restore(image).image),
    }
    return ways | {"clarity": clearest} if restorer.model.has_findings else ways


def followed(restorer: Restorer, views: Sequence[tuple[np.ndarray, np.ndarray]]) -> Scores:
    """Mean counts between two views, of what one motion of the camera confirms."""
    rows = []
    for name, way in filters(restorer).items():
        for first, second in ((way(a), way(b)) for a, b in views):
            counts = matches_between(first, second), tracks_between(first, second)
            rows.append({f"matches_{name}": float(counts[0]), f"tracks_{name}": float(counts[1])})
    return mean_scores(rows)


def tags_found(restorer: Restorer, scenes: Iterable[np.ndarray]) -> Scores:
    """The share of ArUco tags that are read through water which passes 5% of the light."""
    rng, detector, rows = np.random.default_rng(0), cv2.aruco.ArucoDetector(TAGS), []
    for index, scene in enumerate(scenes):
        scene = cv2.resize(scene, (640, 480), interpolation=cv2.INTER_AREA)
        for tag, side in enumerate((64, 80, 96)):
            sheet = np.pad(
                cv2.aruco.generateImageMarker(TAGS, tag, 3 * side // 4),
                side // 8,
                constant_values=255,
            )
            top, left = rng.integers(30, 350), 200 * tag + rng.integers(30, 100)
            scene[top : top + side, left : left + side] = 20 + 0.8 * sheet[..., None]
        frame = in_murk(rng, cv2.GaussianBlur(scene, (0, 0), 1), 0.05, FLAT_WATERS[index % 3])
        for name, way in filters(restorer).items():
            _, found, _ = detector.detectMarkers(way(frame))
            share = 0 if found is None else np.isin(range(3), found).mean()
            rows.append({f"tags_{name}": float(share)})
    return mean_scores(rows)
