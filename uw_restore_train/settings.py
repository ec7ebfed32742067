"""A recipe's settings: its defaults, then a YAML file, then `key=value` overrides."""

import inspect
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, cast

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import ConfigKeyError, MissingMandatoryValue, OmegaConfBaseException

from uw_restore_ros.errors import RestoreError
from uw_restore_train.data.sources import Source
from uw_restore_train.recipes.adapt import AdaptRecipe
from uw_restore_train.recipes.hybrur_rt import HybrurRtRecipe
from uw_restore_train.recipes.papers import HybrurPaperRecipe, MultiscaleKRecipe
from uw_restore_train.recipes.recipe import LibraryRecipe, Recipe
from uw_restore_train.upgrades import Values, with_sources, with_switch, without_idle

RECIPES: dict[str, type[Recipe]] = {
    "hybrur-rt": HybrurRtRecipe,
    "hybrur-paper": HybrurPaperRecipe,
    "multiscale-k": MultiscaleKRecipe,
    "adapt": AdaptRecipe,
}
COUNTS = re.compile(
    r"(.*\.)?(epochs|steps|batch|dives|lessons|samples|scales|width|frames|devices|nodes)"
)
SIGNED, LARGEST = ("data.validation_fold",), 2**32
FORMAT_KEY = "run_format"


def read_yaml(path: Path) -> Values:
    try:
        content = path.read_bytes()
        if not isinstance(yaml.safe_load(content) or {}, dict):
            raise RestoreError(f"{path} must hold `key: value` lines.")
        # Unlike PyYAML's, this reader refuses a key that is given twice.
        values = cast(Values, OmegaConf.to_container(OmegaConf.load(io.BytesIO(content))))
    except (OSError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise RestoreError(f"Cannot read the settings in {path}: {error}") from error
    return {key: value for key, value in values.items() if value is not None}  # a bare heading


def literal(value: Any) -> Any:
    """Text stays text, even where it looks like one of OmegaConf's references."""
    if isinstance(value, dict):
        return {key: literal(each) for key, each in value.items()}
    return value.replace("${", r"\${") if isinstance(value, str) else value


def recipe_class(name: str) -> type[Recipe]:
    if name not in RECIPES:
        raise RestoreError(f"There is no recipe {name!r}. Use one of: {', '.join(RECIPES)}.")
    return RECIPES[name]


def resolve(name: str, layers: Sequence[Values], overrides: Sequence[str] = ()) -> Recipe:
    kind = recipe_class(name)
    if loose := [override for override in overrides if "=" not in override]:
        raise RestoreError(f"A setting is given as key=value, not {loose[0]!r}.")
    try:
        typed = cast(Values, OmegaConf.to_container(OmegaConf.from_dotlist(list(overrides))))
        current = [_current(name, layer) for layer in (*layers, typed)]
        merged = OmegaConf.merge(kind, *current, {"recipe": name})
        recipe = cast(Recipe, OmegaConf.to_object(merged))
    except ConfigKeyError as error:
        key, known = str(error.full_key), [key for key, _, _ in described(kind())]
        hint = "".join(f" Did you mean {each}?" for each in get_close_matches(key, known, 1, 0.85))
        raise RestoreError(
            f"{name} has no setting {key!r}.{hint} `uw-train fit {name} --help` lists them."
        ) from error
    except MissingMandatoryValue as error:
        raise RestoreError(f"{name} needs {error.full_key}. Give it with --data.") from error
    except (OmegaConfBaseException, yaml.YAMLError) as error:
        where, problem = getattr(error, "full_key", None), str(error).splitlines()[0]
        raise RestoreError(
            f"The setting {where or ' '.join(overrides)} is not valid: {problem}."
        ) from error
    for key, value in flattened(asdict(recipe)):
        if COUNTS.fullmatch(key) and value < 1:
            raise RestoreError(f"{key} must be 1 or more, not {value}.")
        if isinstance(value, int | float) and key not in SIGNED and not 0 <= value < LARGEST:
            raise RestoreError(f"{key} must be 0 or more, and under {LARGEST}, not {value}.")
    return recipe


def _current(name: str, values: Values) -> Values:
    """One layer of settings, in the one form that the recipes declare."""
    if "recipe" in values:
        values = without_idle(name, values)
    values = {key: value for key, value in with_switch(values).items() if key != FORMAT_KEY}
    if not isinstance(data := values.get("data"), dict):
        return values
    if issubclass(RECIPES[name], LibraryRecipe):
        data = with_sources(data | {"sources": _by_name(data.get("sources") or {})})
    return values | {"data": data}


def _by_name(sources: Any) -> Values:
    """Sources may also be a list, in which their folders name them."""
    if isinstance(sources, list) and all(isinstance(s, dict) and "folder" in s for s in sources):
        sources = {s["folder"]: {k: v for k, v in s.items() if k != "folder"} for s in sources}
    if not isinstance(sources, dict) or not all(isinstance(s, dict) for s in sources.values()):
        raise RestoreError("Give each of data.sources as `FOLDER: {kind: KIND, weight: 1}`.")
    return {str(name).rstrip("/"): source for name, source in sources.items()}


def flattened(values: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def described(settings: Any, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    """Each setting's key, its value, and the comment beside it in the source."""
    classes = filter(is_dataclass, reversed(type(settings).__mro__))
    source = "".join(inspect.getsource(each) for each in classes)
    comments = dict(re.findall(r"^    (\w+): .*  # (.*)$", source, re.MULTILINE))
    for each in fields(settings):
        key, value = prefix + each.name, getattr(settings, each.name)
        if is_dataclass(value):
            yield from described(value, f"{key}.")
        elif isinstance(value, dict):
            for name, entry in value.items():
                own = {k: v for k, v in asdict(entry).items() if v != getattr(Source, k)}
                yield f"{key}.{name}", own, ""
        elif key != "recipe":
            yield key, value, comments.get(each.name, "")


def listing(name: str) -> str:
    """A recipe's settings, as they would be typed."""
    lines = [f"Settings of {name}, with their defaults:"]
    for key, value, comment in described(recipe_class(name)()):
        shown = yaml.safe_dump([value], default_flow_style=True, width=200).strip()[1:-1]
        typed = {"'???'": "", "'${recipe}'": name}.get(shown, shown)
        lines.append(f"  {f'{key}={typed}':34}  {comment}".rstrip())
    return "\n".join(lines)
