"""A run's folder: its settings, checkpoints, weights and model file."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import lightning
import torch
import yaml

from uw_restore_ros.engine.model import load_model
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside
from uw_restore_train.export import export
from uw_restore_train.networks.estimator import Estimator
from uw_restore_train.recipes.recipe import MODEL, RUN_FORMAT, WEIGHTS, Recipe
from uw_restore_train.settings import (
    FORMAT_KEY,
    flattened,
    literal,
    read_yaml,
    recipe_class,
    resolve,
)
from uw_restore_train.stages.stage import Run, load_weights, save_weights
from uw_restore_train.upgrades import Values

SETTINGS, DIGESTS = "settings.yaml", "digests.yaml"
WORK = (".ckpt", ".safetensors", ".npy", ".onnx")
# These may change when a run resumes. The data is known by its digests, wherever it lies.
FREE = ("machine.", "data.root")
ELSEWHERE = "choose another folder with --run"


def saved_settings(folder: Path, overrides: Sequence[str] = ()) -> Recipe | None:
    """None if the run's recipe has had another network since."""
    values = read_yaml(folder / SETTINGS)
    name, version = str(values.get("recipe")), values.get(FORMAT_KEY, 1)
    if version not in range(1, RUN_FORMAT + 1):
        raise RestoreError(f"{folder} has run format {version}. Upgrade uw_restore_ros.")
    return (
        None if version < recipe_class(name).oldest_format else resolve(name, [values], overrides)
    )


def fit(recipe: Recipe, folder: Path) -> Path | None:
    """Train in `folder`, or carry on there. The first process returns the model file's path."""
    recipe.machine.trainer(logger=False)  # refuses a machine that is not there, before any work
    _claim(recipe, folder)
    lightning.seed_everything(recipe.seed, verbose=False)
    if recipe.machine.threads:
        torch.set_num_threads(recipe.machine.threads)
    model = recipe.trained(Run(folder, recipe.seed, recipe.machine))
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
    if recipe := saved_settings(folder, overrides):
        model = recipe.model()
        if load_weights(model, folder / WEIGHTS):
            return _export(recipe, model, path)
    if overrides:
        problem = f"The weights in {folder} do not fit these settings."
        raise RestoreError(
            f"{problem if recipe else _outdated(folder)} Export it with no settings."
        )
    with written_aside(path) as draft:
        draft.write_bytes(load_model(folder / MODEL).graph)
    return None


def _export(recipe: Recipe, model: Estimator, path: Path) -> int:
    return export(model, path, name=recipe.name, provenance=recipe.provenance)


def _outdated(folder: Path) -> str:
    runs = f" Its {MODEL} still runs." * (folder / MODEL).exists()
    return f"The network has changed since {folder} was trained.{runs}"


def _claim(recipe: Recipe, folder: Path) -> None:
    """Record the settings and the data, unless the folder holds work that was done with others."""
    if folder.exists() and not folder.is_dir():
        raise RestoreError(f"{folder} is a file: {ELSEWHERE}.")
    begun = any(path.suffix in WORK for path in folder.glob("*"))
    ours = (folder / SETTINGS).exists() and "recipe" in read_yaml(folder / SETTINGS)
    if not ours and (begun or (folder / SETTINGS).exists()):
        raise RestoreError(f"{folder} holds files that are not a run's: {ELSEWHERE}.")
    if begun:
        _check_settings(recipe, folder)
    digests = recipe.digests()
    if not begun:
        _write(folder / SETTINGS, {FORMAT_KEY: RUN_FORMAT} | literal(asdict(recipe)))
    if not begun or not (folder / DIGESTS).exists():
        _write(folder / DIGESTS, digests)
    before = read_yaml(folder / DIGESTS)
    if changed := [name for name in before | digests if before.get(name) != digests.get(name)]:
        raise RestoreError(
            f"{folder} holds a run on other data (changed: {', '.join(changed)}). "
            f"To train on this, {ELSEWHERE}."
        )


def _check_settings(recipe: Recipe, folder: Path) -> None:
    if not (saved := saved_settings(folder)):
        raise RestoreError(f"{_outdated(folder)} To train, {ELSEWHERE}.")
    recorded = (folder / DIGESTS).exists()
    if not recorded and any((folder / name).exists() for name in (WEIGHTS, MODEL)):
        raise RestoreError(
            f"{folder} was finished with no record of its data, and is left as it is. "
            f"`uw-train export` still opens it. To train, {ELSEWHERE}."
        )
    before, now = (dict(flattened(asdict(each))) for each in (saved, recipe))
    changed = [
        f"{key} was {before[key]!r}" if key in before else f"{key} is new"
        for key in before | now
        if before.get(key) != now.get(key) and not key.startswith(FREE if recorded else FREE[0])
    ]
    if changed:
        raise RestoreError(
            f"{folder} holds a run with other settings ({', '.join(changed[:5])}). "
            f"Repeat them to resume it, or {ELSEWHERE}."
        )


def _write(path: Path, values: Values) -> None:
    try:
        with written_aside(path) as draft:
            draft.write_text(yaml.safe_dump(values, sort_keys=False), encoding="utf-8")
    except OSError as error:
        raise RestoreError(f"Cannot write {path}: {error.strerror}.") from error
