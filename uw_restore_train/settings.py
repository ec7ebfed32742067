"""A recipe's settings: its defaults, then a YAML file, then `key=value` overrides."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import ConfigKeyError, MissingMandatoryValue, OmegaConfBaseException

from uw_restore_ros.errors import RestoreError
from uw_restore_train.recipes.adapt import AdaptRecipe
from uw_restore_train.recipes.hybrur_rt import HybrurRtRecipe
from uw_restore_train.recipes.papers import HybrurPaperRecipe, MultiscaleKRecipe
from uw_restore_train.recipes.recipe import Recipe

RECIPES: dict[str, type[Recipe]] = {
    "hybrur-rt": HybrurRtRecipe,
    "hybrur-paper": HybrurPaperRecipe,
    "multiscale-k": MultiscaleKRecipe,
    "adapt": AdaptRecipe,
}
COUNTS = (
    "epochs",
    "steps",
    "batch",
    "dives",
    "lessons",
    "samples",
    "scales",
    "width",
    "devices",
    "nodes",
)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise RestoreError(f"Cannot read the settings in {path}: {error}") from error
    if not isinstance(values, dict):
        raise RestoreError(f"{path} must hold `key: value` lines.")
    return values


def resolve(name: str, layers: Sequence[dict[str, Any]], overrides: Sequence[str] = ()) -> Recipe:
    if name not in RECIPES:
        raise RestoreError(f"There is no recipe {name!r}. Use one of: {', '.join(RECIPES)}.")
    if loose := [override for override in overrides if "=" not in override]:
        raise RestoreError(f"A setting is given as key=value, not {loose[0]!r}.")
    try:
        typed = OmegaConf.from_dotlist(list(overrides))
        merged = OmegaConf.merge(RECIPES[name], *layers, typed, {"recipe": name})
        recipe = cast(Recipe, OmegaConf.to_object(merged))
    except ConfigKeyError as error:
        raise RestoreError(f"{name} has no setting {error.full_key!r}.") from error
    except MissingMandatoryValue as error:
        raise RestoreError(f"{name} needs {error.full_key}. Give it with --data.") from error
    except (OmegaConfBaseException, yaml.YAMLError) as error:
        key, problem = getattr(error, "full_key", None), str(error).splitlines()[0]
        raise RestoreError(f"The setting {key or overrides} is not valid: {problem}.") from error
    for key, value in flattened(asdict(recipe)):
        if key.rpartition(".")[2] in COUNTS and value < 1:
            raise RestoreError(f"{key} must be 1 or more, not {value}.")
    return recipe


def flattened(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
