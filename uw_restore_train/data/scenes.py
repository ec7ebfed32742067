"""Dry scenes with a known range at every pixel, ready to be put under water."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from uw_restore_ros.engine.rays import USUAL_VIEW, obliquity
from uw_restore_train.data import shapes
from uw_restore_train.data.depth import filled
from uw_restore_train.data.sampling import crop, crop_window, pick
from uw_restore_train.data.terrain import FARTHEST, View, ground
from uw_restore_train.data.textures import laid, pigment, texture

STANDING = (*[shapes.rock] * 6, *[shapes.coral] * 3, shapes.kelp, shapes.kelp, shapes.box)
BUILT = (shapes.rope, shapes.rope, shapes.net, shapes.truss, shapes.box)
SWIMMING = (shapes.fish, shapes.fish, shapes.fish, shapes.diver, shapes.diver, shapes.rock)


@dataclass(frozen=True)
class Scene:
    colour: np.ndarray  # (size, size, 3) float32 BGR, 0 to 1, gamma-coded
    z: np.ndarray  # (size, size) float32 range; the foreground is at about 1
    sharp: bool = True  # whether the range's edges are where the picture's are
    view: tuple[float, float] = USUAL_VIEW  # of the lens


def smooth_noise(rng: np.random.Generator, cells: int, size: int) -> np.ndarray:
    """A (size, size) field of about unit variance that changes over `size / cells` pixels."""
    noise = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)


def grid(size: int) -> list[np.ndarray]:
    """x and y of each pixel, from -1 to 1."""
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    return list(np.meshgrid(axis, axis))


def room(rng: np.random.Generator, photo: np.ndarray, depth: np.ndarray, size: int) -> Scene:
    """A photograph with measured depth; its back wall often gives way to open water."""
    window = crop_window(rng)
    z = np.maximum(crop(depth, window, size), 0.03 * depth.max() + 1e-6)
    z = (z / np.median(z)) ** rng.uniform(1, 1.5)
    if rng.random() < 0.5:
        beyond = np.maximum(z / np.quantile(z, rng.uniform(0.55, 0.9)) - 1, 0)
        z = z * (1 + rng.uniform(5, 30) * beyond)
    z = z * obliquity(size, size)
    return _scene(crop(photo, window, size) / np.float32(255), z, sharp=False)


def surveyed(square: np.ndarray, depth: np.ndarray) -> Scene:
    """A photograph with a survey, 0 where unknown. A gap that reaches the top is open water."""
    z = cv2.resize(depth.astype(np.float32), square.shape[:2], interpolation=cv2.INTER_NEAREST)
    gaps, _ = ndimage.label(z == 0)
    above = np.isin(gaps, gaps[0]) & (z == 0)
    z = np.where(above, FARTHEST, filled(z) / np.median(z[z > 0]))
    return _scene(square / np.float32(255), z, sharp=True)


def seabed(rng: np.random.Generator, photographs: Sequence[np.ndarray], size: int) -> Scene:
    """Ground, in all but one scene of eight, with things that stand on it and swim above it."""
    across = rng.uniform(0.35, 1)
    pitch = rng.uniform(-0.1, 0.65) if rng.random() < 0.75 else rng.uniform(0.65, np.pi / 2)
    view = View(across, across * rng.uniform(0.55, 0.85), pitch, rng.normal(0, 0.12))
    bottomless = rng.random() < 1 / 8
    if bottomless:
        colour = np.zeros((size, size, 3), np.float32)
        z = np.full((size, size), FARTHEST, np.float32)
    else:
        colour, z = _bottom(rng, photographs, view, size)
    bed = z.copy()
    patterns = [texture(rng, photographs) for _ in range(3)]

    def add(shape: shapes.Shape, foot: np.ndarray, distance: float, height: float) -> None:
        skin = pick(rng, patterns) ** np.float32(rng.uniform(0.1, 1.1))
        dark = rng.uniform(0.15, 0.6) if shape is shapes.diver or rng.random() < 0.15 else 1
        skin = (
            skin * pigment(rng, 0.45 * rng.random() ** 2) * np.float32(dark * rng.uniform(0.9, 1.3))
        )
        _stand(rng, Scene(colour, z), view, shapes.drawn(rng, shape), skin, foot, distance, height)

    for _ in range(0 if bottomless else int(20 * rng.random() ** 2)):
        foot = rng.integers(size, size=2)
        if (distance := float(bed[foot[1], foot[0]])) < 15:
            built = rng.random() < 0.12
            height = rng.uniform(0.5, 2.5) if built else rng.uniform(0.15, 0.9) ** 1.6
            add(pick(rng, BUILT if built else STANDING), foot, distance, height)
    if bottomless or rng.random() < 0.45:
        school = rng.random() < 0.25
        for index in range(rng.integers(8, 25) if school else rng.integers(1, 4)):
            foot = (size * rng.uniform((0.05, 0.2), (0.95, 1))).astype(int)
            distance = min(float(bed[foot[1], foot[0]]), 6) * rng.uniform(0.35, 0.95)
            apparent = rng.uniform(0.06, 0.3) if school or index > 1 else rng.uniform(0.25, 1.1)
            shape = shapes.fish if school else pick(rng, SWIMMING + BUILT[: 4 * bottomless])
            add(shape, foot, distance, apparent * distance * across * (2 / distance) ** 0.4)
    return replace(_scene(colour, z, sharp=True), view=(view.across, view.down))


def _bottom(
    rng: np.random.Generator, photographs: Sequence[np.ndarray], view: View, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Rock with sand in its hollows, lit from above."""
    x, y = grid(size)
    turned = np.complex64(np.exp(1j * view.roll)) * (view.across * x + 1j * view.down * y)
    z, point, normal, relief = ground(rng, view, turned.real.copy(), turned.imag.copy())
    right, ahead, up = (point[..., axis].copy() for axis in range(3))
    flat = normal[..., 2]

    def pattern(texels_per_unit: float, *, walls: bool) -> np.ndarray:
        skin, scale = texture(rng, photographs), float(texels_per_unit)
        turn = np.complex64(np.exp(1j * rng.uniform(0, 7))) * scale * (right + 1j * ahead)
        u, v = turn.real.copy(), turn.imag.copy()
        if walls:  # seen from above, a steep face would be drawn out into streaks
            steep = flat < 0.6
            sideways = np.abs(normal[..., 0]) > np.abs(normal[..., 1])
            u = np.where(steep, scale * np.where(sideways, ahead, right), u)
            v = np.where(steep, scale * up, v)
        return laid(skin, u, v, z * np.float32(3 * scale * view.across / size))

    fine = np.exp(rng.uniform(3.8, 5.1))
    mottle = pattern(fine / rng.uniform(3, 6), walls=True) ** np.float32(rng.uniform(0.3, 0.9))
    stone = pattern(fine, walls=True) * mottle * pigment(rng, rng.uniform(0, 0.25))
    sand = pattern(fine, walls=False) ** np.float32(rng.uniform(0.1, 0.5))
    sand *= pigment(rng, 0.08) ** 0.5
    cover = 8 * (flat - 0.9) - 25 * relief + 3 * (mottle[..., 1] - 1) + rng.uniform(-2, 1.5)
    cover = np.clip(cover, 0, 1).astype(np.float32)
    sun = np.array([*rng.normal(0, 0.45, 2), 1], np.float32)
    direct, hollows = np.float32(rng.uniform(0.2, 0.75)), np.float32(rng.uniform(2, 9))
    lit = 1 - direct + 1.2 * direct * np.maximum(normal @ (sun / np.linalg.norm(sun)), 0)
    lit *= np.clip(1 + hollows * relief * (1 - 0.8 * cover), 0.15, 1.2)
    if rng.random() < 0.15:  # caustics
        lit *= 1 + 0.6 * flat * np.exp(-15 * np.abs(pattern(25, walls=False)[..., 1] - 1))
    return cv2.blendLinear(stone, sand, 1 - cover, cover) * lit[..., None], z


def _stand(
    rng: np.random.Generator,
    scene: Scene,
    view: View,
    outline: np.ndarray,
    skin: np.ndarray,
    foot: np.ndarray,
    distance: float,
    height: float,
) -> None:
    """Draw a thing `height` tall into `scene`, with a bulge, a tilt, shading and a shadow."""
    size = len(scene.z)
    scale = min(height / distance, 2.2 * view.across) * size / (2 * shapes.SIDE)
    stretch = np.diag([rng.choice([-1, 1]) * rng.uniform(0.8, 1.3) / view.across, 1 / view.down])
    linear = scale * stretch @ cv2.getRotationMatrix2D((0, 0), rng.normal(0, 12), 1)[:, :2]
    shift = foot - linear @ (shapes.SIDE * np.array([0.5, 0.85]))
    corners = shift + shapes.SIDE * np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) @ linear.T
    (left, top), (right, bottom) = np.array([corners.min(0) - 6, corners.max(0) + 12], int).clip(
        0, size
    )
    if min(right - left, bottom - top) < 3:
        return
    place, box = np.column_stack([linear, shift - (left, top)]), (right - left, bottom - top)
    cover = cv2.warpAffine(outline, place, box) / np.float32(255)
    inward = cv2.distanceTransform((cover > 0.5).astype(np.uint8), cv2.DIST_L2, 3).clip(0, size)
    bulge = cv2.blur(np.sqrt(inward * (2 * inward.max() - inward)), (5, 5))  # in pixels
    down, across = (np.gradient(bulge, axis=axis).clip(-1.5, 1.5) for axis in (0, 1))
    rows, columns = np.ogrid[top - foot[1] : bottom - foot[1], left - foot[0] : right - foot[0]]
    tilt = rng.normal(0, 0.35) * columns + rng.normal(0.6 * np.sin(view.pitch), 0.15) * rows
    own = distance * np.exp((tilt - 0.8 * bulge) * (1.4 * view.across / size) - 0.02)
    colour, z = scene.colour[top:bottom, left:right], scene.z[top:bottom, left:right]

    shadow = cv2.blur(np.roll(cover, 6, 0), (13, 13)) * np.exp(-8 * np.abs(z / own - 1))
    colour *= (1 - rng.uniform(0.2, 0.7) * shadow)[..., None]
    place[:, :2] *= shapes.SIDE / len(skin) / rng.uniform(1, 2.5)
    skin = cv2.warpAffine(skin, place, box, borderMode=cv2.BORDER_REFLECT)
    shading = 0.95 + rng.uniform(0.1, 0.4) * down + rng.normal(0, 0.1) * across
    cover *= own < z
    colour += cover[..., None] * (skin * shading[..., None] - colour)
    np.copyto(z, own, "same_kind", cover > 0.5)


def _scene(colour: np.ndarray, z: np.ndarray, *, sharp: bool) -> Scene:
    surface = z < FARTHEST
    near = np.quantile(z[surface][::7], 0.3) if surface.any() else 1
    z = np.where(surface, np.minimum(z / near, FARTHEST), FARTHEST)
    return Scene(np.clip(colour, 0, 1).astype(np.float32), z.astype(np.float32), sharp)
