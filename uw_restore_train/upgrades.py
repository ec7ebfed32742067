"""Settings as earlier releases wrote them, in today's terms."""

from typing import Any

from uw_restore_train.data.sources import usual_sources

Values = dict[str, Any]
# Each of these named a folder, or a list of them. They take the places of these sources.
FOLDER_KEYS = {
    "pairs": ["uieb"],
    "more_pairs": ["uieb_more"],
    "extra_pairs": ["lsui"],
    "more_extra_pairs": ["lsui_more"],
    "underwater": ["underwater/uieb"],
    "turbid": ["underwater/ruie"],
    "lamp_lit": ["underwater/oceandark"],
    "sites": [name for name, source in usual_sources().items() if source.role == "site"],
    "captioned": ["underwater/deepsea"],
    "close_ups": ["underwater/reef"],
    "outdoor": ["air/bsds"],
    "indoor": ["air/nyu"],
}
IDLE = {  # settings that these recipes took and never read
    "hybrur-paper": {"training": ["decay"]},
    "adapt": {"training": ["decay"], "data": [*FOLDER_KEYS, "indoor_depth", "validation_fold"]},
}


def without_idle(recipe: str, values: Values) -> Values:
    """For a run's own settings.yaml, which lists them all. Typed by hand, they are an error."""
    return values | {
        section: {key: value for key, value in values[section].items() if key not in idle}
        for section, idle in IDLE.get(recipe, {}).items()
        if isinstance(values.get(section), dict)
    }


def with_switch(values: Values) -> Values:
    """`network.head_start` was a number, with 0 for off."""
    network = values.get("network")
    if not isinstance(network, dict) or not isinstance(network.get("head_start"), float):
        return values
    return values | {"network": network | {"head_start": bool(network["head_start"])}}


def with_sources(data: Values) -> Values:
    """The section `data`, with a source for each folder that had a setting of its own."""
    data, sources = dict(data), {}
    for key in [key for key in FOLDER_KEYS if key in data]:
        given, names = data.pop(key), FOLDER_KEYS[key]
        folders = [each for each in (given if isinstance(given, list) else [given]) if each]
        usual = usual_sources()[names[0]]
        for index, folder in enumerate(folders):
            name = names[index] if index < len(names) else f"{key}_{index + 1}"
            place = "" if folder == name else folder
            sources[name] = {"kind": usual.kind, "role": usual.role, "folder": place}
        sources |= {name: {"weight": 0} for name in names[len(folders) :]}
    if "indoor_depth" in data:
        sources.setdefault("air/nyu", {})["depth"] = data.pop("indoor_depth")
    return data | {"sources": sources | (data.get("sources") or {})} if sources else data
