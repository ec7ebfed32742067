"""When a stream's last estimate will do for another frame, which then costs only its render."""

from typing import NamedTuple

import numpy as np

from uw_restore_ros.engine.backend import Tensors
from uw_restore_ros.engine.cpu_kernels import renderer, shrink

LONGEST = 0.11  # seconds that an estimate may serve
SLOWEST = 0.07  # seconds between frames; a slower camera leaves time to estimate each
CELLS = 48
LEVEL = 1 / 255
MEAN_CHANGE, CELL_CHANGE = 4 * LEVEL, 48 * LEVEL  # of the view, beyond which it is another
SPECKS = 10  # cells that may change by more, as for marine snow or a clock on the screen
NOISE, OF_CONTRAST = 0.7 * LEVEL, 0.15  # in murk, a small change is a large move
DRIFT, SHARE = 1.8 * LEVEL, 0.99  # this share of the picture is to stay so near a fresh estimate's
_PEAK = 65535


class View(NamedTuple):
    """All that an estimate depends on, but for the stream's past."""

    cells: np.ndarray
    stamp: float
    controls: tuple[float, bytes]

    @classmethod
    def of(
        cls, frame: np.ndarray, stamp: float, clarity: float, water: np.ndarray | None
    ) -> "View":
        return cls(
            shrink(frame, CELLS), stamp, (clarity, b"" if water is None else water.tobytes())
        )


class Recent:
    def __init__(self) -> None:
        self._view: View | None = None
        self._outputs: Tensors = {}
        self._life = self._allowance = self._latest = 0.0

    def outputs_for(self, view: View) -> Tensors | None:
        last, quick, self._latest = self._view, view.stamp - self._latest < SLOWEST, view.stamp
        if (
            last
            and quick
            and last.controls == view.controls
            and 0 < view.stamp - last.stamp < self._life
        ):
            change = np.abs(view.cells - last.cells).max(0)
            if change.mean() < self._allowance and (change > CELL_CHANGE).sum() <= SPECKS:
                return self._outputs
        return None

    def keep(self, view: View | None, outputs: Tensors) -> None:
        """Take a fresh estimate. It serves for as long as the last would have taken to drift."""
        last, self._life = self._view, 0.0
        if view and last and 0 < (interval := view.stamp - last.stamp) < 2 * LONGEST:
            drift = _drift(view.cells, self._outputs, outputs)
            self._life = min(LONGEST, interval * DRIFT / (drift + 1e-9))
            contrast = float(view.cells.std((1, 2)).max())
            self._allowance = min(MEAN_CHANGE, NOISE + OF_CONTRAST * contrast)
        self._view, self._outputs = view, outputs


def _drift(cells: np.ndarray, before: Tensors, after: Tensors) -> float:
    """How differently two estimates restore the same view."""
    picture = (cells.transpose(1, 2, 0) * _PEAK).astype(np.uint16, order="C")
    old, new = np.empty_like(picture), np.empty_like(picture)
    renderer(picture, before, 1, old)()
    renderer(picture, after, 1, new)()
    differences = np.abs(np.subtract(new, old, dtype=np.int32)).ravel()
    rank = int(SHARE * len(differences))
    return float(np.partition(differences, rank)[rank]) / _PEAK
