"""Which GPU back ends this machine has the libraries for. One that has them must pass."""

import shutil
from importlib.util import find_spec

import pytest

from uw_restore_ros.engine.onnx_runtime import import_onnxruntime

HAS_GPU = shutil.which("nvidia-smi") is not None


def _with(name, installed):
    ready = HAS_GPU and find_spec("numba_cuda") and installed()
    return pytest.param(name, marks=pytest.mark.skipif(not ready, reason=f"needs a GPU and {name}"))


GPUS = [
    _with(
        "cuda", lambda: "CUDAExecutionProvider" in import_onnxruntime().get_available_providers()
    ),
    _with("tensorrt", lambda: find_spec("tensorrt")),  # that for RTX runs on few GPUs
]
