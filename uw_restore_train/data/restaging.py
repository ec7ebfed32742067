"""New labelled pictures from old ones, by changes whose effect on the labels is known."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import ndimage

from uw_restore_train.data import shapes
from uw_restore_train.data.augment import balanced, coloured_like
from uw_restore_train.data.labelled import Labelled, resized
from uw_restore_train.data.lessons import empty_water
from uw_restore_train.data.sampling import crop, crop_window
from uw_restore_train.data.scenes import Scene
from uw_restore_train.data.terrain import FARTHEST
from uw_restore_train.networks.scene import RANGE_SIZE, THUMBNAIL


def reframed(rng: np.random.Generator, frame: Labelled, upside_down: float = 0) -> Labelled:
    """A part of the frame as a thumbnail, as often mirrored as not."""
    window = crop_window(rng, 0.8 if rng.random() < 0.5 else 0.5)
    for axis, chance in enumerate((0.5, upside_down)):
        if rng.random() < chance:
            window[[axis, axis + 2]] = window[[axis + 2, axis]]
    labels = crop(frame.labels.astype(np.float32), window, RANGE_SIZE)
    return replace(frame, image=crop(frame.image, window, THUMBNAIL), labels=labels)


def emptied(rng: np.random.Generator, frame: Labelled) -> Labelled:
    """A thumbnail of nothing but water of the frame's colour."""
    water = crop(empty_water(rng, frame.image).raw, crop_window(rng, 0.1), THUMBNAIL, sharp=True)
    labels = np.zeros((RANGE_SIZE, RANGE_SIZE, 3), np.float32)
    labels[..., 1] = 1
    return Labelled(cv2.blur(water, (2, 2)), labels)


def _free(frame: Labelled) -> np.ndarray:
    """Where the frame shows something, such as a diver, with open water all round it."""
    parts, _ = ndimage.label(frame.labels[..., 1] < 0.7)
    return ~np.isin(parts, [0, *parts[[0, -1]].flat, *parts[:, [0, -1]].flat])


def stands_free(frame: Labelled) -> bool:
    return bool(_free(frame).mean() > 0.025)


def with_figure(rng: np.random.Generator, frame: Labelled, figure: Labelled) -> Labelled:
    """The thumbnail `frame`, with what stands free in `figure` before it."""
    side = 2 * int(rng.integers(RANGE_SIZE // 3, RANGE_SIZE))
    top, left = 2 * rng.integers((THUMBNAIL - side) // 2 + 1, size=2)
    own = figure.labels.astype(np.float32)
    own[~_free(figure), 1] = 1
    own = np.asarray(cv2.resize(own, (side // 2, side // 2)), np.float32)
    image, labels = frame.image.copy(), frame.labels.copy()
    behind = labels[top // 2 :, left // 2 :][: side // 2, : side // 2]
    solid = own[..., 1] < 0.5
    if not solid.any():
        return frame
    own[..., 0] += behind[solid, 0].min() - np.median(own[solid, 0]) - rng.uniform(0.1, 0.6)
    cover = np.clip(2 - 3 * own[..., 1], 0, 1)
    own[..., 1] = 0
    behind += cover[..., None] * (own - behind)
    patch, share = image[top : top + side, left : left + side], cv2.resize(cover, (side, side))
    skin = coloured_like(cv2.resize(figure.image, (side, side)), frame.image, 0.8)
    patch[:] = cv2.blendLinear(patch, skin, 1 - share, share)
    return replace(frame, image=image, labels=labels)


def with_pale_thing(rng: np.random.Generator, frame: Labelled) -> Labelled:
    """The square `frame`, with a fish or a tag so near that it might be taken for a caption."""
    side, outline = len(frame.image), np.zeros((shapes.SIDE, shapes.SIDE), np.uint8)
    if rng.random() < 0.5:
        outline = shapes.drawn(rng, shapes.fish if rng.random() < 0.7 else shapes.box)
    else:
        axes = shapes.SIDE // 2 - 1, int(shapes.SIDE * rng.uniform(0.12, 0.4))
        cv2.ellipse(outline, (shapes.SIDE // 2,) * 2, axes, 0, 0, 360, (255,), -1)
    scale = side / shapes.SIDE * rng.uniform(0.1, 0.4)
    place = cv2.getRotationMatrix2D((shapes.SIDE / 2,) * 2, rng.normal(0, 20), scale)
    place[:, 2] = place[:, 2] + side * rng.uniform(0.15, 0.85, 2) - shapes.SIDE / 2
    cover = cv2.warpAffine(outline, place, (side, side)) / np.float32(255)
    cells = rng.integers(8, side // 2, size=2)
    pattern = cv2.resize(
        np.sign(rng.normal(size=cells)), (side, side), None, 0, 0, cv2.INTER_NEAREST
    )
    colour = np.array(cv2.mean(frame.image)[:3]) + rng.uniform(40, 120) + rng.normal(0, 12, 3)
    skin = colour.clip(0, 235) + 35 * rng.random() ** 2 * pattern[..., None]
    image = cv2.blendLinear(frame.image, skin.clip(0, 255).astype(np.uint8), 1 - cover, cover)
    labels, cover = frame.labels.astype(np.float32), resized(cover, RANGE_SIZE)[..., None]
    near = labels[cover[..., 0] > 0, 0].min(initial=0) - rng.uniform(0.2, 0.7)
    return replace(
        frame, image=image, labels=labels + cover * (np.array([near, 0, 0], "f4") - labels)
    )


def murkier(rng: np.random.Generator, frame: Labelled, water: np.ndarray) -> Labelled:
    """The thumbnail `frame`, behind more water, of the mean colour of the picture `water`."""
    log_range, open_water = frame.labels[..., 0], frame.labels[..., 1]
    z = np.exp(rng.uniform(0, 1) * (log_range - np.median(log_range[::4, ::4])))
    passed = np.exp(-np.exp(rng.uniform(-1.5, 1)) * z).astype(np.float32)
    labels = frame.labels.copy()
    labels[..., 1] = np.maximum(open_water, np.clip((0.04 - passed) / 0.02, 0, 1))
    passed = cv2.resize(passed, (THUMBNAIL, THUMBNAIL))
    veil = np.empty_like(frame.image)
    veil[:] = np.linspace(rng.uniform(0.9, 1.25), 0.9, THUMBNAIL)[:, None, None].clip(
        0, 255 / max(1, *cv2.mean(water))
    ) * np.array(cv2.mean(water)[:3])
    image = cv2.blendLinear(frame.image, veil, passed, 1 - passed)
    return replace(frame, image=image, labels=labels, of_wet=1)


def under_lamps(rng: np.random.Generator, frame: Labelled) -> Labelled:
    """The thumbnail `frame` as a deep vehicle would see it: little cast, and dark beyond."""
    log_range, open_water, _ = cv2.split(cv2.resize(frame.labels, (THUMBNAIL, THUMBNAIL)))
    beyond = np.maximum(log_range - np.quantile(log_range[::4, ::4], rng.uniform(0.2, 0.7)), 0)
    light = np.exp(-rng.uniform(0.3, 1.5) * beyond) * (1 - rng.uniform(0.7, 1) * open_water)
    image = balanced(rng, frame.image) * (rng.uniform(0.6, 1.1) * light[..., None])
    return replace(frame, image=image.clip(0, 255).astype(np.uint8), of_wet=1)


def dried(rng: np.random.Generator, frame: Labelled) -> Scene:
    """The thumbnail of a clear picture, as a scene to put under water."""
    log_range, open_water, _ = cv2.split(cv2.resize(frame.labels, (THUMBNAIL, THUMBNAIL)))
    z = np.exp(log_range - np.quantile(log_range[::4, ::4], 0.3))
    colour = balanced(rng, frame.image) / np.float32(255)
    return Scene(colour, np.where(open_water > 0.5, FARTHEST, z).astype(np.float32), sharp=False)
