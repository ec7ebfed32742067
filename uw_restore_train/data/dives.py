"""Synthetic water, in linear light: a dry scene as a camera would see it by daylight or lamps."""

from dataclasses import dataclass

import cv2
import numpy as np

from uw_restore_ros.engine.water import backscatter_light, direct_transmission, to_coded, to_linear
from uw_restore_train.data.scenes import Scene, grid, smooth_noise
from uw_restore_train.data.terrain import fractal

# Light left after a metre (B, G, R): roughly Jerlov's types from clear ocean to turbid coast, and
# an estuary.
WATER_TYPES = np.array(
    [
        [0.98, 0.96, 0.80],
        [0.98, 0.93, 0.68],
        [0.96, 0.91, 0.75],
        [0.94, 0.93, 0.66],
        [0.94, 0.93, 0.78],
        [0.92, 0.90, 0.74],
        [0.88, 0.89, 0.75],
        [0.80, 0.84, 0.71],
        [0.67, 0.75, 0.65],
        [0.55, 0.64, 0.56],
        [0.54, 0.58, 0.57],
    ],
    np.float32,
)
VISIBLE = 3 / 255  # in open water, a middling surface would change the picture by less
MIDDLING = 0.2  # that surface's reflectance


@dataclass(frozen=True)
class Dive:
    image: np.ndarray  # (size, size, 3) uint8 BGR
    backscatter: np.ndarray  # like image, float32 from 0 to 1, gamma-coded
    veiling_light: np.ndarray  # likewise
    z: np.ndarray  # (size, size) range, ending where sight ends
    open_water: np.ndarray  # (size, size) bool
    attenuation: np.ndarray  # (3,) the coefficients beta, per unit of z
    sharp: bool  # as for a scene
    view: tuple[float, float]  # likewise


def submerge(
    rng: np.random.Generator, scene: Scene, *, lamps: bool = False, turbidity: float | None = None
) -> Dive:
    """`turbidity` is the clearest colour's attenuation per unit of range."""
    clarity = WATER_TYPES[rng.integers(len(WATER_TYPES))] ** np.exp(rng.normal(0, 0.15, 3))
    loss = rng.uniform(0.03, 0.5) - np.log(clarity)  # scattering takes all colours alike
    drawn = np.exp(rng.uniform(-3.3, -0.5) if lamps else rng.triangular(-3.5, -0.8, 0.9))
    loss = (loss / loss.min() * (drawn if turbidity is None else turbidity)).astype(np.float32)
    scatter = loss.mean() * (loss / loss.mean()) ** np.float32(rng.uniform(0.1, 1))
    z, colour = scene.z[..., None], (clarity / clarity.max()).astype(np.float32)
    light, veiling_light = (_lamps if lamps else _daylight)(rng, colour, z)
    transmission = direct_transmission(np.minimum(z, 30 / loss), np.exp(-loss))
    transmission *= z < 99
    veil = backscatter_light(np.minimum(z, 30 / scatter), veiling_light, np.exp(-scatter))
    veil = np.where(z < 99, veil, veiling_light)
    arriving = light * transmission
    coded = to_coded(veil + 1e-6)
    sight = to_coded(veil + MIDDLING * arriving + 1e-6) - coded
    open_water = np.maximum(np.maximum(sight[..., 0], sight[..., 1]), sight[..., 2]) < VISIBLE
    direct = to_linear(scene.colour) * arriving
    # Forward scatter blurs what is far.
    blur = (1 - transmission[..., 1:2]) * np.float32(rng.uniform(0, 1))
    direct += blur * (cv2.GaussianBlur(direct, (0, 0), len(z) / 300) - direct)
    image = _photograph(rng, to_coded(direct + veil))
    end_of_sight = 1.2 * scene.z[~open_water].max(initial=1)
    z = np.where(open_water, end_of_sight, scene.z).astype(np.float32)
    return Dive(
        image,
        coded.clip(0, 1),
        to_coded(veiling_light).clip(0, 1),
        z,
        open_water,
        loss,
        scene.sharp,
        scene.view,
    )


def _daylight(
    rng: np.random.Generator, colour: np.ndarray, z: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The light on the scene and the veiling light, which is brighter toward the surface."""
    ambient = colour ** np.float32(rng.uniform(0, 3.2) ** 2)
    tint = colour ** rng.uniform(1, 7) * np.exp(rng.normal(0, 0.15, 3))
    size, exposure = len(z), np.exp(rng.uniform(-0.8, 0.8))
    x, y = grid(size)
    shading = rng.normal(0, 0.1) * x - rng.uniform(-0.15, 0.7) * y
    shading += rng.uniform(0, 0.12) * smooth_noise(rng, 3, size)
    if rng.random() < 0.2:  # the sun, and ripples or shafts below it
        sun = np.exp(-((x - rng.normal(0, 0.5)) ** 2 + (y + 1.1) ** 2) / rng.uniform(0.1, 0.9))
        ripples = cv2.resize(fractal(rng, 1.3)[:, : rng.integers(40, 256)], (size, size))
        shading += sun * (rng.uniform(0.3, 1.2) + rng.uniform(0, 0.3) * ripples)
    veiling_light = ambient * tint * exposure * np.exp(rng.uniform(-2.6, -0.9))
    # Bright water is paler, as a camera's strongest channel is the first to level off.
    glow = np.exp(shading[..., None] * (1 + rng.uniform(0, 0.6) * (1 - tint / tint.max())))
    shadows = np.exp(rng.uniform(0, 0.35) * smooth_noise(rng, 5, size))[..., None]
    return np.float32(ambient * exposure) * shadows, (veiling_light * glow).astype(np.float32)


def _lamps(
    rng: np.random.Generator, colour: np.ndarray, z: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A cone of light that fades with range, in dark water."""
    x, y = grid(len(z))
    off_axis = (x - rng.normal(0, 0.3)) ** 2 + (y - rng.normal(0.2, 0.35)) ** 2
    cone = np.exp(-np.minimum(off_axis / rng.uniform(0.35, 1.8) ** 2, 20))[..., None]
    light = cone / (0.2 + z ** rng.uniform(1.5, 2.5))
    light *= np.exp(rng.uniform(-1, 1.2)) / (np.quantile(light[::4, ::4], 0.99) + 1e-3)
    tint = np.float32(colour ** rng.uniform(0, 4) * np.exp(rng.normal(0, 0.12, 3)))
    return (light * tint).astype(np.float32), (cone * tint * 0.15 * rng.random() ** 3).astype(
        np.float32
    )


def _photograph(rng: np.random.Generator, coded: np.ndarray) -> np.ndarray:
    """Add marine snow and sensor noise, quantise and compress."""
    if rng.random() < 0.3:
        rows, columns = rng.integers(len(coded), size=(2, rng.integers(5, 200)))
        coded[rows, columns] += rng.uniform(0.03, 0.4, (len(rows), 1))
    noise = rng.standard_normal(coded.shape, np.float32) * np.float32(rng.uniform(0, 2))
    image = np.clip(255 * coded + noise + 0.5, 0, 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 100))])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
