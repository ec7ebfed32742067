"""A run's folder: its settings, checkpoints, weights and model file."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import lightning
import torch
import yaml
from safetensors.torch import load_file

from uw_restore_ros.engine.model import load_model
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside
from uw_restore_train.data.library import Library
from uw_restore_train.export import export
from uw_restore_train.networks.estimator import Estimator
from uw_restore_train.recipes.recipe import Recipe
from uw_restore_train.settings import flattened, read_yaml, resolve
from uw_restore_train.stages.stage import Run, save_weights

SETTINGS, WEIGHTS, MODEL = "settings.yaml", "weights.safetensors", "model.onnx"


def saved_settings(folder: Path, overrides: Sequence[str] = ()) -> Recipe:
    values = read_yaml(folder / SETTINGS)
    return resolve(str(values.get("recipe")), [{"run_format": 1}, values], overrides)


def fit(recipe: Recipe, folder: Path) -> Path | None:
    """Train in `folder`, or carry on there. The first process returns the model file's path."""
    _claim(recipe, folder)
    lightning.seed_everything(recipe.seed, verbose=False)
    if recipe.machine.threads:
        torch.set_num_threads(recipe.machine.threads)
    library = Library(recipe.data)
    model = recipe.fit(Run(folder, recipe.seed, recipe.machine), library)
    if torch.distributed.is_initialized() and torch.distributed.get_rank():
        return None
    save_weights(model, folder / WEIGHTS)
    _export(recipe, model, folder / MODEL)
    recipe.finish(folder / MODEL)
    return folder / MODEL


def export_run(folder: Path, path: Path, overrides: Sequence[str] = ()) -> int | None:
    """Write a finished run as a model file; return its worst difference from PyTorch, in levels.

    If the run's network has changed since, copy the file that it wrote then, and return None.
    """
    if not (folder / WEIGHTS).is_file():
        raise RestoreError(f"{folder} holds no finished run. Run `uw-train fit` there to its end.")
    recipe = saved_settings(folder, overrides)
    if recipe.run_format < recipe.oldest_format:
        if overrides:
            raise RestoreError(f"{_outdated(folder)} Export it with no settings.")
        with written_aside(path) as draft:
            draft.write_bytes(load_model(folder / MODEL).graph)
        return None
    model = recipe.model()
    try:
        model.load_state_dict(load_file(folder / WEIGHTS))
    except RuntimeError as error:
        raise RestoreError(f"The weights in {folder} do not fit these settings: {error}") from error
    return _export(recipe, model, path)


def _export(recipe: Recipe, model: Estimator, path: Path) -> int:
    return export(model, path, name=recipe.name, provenance=recipe.provenance)


def _outdated(folder: Path) -> str:
    return f"The network has changed since {folder} was trained. Its {MODEL} still runs."


def _claim(recipe: Recipe, folder: Path) -> None:
    """Save the settings, unless the folder holds work that was done with others."""
    if any(folder.glob("*.ckpt")) or any(folder.glob("*.safetensors")):
        saved = saved_settings(folder)
        if saved.run_format < saved.oldest_format:
            raise RestoreError(f"{_outdated(folder)} To train, choose another folder with --run.")
        before, now = (dict(flattened(asdict(each))) for each in (saved, recipe))
        changed = [
            f"{key} was {before.get(key)!r}"
            for key, value in now.items()
            if before.get(key) != value and not key.startswith(("machine.", "run_format"))
        ]
        if changed:
            raise RestoreError(
                f"{folder} holds a run with other settings ({', '.join(changed[:5])}). "
                "Repeat them to resume it, or choose another folder with --run."
            )
    with written_aside(folder / SETTINGS) as draft:
        draft.write_text(yaml.safe_dump(asdict(recipe), sort_keys=False), encoding="utf-8")
