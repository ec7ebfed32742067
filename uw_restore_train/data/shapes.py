"""Silhouettes of what stands and swims in the sea, each drawn into a square, foot at the bottom."""

from collections.abc import Callable

import cv2
import numpy as np

SIDE = 256
Shape = Callable[[np.random.Generator, np.ndarray], None]


def _line(mask: np.ndarray, points: np.ndarray, width: float) -> None:
    cv2.polylines(mask, [(points * SIDE).astype(np.int32)], False, 255, max(1, round(width * SIDE)))


def _polygon(mask: np.ndarray, points: np.ndarray) -> None:
    cv2.fillPoly(mask, [(points * SIDE).astype(np.int32)], 255)


def _heading(angle: float) -> np.ndarray:
    return np.array([np.sin(angle), -np.cos(angle)])


def rock(rng: np.random.Generator, mask: np.ndarray) -> None:
    turn = np.linspace(0, 2 * np.pi, rng.choice([7, 12, 90]), endpoint=False)
    orders = np.arange(2, 24)[:, None]
    waves = np.sin(orders * turn + rng.uniform(0, 7, orders.shape)) / orders ** rng.uniform(1, 1.6)
    radius = 0.4 + 0.08 * (waves * rng.normal(0, 1, orders.shape)).sum(0)
    _polygon(mask, (0.5, 0.6) + radius[:, None] * np.stack([np.cos(turn), np.sin(turn)], 1))


def fish(rng: np.random.Generator, mask: np.ndarray) -> None:
    along, girth = np.linspace(0, 1, 20), rng.uniform(0.07, 0.24)
    half = girth * np.sin(np.pi * along ** rng.uniform(0.55, 0.9)) ** 0.8 + 0.015
    x = 0.03 + 0.8 * along
    _polygon(mask, np.stack([np.r_[x, x[::-1]], 0.5 + np.r_[half, -half[::-1]]], 1))
    up, down = rng.uniform(0.06, 0.2, 2)
    _polygon(mask, np.array([(0.76, 0.5), (0.98, 0.5 - up), (0.9, 0.5), (0.97, 0.5 + down)]))
    for side, start in zip((-1, 1, 1), rng.uniform(0.2, 0.5, 3), strict=True):
        tip = (start + rng.uniform(0.1, 0.25), 0.5 + side * (girth + rng.uniform(0, 0.17)))
        _polygon(mask, np.array([(start - 0.05, 0.5), tip, (start + 0.2, 0.5)]))


def diver(rng: np.random.Generator, mask: np.ndarray) -> None:
    lean = rng.uniform(-1.7, 1.7)
    up, hip = _heading(lean), np.array([0.5, 0.5])
    neck, back = hip + 0.24 * up, 0.07 * _heading(lean + np.pi / 2)
    _line(mask, np.array([hip, neck]), 0.13)
    _line(mask, np.array([hip + back, neck + back]), 0.08)
    _line(mask, np.array([neck + 0.09 * up] * 2), 0.09)
    for start, angle, bone, end in [(hip, lean + np.pi, 0.16, 0.07), (neck, lean - 2, 0.12, 0)] * 2:
        bends = angle + np.cumsum(rng.normal(0, 0.45, 3))
        joints = start + np.cumsum([(0, 0), *(bone * _heading(bend) for bend in bends)], 0)
        _line(mask, joints[:3], 0.33 * bone)
        if end:
            _line(mask, joints[2:], end)


def coral(rng: np.random.Generator, mask: np.ndarray) -> None:
    tips, width = [(np.array([0.5, 1]), 0.0)] * int(rng.integers(1, 5)), rng.uniform(0.04, 0.13)
    for generation in range(rng.integers(3, 6)):
        grown = []
        for start, angle in tips:
            for turned in angle + rng.normal(0, 0.5, 2):
                end = start + 0.3 * 0.75**generation * _heading(turned)
                _line(mask, np.array([start, end]), width * 0.75**generation)
                grown.append((end, turned))
        tips = grown


def kelp(rng: np.random.Generator, mask: np.ndarray) -> None:
    rise, width, current = np.linspace(0, 1, 12), rng.uniform(0.008, 0.05), rng.normal(0, 0.12)
    for _ in range(rng.integers(2, 4 + int(0.4 / width))):
        sway = 0.03 * np.sin(rng.uniform(3, 9) * rise + rng.uniform(0, 7))
        x = rng.normal(0.5, 0.1) + rng.normal(current, 0.12) * rise**2 + sway
        _line(mask, np.stack([x, 1 - rise * rng.uniform(0.4, 0.97)], 1), width)


def rope(rng: np.random.Generator, mask: np.ndarray) -> None:
    rise = np.linspace(0, 1, 16)
    x = 0.5 + rng.normal(0, 0.25) * rise + rng.normal(0, 0.3) * rise * (1 - rise)
    _line(mask, np.stack([x, 1 - rise], 1), np.exp(rng.uniform(-4.8, -2.3)))


def net(rng: np.random.Generator, mask: np.ndarray) -> None:
    corners = np.array([(0.1, 0.1), (0.9, 0.1), (0.1, 0.95), (0.9, 0.95)])
    a, b, c, d = corners + rng.normal(0, 0.05, (4, 2))
    for share in np.linspace(0, 1, rng.integers(5, 12)):
        _line(mask, np.array([a + share * (b - a), c + share * (d - c)]), 0.008)
        _line(mask, np.array([a + share * (c - a), b + share * (d - b)]), 0.008)


def truss(rng: np.random.Generator, mask: np.ndarray) -> None:
    half, width = rng.uniform(0.12, 0.45), rng.uniform(0.015, 0.06)
    levels = np.linspace(1, 0.05, rng.integers(2, 6))
    for side in (-half, half):
        _line(mask, np.array([(0.5 + side, 1), (0.5 + side, 0.05)]), width)
    for level in levels[1:]:
        _line(mask, np.array([(0.5 - half, level), (0.5 + half, level)]), width)
    if rng.random() < 0.6:
        _line(mask, np.stack([0.5 + half * (-1) ** np.arange(len(levels)), levels], 1), 0.7 * width)


def box(rng: np.random.Generator, mask: np.ndarray) -> None:
    outline = [(0.1, 0.9), (0.1, 0.3), (0.5, 0.2), (0.9, 0.3), (0.9, 0.9), (0.5, 1)]
    _polygon(mask, outline + rng.normal(0, 0.05, (6, 2)))


def drawn(rng: np.random.Generator, shape: Shape) -> np.ndarray:
    mask = np.zeros((SIDE, SIDE), np.uint8)
    shape(rng, mask)
    return mask
