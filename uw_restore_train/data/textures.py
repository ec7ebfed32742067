"""Surfaces cut from photographs. Their broad shading is divided out, so they carry no depth."""

from collections.abc import Sequence

import cv2
import numpy as np

from uw_restore_train.data.sampling import pick

SIDE = 96


def texture(rng: np.random.Generator, photographs: Sequence[np.ndarray]) -> np.ndarray:
    """A (SIDE, SIDE, 3) float32 pattern whose mean is 1: the most even of a few crops."""
    patterns = []
    for _ in range(3):
        photograph = pick(rng, photographs)
        side = max(1, int(min(photograph.shape[:2]) * rng.uniform(0.25, 0.55)))
        top, left = rng.integers(np.array(photograph.shape[:2]) - side + 1)
        patch = cv2.resize(photograph[top : top + side, left : left + side], (SIDE, SIDE))
        shifted = patch.astype(np.float32) + 12
        patterns.append(shifted / cv2.blur(shifted, (31, 31)))
    pattern = min(patterns, key=_unevenness)
    grey = pattern.mean(2, keepdims=True)
    return grey + np.float32(rng.uniform(0.2, 0.9)) * (pattern - grey)


def _unevenness(pattern: np.ndarray) -> float:
    detail = np.abs(cv2.Laplacian(pattern[..., 1], -1))
    energy = cv2.resize(detail, (4, 4), interpolation=cv2.INTER_AREA)
    return float(energy.std() / (energy.mean() + 1e-3))


def laid(pattern: np.ndarray, u: np.ndarray, v: np.ndarray, texels: np.ndarray) -> np.ndarray:
    """The repeated pattern at `u`, `v`. Where a pixel covers many `texels`, it is blurred."""
    u, v = (np.abs(axis % (2 * SIDE - 2) - (SIDE - 1)) for axis in (u, v))
    sharp, soft = (
        cv2.remap(layer, u, v, cv2.INTER_LINEAR) for layer in (pattern, cv2.blur(pattern, (5, 5)))
    )
    far = np.clip(0.5 * (texels - 1), 0, 1)
    return cv2.blendLinear(sharp, soft, 1 - far, far)


def pigment(rng: np.random.Generator, saturation: float) -> np.ndarray:
    """A BGR colour of middling brightness, more often warm than cold."""
    tint = np.exp(saturation * (rng.normal(0, 1, 3) + np.array([-0.7, 0, 0.4])))
    return (rng.uniform(0.3, 0.75) * tint / tint.max()).astype(np.float32)
