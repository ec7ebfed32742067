"""Small fixed operations that every back end runs well."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.onnx.ops import symbolic


def ramp(x: Tensor, start: float, end: float) -> Tensor:
    """0 up to `start`, 1 from `end`, and linear between."""
    slope = 1 / (end - start)
    if torch.onnx.is_in_onnx_export():  # one node in place of three
        return symbolic(
            "HardSigmoid",
            (x,),
            {"alpha": slope, "beta": -start * slope},
            dtype=x.dtype,
            shape=x.shape,
        )
    return ((x - start) * slope).clamp(0, 1)


def mix(first: Tensor, second: Tensor, weight: Tensor) -> Tensor:
    """Exactly `first` at weight 0 and exactly `second` at 1."""
    return (1 - weight) * first + weight * second


def take(x: Tensor, dim: int, indices: list[int]) -> Tensor:
    """Indexing with a list would be exported as a slower GatherND between transposes."""
    return x.index_select(dim, torch.tensor(indices, device=x.device))


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """Over each map."""
    total = weights.sum((2, 3), keepdim=True) + 1e-9
    return (values * weights).sum((2, 3), keepdim=True) / total


def widened(maps: Tensor, cells: int = 1) -> Tensor:
    """The largest value within `cells` of each cell."""
    return functional.max_pool2d(maps, 2 * cells + 1, 1, cells)


class Blur(nn.Module):
    """Blur and resample square maps as two matrix products; `sigma` is a share of the side."""

    weights: Tensor

    def __init__(self, before: int, after: int, sigma: float) -> None:
        super().__init__()
        source, target = ((torch.arange(size) + 0.5) / size for size in (before, after))
        weights = (-0.5 * ((target[:, None] - source) / sigma) ** 2).softmax(1)
        # The faint tail lets a cell with no weighted neighbour take the mean of the rest.
        self.register_buffer("weights", weights + 1e-6, persistent=False)

    def forward(self, maps: Tensor, weight: Tensor | None = None) -> Tensor:
        """With a positive `weight` for each cell, the result is a weighted mean."""
        if weight is None:
            return self.weights @ (maps @ self.weights.T)
        sums = self.forward(torch.cat([maps * weight, weight], 1))
        return sums[:, :-1] / sums[:, -1:]
