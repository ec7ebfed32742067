"""A seabed as a height field, ray-marched from a camera that looks level to straight down."""

from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

CELLS = 256  # along each side of a height map, which repeats
PERIODS = (30.0, 6.7)  # of the coarse and the fine map; the camera flies about one unit high
FARTHEST = 100.0  # stands for "no surface"


class View(NamedTuple):
    across: float  # tangents of half the field of view
    down: float
    pitch: float  # radians below level
    roll: float

    def rays(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Unit vectors (right, ahead, up) through points of the unrolled image plane."""
        sine, cosine = np.float32(np.sin(self.pitch)), np.float32(np.cos(self.pitch))
        return (
            np.dstack([x, cosine - y * sine, -sine - y * cosine])
            / np.sqrt(1 + x * x + y * y)[..., None]
        )


class Ground(NamedTuple):
    """Each field has a value for every pixel."""

    z: np.ndarray  # range
    point: np.ndarray  # (right, ahead, up)
    normal: np.ndarray
    relief: np.ndarray  # height above the surroundings: negative in the hollows, which are dark


def fractal(rng: np.random.Generator, slope: float, lowest: float = 1) -> np.ndarray:
    """Repeating noise of unit variance; the larger `slope`, the smoother."""
    frequency = np.hypot(np.fft.fftfreq(CELLS)[:, None], np.fft.rfftfreq(CELLS)) * CELLS
    phases = np.exp(2j * np.pi * rng.random(frequency.shape))
    field = np.fft.irfft2(phases * np.maximum(frequency, lowest) ** -slope * (frequency > 0))
    return (field / field.std()).astype(np.float32)


def _boulders(rng: np.random.Generator, count: int, largest: float) -> np.ndarray:
    """Heights, in cells, of rounded and flat-topped stones."""
    heights = np.zeros((CELLS, CELLS), np.float32)
    for radius in largest * rng.uniform(0.45, 1, count) ** 2:
        span = np.arange(-int(radius) - 1, int(radius) + 2)
        x, y = span / radius / rng.uniform(0.6, 1), span[:, None] / radius / rng.uniform(0.6, 1)
        dome = np.maximum(1 - x * x - y * y, 0) ** rng.uniform(0.25, 0.7)
        place = np.ix_(*(span + rng.integers(CELLS, size=(2, 1))) % CELLS)
        heights[place] = np.maximum(heights[place], dome * radius * rng.uniform(0.4, 1.3))
    return heights


def _height_maps(rng: np.random.Generator) -> np.ndarray:
    rugged = rng.random() < 0.7
    coarse = fractal(rng, rng.uniform(1.9, 2.6), rng.uniform(2, 6))
    if rugged and rng.random() < 0.6:  # ledges and gullies
        coarse = np.tanh(coarse * rng.uniform(1.5, 5) + rng.normal(0, 1)) + 0.35 * coarse
    coarse *= rng.uniform(0.15, 0.9) if rugged else rng.uniform(0, 0.2)
    stones = int(rng.integers(0, 500 if rugged else 25))
    coarse += _boulders(rng, stones, rng.uniform(4, 14)) * PERIODS[0] / CELLS
    fine = fractal(rng, rng.uniform(1.6, 2.2), 6) * rng.uniform(0.01, 0.08 if rugged else 0.02)
    stones = int(rng.integers(0, 300 if rugged else 20))
    fine += _boulders(rng, stones, rng.uniform(4, 18)) * PERIODS[1] / CELLS
    return np.stack([cv2.blur(coarse, (2, 2)), fine])


@njit(fastmath=True, inline="always")
def _height(maps: np.ndarray, x: float, y: float) -> float:
    total = 0.0
    for layer in range(2):
        u, v = (x / PERIODS[layer] + 64) * CELLS, (y / PERIODS[layer] + 64) * CELLS
        i, j = int(u), int(v)
        u, v = u - i, v - j
        near, far = maps[layer, j % CELLS], maps[layer, (j + 1) % CELLS]
        i, k = i % CELLS, (i + 1) % CELLS
        total += (near[i] + u * (near[k] - near[i])) * (1 - v)
        total += (far[i] + u * (far[k] - far[i])) * v
    return total


@njit(fastmath=True)
def _march(maps: np.ndarray, eye: float, rays: np.ndarray) -> np.ndarray:
    """Each ray starts just short of where the one below it hit, as the ground has no overhang."""
    z = np.full(rays.shape[:2], FARTHEST, np.float32)
    for column in range(rays.shape[1]):
        t = 0.1
        for row in range(rays.shape[0] - 1, -1, -1):
            x, y, up = rays[row, column]
            t *= 0.97
            gap = eye + t * up - _height(maps, t * x, t * y)
            while gap <= 0 and t > 0.05:
                t *= 0.9
                gap = eye + t * up - _height(maps, t * x, t * y)
            step, above = 0.0, 1.0
            while gap > 0 and t < FARTHEST / 2:
                step, above = max(0.012 * t, 0.3 * gap), gap
                t += step
                gap = eye + t * up - _height(maps, t * x, t * y)
            if gap > 0:
                break
            t += step * gap / (above - gap)
            z[row, column] = t
    return z


@njit(fastmath=True)
def _surface(maps: np.ndarray, broad: np.ndarray, point: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The normal and the relief."""
    out = np.zeros((*z.shape, 4), np.float32)
    for row, column in np.ndindex(z.shape):
        x, y, step = point[row, column, 0], point[row, column, 1], 0.01 + 0.004 * z[row, column]
        here = _height(maps, x, y)
        east, north = here - _height(maps, x + step, y), here - _height(maps, x, y + step)
        length = np.sqrt(east * east + north * north + step * step)
        out[row, column] = east / length, north / length, step / length, here - _height(broad, x, y)
    return out


def ground(rng: np.random.Generator, view: View, x: np.ndarray, y: np.ndarray) -> Ground:
    """What lies behind the points `x`, `y` of the unrolled image plane."""
    maps = _height_maps(rng)
    # The camera keeps clear of what is just ahead, and as a pilot does it prefers the low ground.
    spots = rng.integers(CELLS, size=(3, 2))
    lowest = min(spots, key=lambda spot: maps[0, spot[0], spot[1]])
    maps[0] = np.roll(maps[0], 4 - lowest, (0, 1))
    eye = maps[0, :12, :9].max() + maps[1].mean() + 0.45 + rng.uniform(0.1, 1.3) ** 2
    maps[0] = np.roll(maps[0], (-4, -4), (0, 1))

    size, wide, tall = round(1.1 * len(x)), np.abs(x).max(), np.abs(y).max()
    axis = np.linspace(-1, 1, size, dtype=np.float32)
    upright = _march(maps, eye, view.rays(*np.meshgrid(axis * wide, axis * tall)))
    column, row = (x / wide + 1) * (size - 1) / 2, (y / tall + 1) * (size - 1) / 2
    z = cv2.remap(upright, column, row, cv2.INTER_NEAREST)
    point = view.rays(x, y) * z[..., None] + np.array([0, 0, eye], np.float32)
    broad = np.stack([cv2.blur(np.pad(m, 8, "wrap"), (13, 13))[8:-8, 8:-8] for m in maps])
    surface = _surface(maps, broad, point, z)
    return Ground(z, point, surface[..., :3], surface[..., 3])
