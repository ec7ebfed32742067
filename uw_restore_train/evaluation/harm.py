"""The ways in which restoration makes a vehicle's picture worse, each as one number."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_train.metrics.artefacts import brightest_channel
from uw_restore_train.metrics.reference import psnr

RATE = 30  # frames a second
FLAT_WATERS = ((170, 110, 20), (90, 140, 40), (120, 120, 120))  # blue, green and grey, as BGR
FEWEST_PIXELS = 0.002  # share of a frame below which a mask is too small to judge


def dark_frames(restorer: Restorer, frames: Iterable[np.ndarray]) -> tuple[float, float]:
    """Return the worst frame's mean level in black water, and worst percentage of lit seabed lost.

    Black is 3 or less in every channel. Lit has its brightest channel from 40 to 200, and is lost
    if any channel reaches 250.
    """
    black, clipped = [0.0], [0.0]
    for frame in frames:
        restored, level = restorer.restore(frame).image, brightest_channel(frame)
        if (dark := level <= 3).mean() > FEWEST_PIXELS:
            black.append(restored[dark].mean())
        if (lit := (level >= 40) & (level <= 200)).mean() > FEWEST_PIXELS:
            clipped.append(100 * (brightest_channel(restored)[lit] >= 250).mean())
    return float(max(black)), float(max(clipped))


def noise_gain(restorer: Restorer) -> float:
    """The most that any channel's noise of 2 levels grows in flat water."""
    noise = np.random.default_rng(0).normal(0, 2, (360, 640, 3))
    frames = [(noise + colour).round().astype(np.uint8) for colour in FLAT_WATERS]
    return max(
        float((restorer.restore(frame).image.std((0, 1)) / frame.std((0, 1))).max())
        for frame in frames
    )


def psnr_in_air(restorer: Restorer, photographs: Iterable[np.ndarray]) -> list[float]:
    return [psnr(restorer.restore(photograph).image, photograph) for photograph in photographs]


def mean_colours(
    restorer: Restorer, frames: Iterable[np.ndarray], part: slice | tuple[slice, ...] = np.s_[:]
) -> np.ndarray:
    """(frames, 3): the mean of `part` of each picture of a new stream."""
    restorer.reset()
    images = (restorer.restore(frame, index / RATE).image for index, frame in enumerate(frames))
    return np.array([cv2.mean(image[part])[:3] for image in images])


def pumping(restorer: Restorer, scene: np.ndarray) -> float:
    """Largest step in the top half's mean colour while a white square blinks below, at 3 Hz."""
    height, width = scene.shape[:2]
    side, top, lit = round((0.02 * height * width) ** 0.5), height * 5 // 8, scene.copy()
    lit[top : top + side, width // 3 : width // 3 + side] = 255
    frames = (lit if index // 5 % 2 else scene for index in range(RATE))
    colours = mean_colours(restorer, frames, slice(height // 2))
    return max(float(np.abs(after - before).max()) for before, after in pairwise(colours))


def settling(restorer: Restorer, before: np.ndarray, after: np.ndarray) -> float:
    """Error in mean colour half a second after `before` gives way to `after`."""
    after = cv2.resize(after, before.shape[1::-1], interpolation=cv2.INTER_AREA)
    late = mean_colours(restorer, [before] * 3 + [after] * (RATE // 2 + 1))[-1]
    return float(np.abs(late - cv2.mean(restorer.restore(after).image)[:3]).max())


def worst_settling(restorer: Restorer, scenes: Sequence[np.ndarray]) -> float:
    """Over cuts from each scene to the next, and the lamps coming on in each."""
    changes = [*pairwise(scenes), *((scene // 8, scene) for scene in scenes)]
    return max(settling(restorer, before, after) for before, after in changes)
