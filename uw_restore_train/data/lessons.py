"""Pairs for the water network: published ones, varied, and made-up ones for what they lack."""

import cv2
import numpy as np

from uw_restore_train.data import augment
from uw_restore_train.data.dives import submerge
from uw_restore_train.data.folders import Pair
from uw_restore_train.data.library import Library
from uw_restore_train.data.sampling import crop, crop_window, pick
from uw_restore_train.data.scenes import grid, smooth_noise

SIZE = 256
LIT = 30  # levels; darker pixels say little about the lamp's colour


def multiplied(
    rng: np.random.Generator, pair: Pair, library: Library, variety: float, other_water: float
) -> Pair:
    """A new pair made from a published one. `other_water` is the chance of recolouring it."""
    if rng.random() < other_water:
        return varied(rng, in_other_water(rng, pair, pick(rng, library.underwater)), variety / 4)
    return varied(rng, pair, variety)


def varied(rng: np.random.Generator, pair: Pair, amount: float) -> Pair:
    """Part of a pair, with only the raw side changed: the scene under the water is the same."""
    window = crop_window(rng, 0.88)  # a reference was retouched for the whole picture
    raw, reference = (crop(side, window, SIZE, sharp=True) for side in (pair.raw, pair.reference))
    amount *= rng.random() ** 0.5
    raw = augment.other_camera(rng, augment.other_water(rng, raw, amount), amount)
    if rng.random() < 0.03:
        raw, reference = augment.grey(raw), augment.grey(reference)
    return Pair(raw, reference)


def in_other_water(rng: np.random.Generator, pair: Pair, donor: np.ndarray) -> Pair:
    """The pair's scene in the water of an unpaired image, which multiplies a few pairs."""
    if rng.random() < 0.25:
        return Pair(augment.coloured_like(pair.reference, donor, 1), pair.reference)
    return Pair(augment.coloured_like(pair.raw, donor, rng.uniform(0.3, 1)), pair.reference)


def lamp_lit(rng: np.random.Generator, library: Library) -> Pair:
    """A frame in black water, which wants less cast and a gentle lift, not a daylight look."""
    kind = rng.random()
    if kind < 0.3:
        raw = submerge(rng, library.scene(rng, SIZE // 2), lamps=True).image
    else:
        raw = pick(rng, library.lamp_lit if kind < 0.8 else library.underwater)
    raw = crop(raw, crop_window(rng, 0.5), SIZE)
    raw = augment.other_camera(rng, in_a_lamp_cone(rng, raw) if kind > 0.55 else raw, 1.5)
    return Pair(raw, _gently(raw))


def in_a_lamp_cone(rng: np.random.Generator, square: np.ndarray) -> np.ndarray:
    x, y = grid(len(square))
    off_axis = np.hypot(x - rng.normal(0, 0.4), y - rng.normal(0.2, 0.4))
    cone = np.exp(-((off_axis / rng.uniform(0.2, 1)) ** rng.uniform(2, 5)))
    return (square * cone[..., None] + rng.uniform(0, 4)).clip(0, 255).astype(np.uint8)


def _gently(raw: np.ndarray) -> np.ndarray:
    lit = raw[::4, ::4][raw[::4, ::4].max(2) > LIT]
    if len(lit) < 20:
        return raw
    cast = lit.mean(0) + 10
    gain = np.clip((cast.mean() / cast) ** 0.7, 0.7, 1.6) * np.clip(125 / cast.mean(), 1, 1.5)
    lifted = np.maximum(augment.LEVELS - 3 / 255, 0) * gain
    shoulder = np.maximum(1 - gain**-3.0, 0)  # brings white back to white
    return augment.mapped(raw, lifted / (1 + shoulder * lifted**3) ** (1 / 3))


def empty_water(rng: np.random.Generator, like: np.ndarray) -> Pair:
    """Nothing but shading, specks and noise, which is best left as it is."""
    colour = np.array(cv2.mean(like)[:3])
    colour = colour + rng.random() ** 2 * (colour.mean() - colour)
    shading = 1 + max(0, rng.uniform(-0.1, 0.3)) * (
        0.3 * smooth_noise(rng, 2, SIZE) - grid(SIZE)[1]
    )
    water = (colour * rng.uniform(0.3, 1.4) * shading[..., None]).astype(np.float32)
    for centre in rng.integers(SIZE, size=(max(0, int(rng.integers(-20, 40))), 2)):
        speck = colour + rng.uniform(10, 80)
        cv2.circle(water, centre.tolist(), int(rng.integers(2)), speck.tolist(), -1)
    water += rng.standard_normal(water.shape, np.float32) * rng.uniform(0, 4)
    raw = water.clip(0, 255).astype(np.uint8)
    return Pair(raw, raw)


def hazard(rng: np.random.Generator, square: np.ndarray) -> np.ndarray:
    """The frame under lamps, or its water with nothing in it: where a bold model does harm."""
    return in_a_lamp_cone(rng, square) if rng.random() < 0.75 else empty_water(rng, square).raw


def in_murk(rng: np.random.Generator, pair: Pair, water: np.ndarray) -> Pair:
    """The reference, behind water that passes little of it, of the mean colour of `water`."""
    reference = crop(pair.reference, crop_window(rng, 0.88), SIZE, sharp=True)
    passed = np.exp(rng.uniform(-3.5, -1)) ** rng.uniform((0.9, 1, 1), (1.3, 1, 1.7))
    veil = np.array(cv2.mean(water)[:3]) * (1 - passed[1])
    noise = rng.standard_normal(reference.shape, np.float32) * rng.uniform(0.3, 1.5)
    return Pair((reference * passed + veil + noise + 0.5).clip(0, 255).astype(np.uint8), reference)
