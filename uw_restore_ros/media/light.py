"""Pictures whose values are not the gamma-coded ones that the model knows: HLG, PQ and linear.

The model is given the picture's standard twin. Light above that twin's white, and colour outside
its gamut, are set aside and put back afterwards, so that nothing is tone-mapped away.
"""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy import float32

PQ, HLG = 16, 18  # transfers, numbered as in ITU-T H.273
_REFERENCE_WHITE = 203  # cd/m2, to which ITU-R BT.2408 maps the white of standard video
# The x and y of blue, green and red, by H.273's number. All have the white of D65.
_PRIMARIES = {
    1: ((0.150, 0.060), (0.300, 0.600), (0.640, 0.330)),
    9: ((0.131, 0.046), (0.170, 0.797), (0.708, 0.292)),
    12: ((0.150, 0.060), (0.265, 0.690), (0.680, 0.320)),
}
_TOP = 65535
_LEVELS = np.linspace(0, 1, _TOP + 1)

Curve = Callable[[np.ndarray], np.ndarray]  # from coded values to light, both from 0 to 1


class Light:
    """How a picture's values stand for light."""

    def __init__(
        self,
        curve: Curve,
        twin_curve: Curve,
        to_twin: np.ndarray,
        *,
        peak: float = 1.0,
        system_gamma: float = 1.0,
    ) -> None:
        """`to_twin` takes BGR light to BT.709's primaries. `peak` is in units of white."""
        # Each matrix has a fourth row, which gives the luminance of what it is given.
        luminance = _to_xyz(1)[1]
        forward = np.vstack([to_twin * peak, luminance @ to_twin]).astype(float32)
        back = np.vstack([np.linalg.inv(to_twin) / peak, luminance / peak]).astype(float32)
        # The last tables are indexed by the fourth root of light, which spreads the shadows.
        roots = np.maximum(_LEVELS, 1 / _TOP) ** 4
        self._in = _tables(curve, twin_curve, roots ** (system_gamma - 1)), forward
        self._out = _tables(twin_curve, curve, roots ** (1 / system_gamma - 1)), back

    def twin(self, pixels: np.ndarray) -> np.ndarray:
        """Return the picture as a standard camera would have coded it, in 16 bits."""
        from uw_restore_ros.media.light_kernels import to_twin  # loads Numba

        samples = _samples(pixels)
        twin = np.empty_like(samples)
        to_twin(samples, *self._in, twin)
        return _shaped(twin, pixels)

    def merged(self, pixels: np.ndarray, restored_twin: np.ndarray) -> np.ndarray:
        """Return `pixels`, in their own coding and type, changed as their twin was."""
        from uw_restore_ros.media.light_kernels import from_twin

        samples = _samples(pixels)
        merged = np.empty_like(samples)
        from_twin(samples, *self._in, _samples(restored_twin), *self._out, merged)
        merged = _shaped(merged, pixels)
        return merged if pixels.dtype == np.uint16 else cv2.convertScaleAbs(merged, alpha=1 / 257)


@cache
def high_range(transfer: int, primaries: int) -> Light | None:
    """Return the light of HLG or PQ (ITU-R BT.2100), and None for any other transfer."""
    to_twin = np.linalg.inv(_to_xyz(1)) @ _to_xyz(primaries if primaries in _PRIMARIES else 9)
    if transfer == PQ:
        return Light(_pq, _bt1886, to_twin, peak=10_000 / _REFERENCE_WHITE)
    if transfer == HLG:
        return Light(_hlg, _bt1886, to_twin, peak=1000 / _REFERENCE_WHITE, system_gamma=1.2)
    return None


@cache
def linear(to_srgb: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)) -> Light:
    """Return the light of a linear still, whose twin is in sRGB. The matrix is by rows, for BGR."""
    return Light(lambda coded: coded, _srgb, np.reshape(to_srgb, (3, 3)))


def _pq(coded: np.ndarray) -> np.ndarray:
    power = coded ** (32 / 2523)
    return (np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)) ** (8192 / 1305)


def _hlg(coded: np.ndarray) -> np.ndarray:
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    return np.where(coded <= 0.5, coded**2 / 3, (np.exp((coded - c) / a) + b) / 12)


def _bt1886(coded: np.ndarray) -> np.ndarray:
    return coded**2.4


def _srgb(coded: np.ndarray) -> np.ndarray:
    return np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: int) -> np.ndarray:
    x, y = np.transpose([*_PRIMARIES[primaries], (0.3127, 0.3290)])
    xyz = np.array([x, y, 1 - x - y]) / y
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])


def _tables(source: Curve, target: Curve, gains: np.ndarray) -> np.ndarray:
    """Return rows for: a level's light, the level for a light, and the gain for a luminance."""
    levels = np.interp(_LEVELS**4, target(_LEVELS), _LEVELS * _TOP).round()
    return np.array([source(_LEVELS), levels, gains], float32)


def _samples(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    deep = pixels if pixels.dtype == np.uint16 else pixels * np.uint16(257)
    return np.ascontiguousarray(deep).reshape(-1, 3)


def _shaped(samples: np.ndarray, like: np.ndarray) -> np.ndarray:
    return (samples if like.ndim == 3 else samples[:, 1].copy()).reshape(like.shape)
