"""Restoration as the runtime performs it: `curve(matrix @ (gain * image + offset))`."""

from math import comb
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from uw_restore_ros.engine.pixels import BLACK_EDGE, CURVE_TERMS, TINY
from uw_restore_ros.engine.water import backscatter_light, direct_transmission

DEGREE = CURVE_TERMS - 1
# Row i holds the coefficients of the i-th Bernstein polynomial, from x^0 up.
BERNSTEIN = torch.tensor(
    [
        [comb(DEGREE, k) * comb(k, i) * (-1.0) ** (k - i) for k in range(CURVE_TERMS)]
        for i in range(CURVE_TERMS)
    ]
)


class Grade(NamedTuple):
    """Everything needed to restore a batch of images at any size."""

    gain: Tensor  # (batch, 3, h, w)
    offset: Tensor  # (batch, 3, h, w)
    matrix: Tensor  # (batch, 3, 3)
    curve: Tensor  # (batch, 3, CURVE_TERMS), polynomial coefficients from x^0 up


def plain_grade(gain: Tensor, offset: Tensor) -> Grade:
    """A grade that leaves colour and tone alone."""
    matrix = torch.eye(3, device=gain.device).expand(len(gain), 3, 3)
    curve = torch.eye(CURVE_TERMS, device=gain.device)[1].expand(len(gain), 3, CURVE_TERMS)
    return Grade(gain, offset, matrix, curve)


def invert_water(
    z: Tensor, veiling_light: Tensor, attenuation: Tensor, backscatter: Tensor
) -> tuple[Tensor, Tensor]:
    """HybrUR's eq. 3: return gain and light such that the scene is `(image - light) * gain`."""
    return 1 / direct_transmission(z, attenuation), backscatter_light(z, veiling_light, backscatter)


def tone_curve(points: Tensor) -> Tensor:
    """The polynomial of (..., CURVE_TERMS) Bezier heights. If they rise, so does the curve."""
    with torch.autocast(points.device.type, enabled=False):  # the terms nearly cancel
        return points.float() @ BERNSTEIN.to(points.device)


def before_curve(image: Tensor, grade: Grade) -> Tensor:
    """The restored image before clipping and the curve."""
    gain, offset = (
        plane
        if plane.shape[2:] == (image.shape[2], 1)  # one value a row, as for patches
        else functional.interpolate(plane, image.shape[2:], mode="bilinear")
        for plane in grade[:2]
    )
    return (grade.matrix @ (gain * image + offset).flatten(2)).view_as(image)


def toned(light: Tensor, curve: Tensor) -> Tensor:
    x = light.float().clamp(0, 1)
    *lower, y = curve[..., None, None].unbind(2)
    for coefficient in reversed(lower):
        y = torch.addcmul(coefficient, y, x)
    return y.clamp(0, 1)


def render(image: Tensor, grade: Grade, black: float = 0) -> Tensor:
    """The reference for the runtime's kernels."""
    darkness = (black - image.amax(1, keepdim=True)) * float(BLACK_EDGE / (black + TINY))
    return toned(before_curve(image, grade), grade.curve).lerp(image, darkness.clamp(0, 1))
