"""PyTorch's operations in the ONNX forms that ONNX Runtime runs fastest. The results are the same.

They are chosen by shape, as the graph is traced.
"""

from collections.abc import Callable, Sequence
from math import prod
from typing import cast

import torch
from onnxscript import FLOAT, ir
from onnxscript import opset18 as ops
from torch.nn import functional

FEW = 4  # channels; ONNX Runtime's convolutions and enlargements would pad these to 16
SMALL = 64  # cells a side, up to which two matrix products enlarge faster than Resize


def _shape(x: FLOAT) -> list[int]:
    return [*cast(Sequence[int], x.shape)]


def _constant(values: torch.Tensor) -> FLOAT:
    return ops.Constant(value=ir.tensor(values.contiguous().numpy()))


def _power(base: FLOAT, exponent: FLOAT | float) -> FLOAT:
    """Pow is many times slower than Exp and Log."""
    if isinstance(exponent, int) or (isinstance(exponent, float) and exponent.is_integer()):
        return ops.Pow(base, float(exponent))  # the base may be negative
    return ops.Exp(ops.Mul(ops.Log(base), exponent))


def _gelu(x: FLOAT, approximate: str = "none") -> FLOAT:
    """In the order that is fused into one pass."""
    return ops.Mul(ops.Mul(x, ops.Add(ops.Erf(ops.Div(x, 2**0.5)), 1.0)), 0.5)


def _reduction(
    usual: Callable[..., FLOAT], of_planes: Callable[..., FLOAT]
) -> Callable[..., FLOAT]:
    """A reduction across a picture's channels goes cell by cell, but whole planes go in vectors."""

    def reduced(x: FLOAT, dim: Sequence[int] | None = None, keepdim: bool = False) -> FLOAT:
        shape, axes = _shape(x), [*(dim or ())]
        if len(shape) == 4 and 1 < shape[1] <= FEW and keepdim and axes == [1]:
            return of_planes(*ops.Split(x, axis=1, num_outputs=shape[1]))
        return usual(x, ops.Constant(value_ints=axes) if axes else None, keepdims=keepdim)

    return reduced


def _mean(*planes: FLOAT) -> FLOAT:
    return ops.Div(ops.Sum(*planes), float(len(planes)))


def _bilinear(
    x: FLOAT, size: Sequence[int] | None, align_corners: bool, factors: Sequence[float] | None
) -> FLOAT:
    batch, channels, *sides = _shape(x)
    if channels > FEW or max(sides) > SMALL:
        scales = factors and ops.Constant(value_floats=[1.0, 1.0, *factors])
        sizes = size and ops.Constant(value_ints=[batch, channels, *size])
        mode = "align_corners" if align_corners else "half_pixel"
        return ops.Resize(
            x, None, scales, sizes, mode="linear", coordinate_transformation_mode=mode
        )
    down, across = (
        functional.interpolate(
            torch.eye(side)[None],
            size and size[axis],
            factors and factors[axis],
            "linear",
            align_corners,
        )[0]
        for axis, side in enumerate(sides)
    )
    return ops.MatMul(_constant(down.T), ops.MatMul(x, _constant(across)))


def _convolution(
    x: FLOAT,
    weight: FLOAT,
    bias: FLOAT | None = None,
    stride: Sequence[int] = (1, 1),
    padding: Sequence[int] = (0, 0),
    dilation: Sequence[int] = (1, 1),
    groups: int = 1,
) -> FLOAT:
    (batch, inputs, *size), (outputs, _, *kernel) = _shape(x), _shape(weight)
    if outputs > FEW or bias is None or any(padding) or prod([*kernel, *stride, groups]) > 1:
        layout = {"strides": stride, "pads": [*padding, *padding], "dilations": dilation}
        return ops.Conv(x, weight, bias, group=groups, **layout)
    mixed = ops.MatMul(ops.Reshape(weight, [outputs, inputs]), ops.Reshape(x, [batch, inputs, -1]))
    return ops.Reshape(ops.Add(mixed, ops.Reshape(bias, [outputs, 1])), [batch, outputs, *size])


_aten = torch.ops.aten
TRANSLATIONS: dict[Callable[..., object], Callable[..., FLOAT]] = {
    _aten.pow.Tensor_Tensor: _power,
    _aten.pow.Tensor_Scalar: _power,
    _aten.gelu.default: _gelu,
    _aten.amax.default: _reduction(ops.ReduceMax, ops.Max),
    _aten.amin.default: _reduction(ops.ReduceMin, ops.Min),
    _aten.mean.dim: _reduction(ops.ReduceMean, _mean),
    _aten.upsample_bilinear2d.vec: _bilinear,
    _aten.conv2d.default: _convolution,
}
