"""What a back end is: shrink, estimate and render, for one frame."""

from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np

from uw_restore_ros.engine.model import Model

Tensors = dict[str, np.ndarray]


@dataclass(frozen=True)
class Task:
    frame: np.ndarray  # (height, width, 3), contiguous
    out: np.ndarray | None  # like frame; None skips the render
    feeds: Tensors  # the graph's inputs but for the thumbnail
    strength: float = 1.0
    earlier: Tensors | None = None  # outputs to use again, in place of an estimate


class Backend(Protocol):
    def run(self, task: Task) -> tuple[Tensors, dict[str, float]]:
        """Fill `task.out`; return the graph's outputs, which the caller keeps, and stage times."""


def feeds(
    model: Model,
    state: np.ndarray | None = None,
    *,
    blend: float = 1,
    hold: bool = False,
    clarity: float = 0,
    mask: np.ndarray | None = None,
    known: np.ndarray | None = None,
) -> Tensors:
    """Move `state` by `blend` toward this frame; with `hold`, keep its water as it is."""
    (controls,) = model.inputs["control"]
    tensors = {
        "state": blank_state(model) if state is None else state,
        "control": np.array([blend, hold, clarity][:controls], np.float32),
    }
    for name, given, usual in ("mask", mask, 1), ("known", known, 0):
        if name in model.inputs:
            tensors[name] = _filled(model.inputs[name], usual) if given is None else given
    return tensors


@cache
def _filled(shape: tuple[int, ...], value: float) -> np.ndarray:
    return np.full(shape, value, np.float32)


def blank_state(model: Model) -> np.ndarray:
    return np.zeros(model.inputs["state"], np.float32)
