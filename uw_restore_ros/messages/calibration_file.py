"""Calibration files: ROS's YAML and ost.txt (or .ini), Kalibr's camchain, and OpenCV's YAML."""

import json
import re
import unicodedata
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path

import numpy as np
import yaml

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.calibration import Calibration

Entries = Mapping[str, object]  # one camera's; every number is still text

# Each entry under ROS's name, then those of ost.txt, Kalibr and programs that use OpenCV.
_NAMES = {
    "image_width": ("width",),
    "image_height": ("height",),
    "image_size": ("resolution",),
    "camera_matrix": ("K", "mtx"),
    "distortion_coefficients": (
        *("distortion", "distortion_coeffs", "dist_coeffs", "dist_coeff", "dist", "D"),
    ),
    "rectification_matrix": ("rectification",),
    "projection_matrix": ("projection",),
}
_MODELS = {"radtan": "plumb_bob", "none": "plumb_bob", "equi": "equidistant"}
_OST_ENTRY = re.compile(r"(width|height|camera matrix|distortion|rectification|projection)\b", re.I)


def read_calibration(path: Path, camera: str = "") -> Calibration:
    """Read a file of any of these kinds. `camera` names one, where it holds several."""
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data), errors="replace")
        text = "\n".join(unicodedata.normalize("NFKC", text).splitlines())  # no-break spaces too
        is_ost = re.search(r"^\s*\[image\]", text, re.I | re.M)
        return _calibration(_chosen(_ost_cameras(text) if is_ost else _yaml_cameras(text), camera))
    except OSError as error:
        raise RestoreError(f"Cannot read the calibration {path}: {error.strerror}.") from error
    except (ValueError, RestoreError, yaml.YAMLError) as error:
        raise RestoreError(f"Cannot read the calibration {path}: {error}.") from error


class _Loader(yaml.BaseLoader):
    """Passes over tags such as `!!opencv-matrix`, and lets no entry replace another."""

    def construct_mapping(
        self, node: yaml.MappingNode, deep: bool = False
    ) -> dict[Hashable, object]:
        keys = [key.value for key, _ in node.value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"{twice[0]} is given twice")
        return super().construct_mapping(node, deep)


def _yaml_cameras(text: str) -> dict[str, Entries]:
    # OpenCV's first line, `%YAML:1.0`, is not YAML.
    file = yaml.load(re.sub(r"^%YAML.*", "", text, flags=re.M), _Loader)
    if not isinstance(file, dict):
        raise ValueError("it holds no keys. Give ROS's, Kalibr's or OpenCV's YAML, or an ost.txt")
    chain = {
        key: each for key, each in file.items() if isinstance(each, dict) and "intrinsics" in each
    }
    return dict(chain or {str(file.get("camera_name", "")): file})


def _ost_cameras(text: str) -> dict[str, Entries]:
    """Each camera is an `[image]` section and then one under its own name."""
    cameras: dict[str, Entries] = {}
    entries: dict[str, list[str]] = {}
    values: list[str] = []
    for line in (re.split("[#;]", line)[0].strip() for line in text.splitlines()):
        if section := re.fullmatch(r"\[(.*)\]", line):
            values = []
            if section[1].lower() == "image":
                entries = {}
            elif section[1] in cameras:
                raise ValueError(f"{line} is given twice")
            elif section[1].lower() != "externals":
                cameras[section[1]] = entries
        elif name := _OST_ENTRY.match(line):
            values = entries.setdefault(name[0].lower(), [])
            values += line[name.end() :].lstrip(" \t=:").split()
        else:
            values += line.split()
    return cameras or {"": entries}


def _chosen(cameras: dict[str, Entries], name: str) -> Entries:
    if not name and len(cameras) == 1:
        return next(iter(cameras.values()))
    if name not in cameras:
        held = ", ".join(map(repr, cameras))
        raise ValueError(f"set calibration_camera to one of the cameras that it holds: {held}")
    return cameras[name]


def _calibration(file: Entries) -> Calibration:
    if _entry(file, "image_size") is None:
        size = _numbers(file, "image_width", 1) + _numbers(file, "image_height", 1)
    else:
        size = _numbers(file, "image_size", 2)
    if not all(side.is_integer() for side in size):
        raise ValueError(f"the picture's size, {size[0]:g}x{size[1]:g}, is not in whole pixels")
    k, d = _camera_matrix(file), _numbers(file, "distortion_coefficients")
    model = _distortion_model(file, d)
    if model == "plumb_bob":
        d += (0.0,) * (5 - len(d)) if len(d) in (0, 4) else ()
    r: tuple[float, ...]
    if _entry(file, "rectification_matrix") is None and _entry(file, "projection_matrix") is None:
        r = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
        p = (*k[:3], 0.0, *k[3:6], 0.0, *k[6:], 0.0)
    else:
        r, p = _numbers(file, "rectification_matrix", 9), _numbers(file, "projection_matrix", 12)
    calibration = Calibration(int(size[0]), int(size[1]), model, d, k, r, p)
    if not calibration.calibrated:
        raise ValueError("the size and focal lengths must be positive")
    calibration.is_fisheye()
    return calibration


def _camera_matrix(file: Entries) -> tuple[float, ...]:
    if "intrinsics" in file:
        if (model := str(file.get("camera_model", "pinhole")).lower()) != "pinhole":
            raise ValueError(f"camera_model is {model!r}, and ROS has only pinhole")
        fx, fy, cx, cy = _numbers(file, "intrinsics", 4)
        return fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0
    k = _numbers(file, "camera_matrix", 9)
    if k[6:] != (0, 0, 1):
        raise ValueError("camera_matrix must end in the row 0, 0, 1; it may be transposed")
    return k


def _distortion_model(file: Entries, d: tuple[float, ...]) -> str:
    # Some releases of camera_calibration wrote it as camera_model.
    named = str(file.get("distortion_model") or file.get("camera_model") or "").strip().lower()
    if named not in ("", "pinhole"):
        return _MODELS.get(named, named)
    fisheye = str(file.get("fisheye_model", "")).lower()
    if fisheye in ("1", "true"):
        return "equidistant"
    if len(d) == 4 and any(d) and not fisheye:
        raise ValueError(
            "four distortion coefficients fit both a fisheye and an ordinary lens. Give a YAML "
            "file with distortion_model: equidistant or plumb_bob"
        )
    return "rational_polynomial" if len(d) > 5 else "plumb_bob"


def _entry(file: Entries, name: str) -> object:
    """Find an entry under any of its names, as `camera_matrix` or as `cameraMatrix`."""

    def letters(key: str) -> str:
        return re.sub("[ _]", "", key).lower()

    by_letters = {letters(key): value for key, value in file.items()}
    names = map(letters, (name, *_NAMES.get(name, ())))
    return next((by_letters[each] for each in names if each in by_letters), None)


def _numbers(file: Entries, name: str, count: int | None = None) -> tuple[float, ...]:
    if (entry := _entry(file, name)) is None:
        raise ValueError(f"{name!r} is missing")
    if isinstance(entry, dict):
        if count is None and "rows" in entry and "cols" in entry:
            count = int(_numbers(entry, "rows", 1)[0] * _numbers(entry, "cols", 1)[0])
        entry = entry.get("data")
    numbers = tuple(_number(word, name) for word in _flattened(entry))
    if count is not None and len(numbers) != count:
        raise ValueError(f"{name} needs {count} numbers, not {len(numbers)}")
    return numbers


def _flattened(entry: object) -> Iterator[str]:
    if isinstance(entry, list):
        for each in entry:
            yield from _flattened(each)
    else:
        yield str(entry)


def _number(word: str, name: str) -> float:
    try:
        if np.isfinite(number := float(word)):
            return number
    except ValueError:
        pass
    raise ValueError(f"{name} holds {word[:40]!r}, which is no finite number such as -0.5")
