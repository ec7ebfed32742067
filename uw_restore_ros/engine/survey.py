"""One water for each dive among a set of images, and its white from a grey card."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from uw_restore_ros.engine.model import WHITE_BALANCE
from uw_restore_ros.engine.restorer import Restorer
from uw_restore_ros.errors import RestoreError

# Two groups of images are two waters if their mean colours differ by this, in natural logarithms.
APART = 0.3
# Red and brightness change with altitude and exposure in one dive, and so count for less.
AXES = np.array([(1, -1, 0), (0, -0.4, 0.4), (0.15, 0.15, 0.15)])
CLIPPED = 0.2  # an image of which a water would clip this share gets another
SAMPLE_SIDE = 64
NEUTRAL = 1.5 / 255  # the most that a card's channels may differ once it is balanced
CARD_LEVELS = (8 / 255, 250 / 255)  # outside these, the camera did not record its colour


class Survey(NamedTuple):
    waters: list[np.ndarray]  # in the order in which they first appear
    groups: list[int]  # for each image, the index of its water


def survey_waters(restorer: Restorer, images: Iterable[np.ndarray]) -> Survey:
    """Sort the images into as few waters as suit them. Each is a median of estimates."""
    seen = [(restorer.survey([image]), _sample(image)) for image in images]
    if not seen:
        raise RestoreError("A survey needs at least one image.")
    estimates, samples = np.array([each[0] for each in seen]), [each[1] for each in seen]
    colours = np.array([log_colour(sample) for sample in samples]) @ AXES.T
    members, pending = [], _parted(colours)
    while pending:
        own = pending.pop()
        water = np.median(estimates[own], 0)
        spoilt = np.array([len(own) > 1 and _spoils(restorer, water, samples[i]) for i in own])
        if spoilt.all():
            pending += np.array_split(own, 2)
        elif spoilt.any():
            members.append((own[~spoilt], water))
            pending.append(own[spoilt])
        else:
            members.append((own, water))
    members.sort(key=lambda member: member[0].min())
    groups = np.empty(len(seen), int)
    for index, (own, _) in enumerate(members):
        groups[own] = index
    return Survey([water for _, water in members], groups.tolist())


def log_colour(image: np.ndarray) -> np.ndarray:
    """The logarithm of the mean colour, which tells one water from another."""
    return np.log(_scaled(_sample(image)).mean((0, 1)) + 0.03)


def _sample(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (SAMPLE_SIDE, SAMPLE_SIDE), interpolation=cv2.INTER_NEAREST)


def _spoils(restorer: Restorer, water: np.ndarray, sample: np.ndarray) -> bool:
    """Dives of one colour may still differ so in contrast that one's gain burns the other out."""
    restored = restorer.restore(sample, water=water).image
    before, after = (np.abs(_scaled(each).max(2) - 0.5) > 0.495 for each in (sample, restored))
    return bool(after.mean() - before.mean() > CLIPPED)


def _parted(colours: np.ndarray) -> list[np.ndarray]:
    """Split at the best cut along the main axis (Otsu's), while the halves lie far apart."""
    whole, pending = [], [np.arange(len(colours))]
    while pending:
        own = pending.pop()
        centred = colours[own] - colours[own].mean(0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        order, before = np.argsort(along), np.arange(1, len(own))
        sizes = before * (len(own) - before) / len(own)
        gaps = -np.cumsum(along[order])[:-1] / sizes
        # A few strays among many images would never be the best cut.
        cuts = np.flatnonzero(np.diff(along[order]) > APART)
        best = [int(np.argmax(gaps * gaps * sizes))] if len(gaps) else []
        if cut := [index + 1 for index in (*cuts, *best) if gaps[index] > APART][:1]:
            pending += np.split(own[order], cut)
        else:
            whole.append(own)
    return whole


def balanced(
    restorer: Restorer, water: np.ndarray, image: np.ndarray, box: tuple[int, int, int, int]
) -> np.ndarray:
    """`water`, with the white that makes a grey card grey. `box` is x, y, width and height."""
    from scipy.optimize import least_squares

    if not restorer.model.has_findings:
        raise RestoreError(f"{restorer.model.name} has model format 1, which takes no grey card.")
    (left, top, across, down), (height, width) = box, image.shape[:2]
    if min(left, top) < 0 or min(across, down) < 1 or left + across > width or top + down > height:
        raise RestoreError(f"The grey card's box does not lie within the {width}x{height} image.")
    scaled = _scaled(image)
    raw = np.median(scaled[top : top + down, left : left + across], (0, 1))
    if not CARD_LEVELS[0] < raw.max() < CARD_LEVELS[1]:
        raise RestoreError("The grey card is black or burnt out. Choose another image of it.")

    # A small 16-bit copy is quick, and shows small changes of the balance.
    shrink = min(1, max(512 / max(height, width), 8 / min(across, down)))
    small = cv2.resize(scaled, None, None, shrink, shrink, cv2.INTER_AREA)
    small = (65535 * small).round().astype(np.uint16)
    x, y, w, h = (round(shrink * each) for each in box)

    def with_gains(log_gains: np.ndarray) -> np.ndarray:
        changed = restorer.model.checked_water(water)
        changed[WHITE_BALANCE] *= np.exp(log_gains - 1)
        return changed

    def card(log_gains: np.ndarray) -> np.ndarray:
        restored = restorer.restore(small, water=with_gains(log_gains)).image
        return np.median(restored[y : y + h, x : x + w], (0, 1)) / 65535

    strength, restorer.strength = restorer.strength, 1
    try:
        grey = card(np.ones(3)).mean()
        # The steps are relative, so the unknowns start at 1.
        fit = least_squares(
            lambda gains: card(gains) - grey, np.ones(3), bounds=(-0.5, 2.5), diff_step=0.01
        )
    finally:
        restorer.strength = strength
    if np.ptp(fit.fun) > NEUTRAL:
        raise RestoreError(
            "No white balance makes that box grey. Check the box, or use a nearer view of the card."
        )
    return with_gains(fit.x)


def _scaled(image: np.ndarray) -> np.ndarray:
    """float32 BGR from 0 to 1."""
    colour = image if image.ndim == 3 else np.dstack([image] * 3)
    return colour * np.float32(1 / np.iinfo(image.dtype).max)
