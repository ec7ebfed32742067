"""A model file: one ONNX graph and its metadata. docs/architecture.md gives the format."""

import base64
import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError

from uw_restore_ros.engine.onnx_header import Shapes, read_header
from uw_restore_ros.engine.pixels import COLOUR_SIZE
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.paths import assembled_models, shipped

FORMAT = 2  # the newest; every earlier one is read too
PREFIX = "uw_restore."
MAX_BYTES = 256 << 20
WHITE_BALANCE = slice(10, 13)  # where the gains lie among the numbers of the water, in format 2
CHECK_SHAPE = (2, 45, 67, 3)  # the self-check: a picture, then what PyTorch made of it


@dataclass(frozen=True)
class Model:
    name: str
    provenance: str
    inputs: Shapes
    outputs: Shapes
    water_size: int  # the state starts with this many numbers that describe the water
    check: np.ndarray = field(repr=False)
    graph: bytes = field(repr=False)

    @property
    def size(self) -> int:
        """The side of the square thumbnail that the estimator sees."""
        return self.inputs["thumbnail"][-1]

    @property
    def has_depth(self) -> bool:
        return "range" in self.outputs

    @property
    def has_findings(self) -> bool:
        """Whether it takes `clarity` and `mask`, and reports haze, fading and obstructions."""
        return "status" in self.outputs

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.graph).hexdigest()

    def checked_water(self, water: np.ndarray) -> np.ndarray:
        """A float32 copy of an estimate of the water, if it can be this model's."""
        if not self.water_size:
            raise RestoreError(f"{self.name} makes no estimate of the water to share.")
        if np.shape(water) != (self.water_size,) or not np.isfinite(water).all():
            raise RestoreError(f"The water must be an estimate by the same model, {self.name}.")
        return np.array(water, np.float32)


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("models").glob("*.onnx"))}


def shipped_heads() -> dict[str, Path]:
    """The models that `uw-restore model` completes with a backbone."""
    return {path.stem: path for path in sorted(shipped("models").glob("*.head"))}


def metadata(
    version: int, name: str, provenance: str, size: int, water: int, check: np.ndarray
) -> dict[str, str]:
    """The entries that make an ONNX graph a model file."""
    entries = {
        "format": version,
        "name": name,
        "provenance": provenance,
        "input_size": size,
        "water_size": water,
        "check": base64.b64encode(check.tobytes()).decode(),
    }
    return {PREFIX + key: str(value) for key, value in entries.items()}


def load_model(model: str | Path) -> Model:
    """Open a shipped model by name, or any by path."""
    heads = {name: assembled_models() / f"{name}.onnx" for name in shipped_heads()}
    names = heads | shipped_models()
    path = names.get(str(model)) or Path(model).expanduser()
    try:
        if str(model) in heads and not path.is_file():
            raise RestoreError(
                f"{model} needs a backbone that is not shipped. "
                f"Run `uw-restore model {model}` once, as this user, to fetch it."
            )
        if path.suffix == ".head":
            raise RestoreError(f"{path} lacks its backbone. Run `uw-restore model {path}`.")
        if not path.is_file():
            raise RestoreError(
                f"There is no model {str(model)!r}. Give the path of an ONNX file, "
                f"or one of: {', '.join(names)}."
            )
        if path.stat().st_size > MAX_BYTES:
            raise RestoreError(f"{path} is larger than a model may be ({MAX_BYTES >> 20} MiB).")
        return _parse(path.read_bytes(), path)
    except OSError as error:
        raise RestoreError(f"Cannot read the model {path}: {error.strerror}.") from error
    except (DecodeError, LookupError, TypeError, ValueError) as error:
        raise RestoreError(
            f"{path} is damaged, or was not written by `uw-train export` ({error})."
        ) from error


def _parse(graph: bytes, path: Path) -> Model:
    entries, inputs, outputs = read_header(graph)
    version = int(entries[PREFIX + "format"])
    if not 1 <= version <= FORMAT:
        raise RestoreError(
            f"{path} has model format {version} and this release reads up to {FORMAT}. "
            "Upgrade uw_restore_ros."
        )
    size, maps = int(entries[PREFIX + "input_size"]), outputs["maps"]
    wanted = {"thumbnail": (1, 3, size, size), "state": outputs["next_state"], "control": (2,)}
    if version > 1:
        wanted |= {"control": (3,), "mask": (1, 1, *outputs["obstruction"])}
        wanted |= {"known": (1, 2, *outputs["range"])} if "known" in inputs else {}
    # The kernels do not check bounds, so a file that lies about these must stop here.
    if (
        inputs != wanted
        or (version > 1 and (outputs["black"], outputs["status"]) != ((1,), (3,)))
        or outputs["colour"] != (COLOUR_SIZE,)
        or maps[:-2] != (6,)
        or min(size, *maps) < 1
    ):
        raise ValueError("its inputs or outputs have the wrong shapes")
    check = np.frombuffer(base64.b64decode(entries[PREFIX + "check"]), np.uint8)
    return Model(
        name=entries[PREFIX + "name"],
        provenance=entries[PREFIX + "provenance"],
        inputs=inputs,
        outputs=outputs,
        water_size=int(entries[PREFIX + "water_size"]),
        check=check.reshape(CHECK_SHAPE),
        graph=graph,
    )
