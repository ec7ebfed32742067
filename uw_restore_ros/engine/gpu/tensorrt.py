"""The estimator as a TensorRT engine: building, caching and running it."""

import hashlib
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from uw_restore_ros import paths
from uw_restore_ros.engine.backend import Tensors
from uw_restore_ros.engine.gpu.half import with_half_backbone
from uw_restore_ros.engine.model import Model
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside

if TYPE_CHECKING:
    from uw_restore_ros.engine.gpu.device import Device

DIGEST_SIZE = hashlib.sha256().digest_size


def import_tensorrt() -> ModuleType:
    """Return TensorRT or else TensorRT for RTX, which has the same interface."""
    for name in ("tensorrt", "tensorrt_rtx"):
        if find_spec(name):
            return import_module(name)
    raise RestoreError("TensorRT is not installed; docs/install.md says how")


@cache
def _logger() -> Any:
    """TensorRT keeps a pointer to the first logger that it is given."""
    trt = import_tensorrt()
    return trt.Logger(trt.Logger.ERROR)


def build_engine(model: Model) -> bytes:
    trt = import_tensorrt()
    builder = trt.Builder(_logger())
    # Strong typing takes precision from the graph: the one way that 10.3 and 11 share.
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, _logger())
    if not parser.parse(with_half_backbone(model.graph)):
        errors = "; ".join(str(parser.get_error(index)) for index in range(parser.num_errors))
        raise RestoreError(f"TensorRT cannot read {model.name}: {errors}")
    engine = builder.build_serialized_network(network, builder.create_builder_config())
    if engine is None:
        raise RestoreError(f"TensorRT could not build {model.name}; see its log above")
    return bytes(engine)


def engine_path(model: Model, gpu: str) -> Path:
    """An engine suits one model, TensorRT version and kind of GPU."""
    trt = import_tensorrt()
    key = f"{model.digest} {trt.__name__} {trt.__version__} {gpu}"
    return paths.cache() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.engine"


def cached_engine(model: Model, gpu: str, *, rebuild: bool = False) -> bytes:
    """Return the engine from the cache, or build and store it if it is missing or damaged."""
    path = engine_path(model, gpu)
    if not rebuild:
        with suppress(OSError):
            stored = path.read_bytes()
            # TensorRT may crash on a damaged engine, so each is stored behind its checksum.
            if stored[:DIGEST_SIZE] == hashlib.sha256(stored[DIGEST_SIZE:]).digest():
                return stored[DIGEST_SIZE:]
    engine = build_engine(model)
    # A full or read-only disk costs a build at each start, and should not cost the dive.
    with suppress(OSError), written_aside(path) as draft:
        draft.write_bytes(hashlib.sha256(engine).digest() + engine)
    return engine


class TensorRtEstimator:
    def __init__(self, model: Model, device: "Device", tensors: Tensors) -> None:
        self._runtime = import_tensorrt().Runtime(_logger())
        for rebuild in (False, True):  # a new driver can outdate an engine whose key still fits
            engine = cached_engine(model, device.name, rebuild=rebuild)
            self._engine = self._runtime.deserialize_cuda_engine(engine)
            if self._engine is not None:
                break
        else:
            raise RestoreError("TensorRT cannot load its own engine on this GPU; see its log above")
        self._context = self._engine.create_execution_context()
        for name in (*model.inputs, *model.outputs):
            self._context.set_tensor_address(name, device.address(tensors[name]))
        self._stream = device.stream_address

    def __call__(self) -> None:
        if not self._context.execute_async_v3(self._stream):
            raise RestoreError("TensorRT failed to run the estimator; see its log above.")
