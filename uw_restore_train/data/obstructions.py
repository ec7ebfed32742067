"""The vehicle's own things, drawn over a square picture: bars, rims, text and grippers."""

import cv2
import numpy as np

from uw_restore_train.data.sampling import pick
from uw_restore_train.data.scenes import grid, smooth_noise

CANVAS = 512
INKS = (*[(255, 255, 255)] * 4, (225, 225, 225), (0, 255, 255), (0, 255, 0), (0, 0, 0))
WORDS = ("DEPTH", "HDG", "ALT", "Temp", "REC", "Dive", "Pitch", "Lat", "CAM", "m", "N", "kn", "V")


def _bars(rng: np.random.Generator, cover: np.ndarray) -> None:
    both = rng.random() < 0.15
    for view in (cover, cover.T) if both else (pick(rng, (cover, cover, cover.T)),):
        first = int(np.exp(rng.uniform(0.7, 4.8)))
        last = first if rng.random() < 0.8 else int(rng.integers(60))
        view[:first] = view[CANVAS - last :] = 255


def _rim(rng: np.random.Generator, cover: np.ndarray) -> None:
    x, y = grid(CANVAS)
    x, y = x - rng.normal(0, 0.04), y - rng.normal(0, 0.04)
    beyond = np.hypot(x, y * rng.choice([1, 0.75, 0.56])) - rng.uniform(0.8, 1.3)
    cover[:] = 255 * np.clip(beyond * np.exp(rng.uniform(2.3, 5)), 0, 1)


def _undistorted(rng: np.random.Generator, cover: np.ndarray) -> None:
    x, y = grid(CANVAS)
    stretch = rng.uniform(1.05, 1.3) - rng.uniform(0.03, 0.15) * (x * x + y * y)
    cover[np.maximum(np.abs(x), np.abs(y)) * stretch > 1] = 255


def _gripper(rng: np.random.Generator, cover: np.ndarray) -> None:
    arm = np.zeros_like(cover)
    left, width, reach = rng.uniform(30, 400), rng.uniform(40, 130), rng.uniform(50, 170)
    for jaw in range(rng.integers(1, 3)):
        x = left + 1.4 * width * jaw + width * np.array([0, 0.2, 0.7, 1]) + rng.normal(0, 12, 4)
        y = CANVAS - reach * np.array([0, 1, rng.uniform(0.7, 1.2), 0])
        cv2.fillPoly(arm, [np.stack([x, y], 1).astype(np.int32)], 255)
        if rng.random() < 0.3:
            tip = np.array([(x[1], y[1]), (x[1] + rng.normal(0, 40), y[1] - rng.uniform(10, 50))])
            cv2.polylines(arm, [tip.astype(np.int32)], False, 255, int(rng.integers(8, 30)))
    cover[:] = np.rot90(arm, 0 if rng.random() < 0.7 else int(rng.integers(4)))


def _text(rng: np.random.Generator, cover: np.ndarray) -> None:
    font, scale = int(rng.choice([0, 1, 2, 3])), rng.uniform(0.35, 0.9)
    for _ in range(rng.integers(1, 5)):
        items = (
            f"{pick(rng, WORDS)} {rng.uniform(0, 400):.1f}{pick(rng, ('', ':07', '/12'))}"
            for _ in range(rng.integers(1, 5))
        )
        row = pick(rng, (rng.uniform(14, 80), rng.uniform(440, 508), rng.uniform(14, 508)))
        place = int(300 * rng.random() ** 2), int(row)
        cv2.putText(cover, "  ".join(items), place, font, scale, 255, int(rng.integers(1, 3)))


def obstructed(rng: np.random.Generator, square: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the picture with one or two things over it, and the share of each pixel spoilt."""
    size, spoilt = len(square), np.zeros(square.shape[:2], np.float32)
    kinds = (_bars, _bars, _rim, _rim, _undistorted, _gripper, _gripper, _gripper, *[_text] * 3)
    for _ in range(1 + (rng.random() < 0.25)):
        kind, drawn = pick(rng, kinds), np.zeros((CANVAS, CANVAS), np.uint8)
        kind(rng, drawn)
        cover: np.ndarray = cv2.resize(
            drawn, (size, size), interpolation=cv2.INTER_AREA
        ) / np.float32(255)
        paint = np.full(square.shape, max(0, rng.uniform(-8, 22)), np.float32)
        if kind is _text:
            paint[:] = pick(rng, INKS)
        elif kind is _gripper and rng.random() < 0.4:
            paint[:] = rng.uniform(20, 200) * np.exp(rng.normal(0, rng.choice([0.03, 0.4]), 3))
            paint *= 1 + rng.uniform(0, 0.15) * smooth_noise(rng, 16, size)[..., None]
        elif kind is _gripper:
            paint += np.float32(rng.uniform(0, 25))
        square = cv2.blendLinear(square, paint.clip(0, 255).astype(np.uint8), 1 - cover, cover)
        if kind is _text:  # between the letters too
            cover = cv2.morphologyEx(cover, cv2.MORPH_CLOSE, np.ones((3, size // 32 | 1)))
        spoilt = np.maximum(spoilt, np.minimum(6 * cover, 1))
    return square, spoilt
