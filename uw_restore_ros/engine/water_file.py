"""An estimate of the water as a small YAML file, which only the model that made it can use."""

from pathlib import Path

import numpy as np
import yaml

from uw_restore_ros.engine.model import Model
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside

FORMAT = 1
MAX_BYTES = 1 << 16


def write_water(path: str | Path, water: np.ndarray, model: Model) -> None:
    """Write the file whole or not at all. It replaces one that exists."""
    entries = {
        "uw_restore_water": FORMAT,
        "model": model.name,
        "model_sha256": model.digest,
        "water": [float(str(number)) for number in model.checked_water(water)],
    }
    try:
        with written_aside(Path(path).expanduser()) as draft:
            draft.write_text(yaml.safe_dump(entries, sort_keys=False, default_flow_style=None))
    except OSError as error:
        raise RestoreError(f"Cannot write the water to {path}: {error.strerror}.") from error


def read_water(path: str | Path, model: Model) -> np.ndarray:
    """Return what `write_water` was given, for `Restorer.water`."""
    try:
        with Path(path).expanduser().open("rb") as file:
            entries = yaml.safe_load(file.read(MAX_BYTES))
        if (version := entries["uw_restore_water"]) > FORMAT:
            raise RestoreError(
                f"{path} has water format {version} and this release reads up to {FORMAT}. "
                "Upgrade uw_restore_ros."
            )
        if entries["model_sha256"] != model.digest:
            which = "other weights of " * (entries["model"] == model.name) + entries["model"][:80]
            raise RestoreError(
                f"{path} was estimated by {which}, and means nothing to the {model.name} in use. "
                "Use that model, or save the water again."
            )
        return model.checked_water(np.array([float(x) for x in entries["water"]], np.float32))
    except OSError as error:
        raise RestoreError(f"Cannot read the water in {path}: {error.strerror}.") from error
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise RestoreError(f"{path} is damaged, or was not written by --save-water.") from error
