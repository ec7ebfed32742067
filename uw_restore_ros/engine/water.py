"""The image formation model of HybrUR (eq. 2), for NumPy arrays and torch tensors alike.

`attenuation` and `backscatter` are the paper's factors e^-beta: the share left after one unit of
range `z`, per channel. Arguments broadcast against each other.
"""

from typing import Any, TypeVar

Values = TypeVar("Values", bound=Any)

GAMMA = 2.2


def direct_transmission(z: Values, attenuation: Values) -> Values:
    """The share of a surface's light that reaches the camera."""
    return attenuation**z


def backscatter_light(z: Values, veiling_light: Values, backscatter: Values) -> Values:
    """The light that the water between camera and surface scatters into the camera."""
    return veiling_light * (1 - backscatter**z)


def underwater(
    scene: Values, z: Values, veiling_light: Values, attenuation: Values, backscatter: Values
) -> Values:
    """What a camera sees of `scene` through the water."""
    direct = scene * direct_transmission(z, attenuation)
    return direct + backscatter_light(z, veiling_light, backscatter)


def to_linear(coded: Values) -> Values:
    """Light, in which the model holds, from a camera's gamma-coded values of 0 to 1."""
    return coded**GAMMA


def to_coded(light: Values) -> Values:
    return light ** (1 / GAMMA)
