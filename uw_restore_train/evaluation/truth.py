"""Open water, backscatter and far contrast, against what is known of a scene."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_train.data.dives import submerge
from uw_restore_train.data.scenes import Scene
from uw_restore_train.metrics.scores import Scores, mean_scores

SURE = 0.05  # a class must cover this share of a picture to be judged there


def _like(small: np.ndarray, image: np.ndarray) -> np.ndarray:
    return cv2.resize(small.astype(np.float32), image.shape[1::-1])


def open_water(restorer: Restorer, masked: Iterable[tuple[np.ndarray, np.ndarray]]) -> Scores:
    """Pictures come with masks that are 255 in open water, 0 on surfaces, and else unsure."""
    rows = []
    for image, mask in masked:
        result = restorer.restore(image, render=False)
        if result.open_water is None or result.backscatter is None:
            return {}
        said, water, surface = _like(result.open_water, mask) > 0.5, mask == 255, mask == 0
        if water.mean() > SURE:  # all the light there is backscatter
            error = np.abs(_like(result.backscatter, mask) - _like(image, mask))[water].mean()
            rows.append({"open_water_found": said[water].mean(), "open_water_error": error})
        if surface.mean() > SURE:
            rows.append({"surface_taken_for_open_water": said[surface].mean()})
    return mean_scores(rows)


def _detail(image: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(image.astype(np.float32), cv2.COLOR_BGR2GRAY)
    return cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 4)


def far_contrast(image: np.ndarray, scene: Scene, seen: np.ndarray) -> float:
    """How much of the scene's detail shows in its farthest fifth, over that in its nearer half."""
    inner = cv2.erode(seen.astype(np.uint8), np.ones((9, 9), np.uint8)) > 0
    shown, true, z = _detail(image)[inner], _detail(scene.colour)[inner], scene.z[inner]
    middle, far = np.quantile(z, (0.5, 0.8))
    slopes = [np.polyfit(true[part], shown[part], 1)[0] for part in (z >= far, z <= middle)]
    return float(slopes[0] / slopes[1])


def distortion(image: np.ndarray, scene: Scene, seen: np.ndarray) -> float:
    """The error in levels that no colour map of the whole frame can mend: halos and blotches."""
    colours, true = image[seen][::3] / 255, 255 * scene.colour[seen][::3]
    terms = np.column_stack([np.ones(len(true)), colours, colours**2])
    return float(np.abs(terms @ np.linalg.lstsq(terms, true, rcond=None)[0] - true).mean())


def modelled_water(restorer: Restorer, scenes: Iterable[Scene], *, told: bool = False) -> Scores:
    """Square, clear scenes of known range, put under daylit water. The model may be `told` it."""
    rng, rows = np.random.default_rng(0), []
    for scene in scenes:
        dive = submerge(rng, scene, turbidity=rng.uniform(0.2, 0.6))
        seen = ~dive.open_water
        result = restorer.restore(dive.image, known=dive.z * seen if told else None)
        if seen.mean() < 0.3:
            continue
        row = {
            "far_contrast": far_contrast(result.image, scene, seen),
            "far_contrast_raw": far_contrast(dive.image, scene, seen),
            "distortion": distortion(result.image, scene, seen),
            "distortion_raw": distortion(dive.image, scene, seen),
        }
        if result.backscatter is not None:
            error = _like(result.backscatter, dive.image) - 255 * dive.backscatter
            row["backscatter_error"] = float(np.abs(error)[seen].mean())
        rows.append(row)
    return mean_scores(rows)


def haze_by_turbidity(restorer: Restorer, scene: Scene, steps: int = 8) -> list[float]:
    """`Result.haze` as one water thickens, from clear until the nearest surface is lost."""
    nearest = replace(scene, z=scene.z / np.quantile(scene.z, 0.02))
    dives = (
        submerge(np.random.default_rng(1), nearest, turbidity=turbidity)
        for turbidity in np.geomspace(0.05, 6, steps)
    )
    return [restorer.restore(dive.image, render=False).haze or 0 for dive in dives]
