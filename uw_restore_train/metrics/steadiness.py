"""How the colour of the scene's own points changes over a stream, in levels."""

from collections import deque

import cv2
import numpy as np

from uw_restore_train.metrics.scores import Scores

SIZE, CELLS = (192, 128), (6, 4)
DRIFT_SECONDS = 2.0
CUT = 10  # levels of difference that neither motion nor exposure explains


def small(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA)


def flow_between(now: np.ndarray, before: np.ndarray) -> np.ndarray | None:
    """Where each pixel of a small picture was in the last. None after a cut."""
    greys = [cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in (now, before)]
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow = finder.calc(*greys, None) + np.indices(SIZE, np.float32).T  # type: ignore[call-overload]
    change, seen = _change(now, before, flow)
    return flow if seen.mean() > 0.5 and change[seen].std(0).mean() < CUT else None


def _change(now: np.ndarray, before: np.ndarray, flow: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The change of each point, and whether both pictures show it."""
    x, y = cv2.split(flow)
    seen = (np.minimum(x, y) > -0.5) & (x < SIZE[0] - 0.5) & (y < SIZE[1] - 0.5)
    was = cv2.remap(before.astype(np.float32), x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return (now - was) * seen[..., None], seen


class Steadiness:
    def __init__(self) -> None:
        self.picture = np.empty(0)
        self.step: np.ndarray | None = None
        self.recent: deque[tuple[float, np.ndarray]] = deque()  # seconds, and the mean change
        self.flickers: list[float] = []
        self.drifts: list[float] = []

    def add(self, seconds: float, picture: np.ndarray, flow: np.ndarray | None) -> None:
        """Take a small picture, and the raw stream's flow."""
        before, self.picture = self.picture, picture
        if flow is None:
            self.step = None
            self.recent.clear()
            return
        change, seen = _change(picture, before, flow)
        step = cv2.resize(change, CELLS, interpolation=cv2.INTER_AREA)
        if self.step is not None:  # a steady change is drift
            self.flickers.append(float(np.abs(step - self.step).mean()) / 2)
        self.step = step
        self.recent.append((seconds, change[seen].mean(0)))
        while abs(seconds - self.recent[0][0]) >= DRIFT_SECONDS or len(self.recent) > 500:
            self.recent.popleft()
        self.drifts.append(float(np.abs(sum(each for _, each in self.recent)).max()))

    def scores(self) -> Scores:
        if not self.flickers:
            return {}
        return {"flicker": float(np.mean(self.flickers)), "drift": max(self.drifts)}
