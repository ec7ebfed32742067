"""Synthetic water: a dry scene as a camera would see it by daylight or by lamps."""

from dataclasses import dataclass

import cv2
import numpy as np

from uw_restore_ros.engine.water import backscatter_light, direct_transmission
from uw_restore_train.data.scenes import Scene, grid, smooth_noise

# Light left after a metre (B, G, R), roughly Jerlov's types from clear ocean to turbid coast.
WATER_TYPES = np.array(
    [
        [0.98, 0.96, 0.80],
        [0.96, 0.91, 0.75],
        [0.94, 0.93, 0.78],
        [0.92, 0.90, 0.74],
        [0.88, 0.89, 0.75],
        [0.80, 0.84, 0.71],
        [0.67, 0.75, 0.65],
        [0.50, 0.61, 0.60],
    ],
    np.float32,
)
VISIBLE = 0.03  # the least share of a surface's contrast that still shows it


@dataclass(frozen=True)
class Dive:
    image: np.ndarray  # (size, size, 3) uint8 BGR
    backscatter: np.ndarray  # like image, float32 from 0 to 1
    z: np.ndarray  # (size, size) range, ending where sight ends
    open_water: np.ndarray  # (size, size) bool


def submerge(rng: np.random.Generator, scene: Scene, *, lamps: bool = False) -> Dive:
    size = len(scene.z)
    clarity = WATER_TYPES[rng.integers(len(WATER_TYPES))] ** np.exp(rng.normal(0, 0.15, 3))
    haze = rng.uniform(0.05, 0.5)  # scattering, which takes all colours alike
    loss = -np.log(clarity) + haze
    loss *= rng.uniform(0.06, 0.4 if lamps else 0.8) / loss.min()  # per unit of range
    attenuation = np.exp(-loss).astype(np.float32)
    backscatter = attenuation ** np.float32(rng.uniform(0.7, 1.2))
    z = scene.z[..., None]
    light, veiling_light = (_lamps if lamps else _daylight)(rng, clarity, z)
    transmission = direct_transmission(z, attenuation)
    veil = backscatter_light(z, veiling_light, backscatter)
    sight = (transmission * (light / light.max() if lamps else 1)).max(2)
    open_water = sight < VISIBLE
    end_of_sight = scene.z[~open_water].max(initial=1)
    direct = scene.colour * light * transmission
    # Forward scatter blurs what is far.
    blur = (1 - transmission[..., 1:2]) * np.float32(rng.uniform(0, 1))
    direct += blur * (cv2.GaussianBlur(direct, (0, 0), size / 128) - direct)
    image = _photograph(rng, direct + veil)
    return Dive(image, veil, np.where(open_water, end_of_sight, scene.z), open_water)


def _daylight(
    rng: np.random.Generator, clarity: np.ndarray, z: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The light on the scene and the veiling light, which is brighter toward the surface."""
    ambient = (clarity / clarity.max()) ** rng.uniform(0, 7)
    tint = (clarity / clarity.max()) ** rng.uniform(1, 4) * np.exp(rng.normal(0, 0.08, 3))
    size, exposure = len(z), rng.uniform(0.7, 1.5)
    glow = 1 - rng.uniform(-0.05, 0.3) * grid(size)[1] + 0.05 * smooth_noise(rng, 3, size)
    shadows = np.exp(rng.uniform(0, 0.25) * smooth_noise(rng, 5, size))
    veiling_light = (ambient * tint * exposure * rng.uniform(0.25, 0.65)).astype(np.float32)
    light = (ambient * exposure).astype(np.float32)
    return light * shadows[..., None], veiling_light * glow[..., None]


def _lamps(
    rng: np.random.Generator, clarity: np.ndarray, z: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A cone of light that fades with range, in black water."""
    x, y = grid(len(z))
    off_axis = (x - rng.normal(0, 0.3)) ** 2 + (y - rng.normal(0.25, 0.35)) ** 2
    cone = np.exp(-off_axis / rng.uniform(0.35, 1.6) ** 2)[..., None]
    light = cone / (0.3 + z ** rng.uniform(1, 2))
    light *= rng.uniform(0.4, 1.6) / light.max()
    tint = ((clarity / clarity.max()) ** rng.uniform(0, 3)).astype(np.float32)
    return light * tint, cone * tint * np.float32(rng.uniform(0, 0.15))


def _photograph(rng: np.random.Generator, light: np.ndarray) -> np.ndarray:
    """Add marine snow and sensor noise, and quantise."""
    if rng.random() < 0.3:
        rows, columns = rng.integers(len(light), size=(2, rng.integers(5, 80)))
        light[rows, columns] += rng.uniform(0.03, 0.3, (len(rows), 1))
    noise = rng.standard_normal(light.shape, np.float32) * np.float32(rng.uniform(0, 2))
    return np.clip(255 * light + noise + 0.5, 0, 255).astype(np.uint8)
