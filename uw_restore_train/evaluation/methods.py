"""What an evaluation compares: models, CLAHE, and the picture as it came."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.engine.model import shipped_models
from uw_restore_ros.media.clahe import clahe
from uw_restore_train.metrics.scores import Scores

CLAHE = "clahe"
Method = Restorer | Callable[[np.ndarray], np.ndarray]
Columns = dict[str, Scores]
Row = dict[str, np.ndarray]  # of a contact sheet


def shown(method: Method, bgr: np.ndarray, stamp: float | None = None) -> np.ndarray:
    return method.restore(bgr, stamp).image if isinstance(method, Restorer) else method(bgr)


def model_file(name: str) -> str:
    """A run's folder stands for its model."""
    inside = Path(name).expanduser() / "model.onnx"
    return str(inside) if inside.is_file() and name not in shipped_models() else name


def methods_named(names: Sequence[str]) -> dict[str, Method]:
    """The input, then each by its name; a lone model is `restored`."""
    models = {name: Restorer(model_file(name)) for name in names if name != CLAHE}
    methods: dict[str, Method] = {"input": np.asarray, **({CLAHE: clahe} if CLAHE in names else {})}
    return methods | ({"restored": models.popitem()[1]} if len(models) == 1 else models)
