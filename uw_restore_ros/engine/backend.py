"""What a back end is: shrink, estimate and render, for one frame."""

from dataclasses import dataclass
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
) -> Tensors:
    """Move `state` by `blend` toward this frame; with `hold`, keep its water as it is."""
    (controls,) = model.inputs["control"]
    tensors = {
        "state": blank_state(model) if state is None else state,
        "control": np.array([blend, hold, clarity][:controls], np.float32),
    }
    if "mask" in model.inputs:
        tensors["mask"] = np.ones(model.inputs["mask"], np.float32) if mask is None else mask
    return tensors


def blank_state(model: Model) -> np.ndarray:
    return np.zeros(model.inputs["state"], np.float32)
