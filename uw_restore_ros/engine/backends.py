"""Choosing a back end, and checking it before it is trusted with a frame."""

import ctypes
import sys
from collections.abc import Callable

import numpy as np

from uw_restore_ros.engine.backend import Backend, Task, feeds
from uw_restore_ros.engine.model import Model
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.imports import failed_import

CHECK_LEVELS = 4  # room for a GPU's TF32 arithmetic
CHECK_RUNS = 3  # a CUDA graph is first run, then captured, then replayed


def _require_driver() -> None:
    """Asked first, as the GPU libraries take hundreds of megabytes just to import."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError as error:
        raise RestoreError("there is no NVIDIA driver") from error


# Each imports its own libraries: the others may be missing or broken.
def _tensorrt(model: Model, threads: int) -> Backend:
    _require_driver()
    from uw_restore_ros.engine.gpu.pipeline import GpuBackend
    from uw_restore_ros.engine.gpu.tensorrt import TensorRtEstimator

    return GpuBackend(model, TensorRtEstimator)


def _cuda(model: Model, threads: int) -> Backend:
    _require_driver()
    from uw_restore_ros.engine.gpu.onnx_cuda import OnnxCudaEstimator
    from uw_restore_ros.engine.gpu.pipeline import GpuBackend

    return GpuBackend(model, OnnxCudaEstimator)


def _cpu(model: Model, threads: int) -> Backend:
    from uw_restore_ros.engine.cpu import CpuBackend

    return CpuBackend(model, threads)


_OPENERS: dict[str, Callable[[Model, int], Backend]] = {
    "tensorrt": _tensorrt,
    "cuda": _cuda,
    "cpu": _cpu,
}
BACKENDS = tuple(_OPENERS)  # best first
GPU_BACKENDS = BACKENDS[:-1]


def open_backend(name: str, model: Model, threads: int) -> tuple[Backend, str, str]:
    """Return a back end that passed its self-check, its name, and why it was chosen."""
    if name != "auto" and name not in BACKENDS:
        raise RestoreError(f"There is no back end {name!r}. Use auto, {', '.join(BACKENDS)}.")
    failures: list[str] = []
    for candidate in BACKENDS if name == "auto" else (name,):
        try:
            backend = _OPENERS[candidate](model, threads)
            self_check(backend, model)
        except Exception as error:  # drivers and runtimes raise whatever they like
            why = str(failed_import(error) or error).strip().rstrip(".")
            failures.append(f"{candidate} cannot run: {why}.")
            cause = error
        else:
            chosen = "is the best that passed" if name == "auto" else "was asked for and passed"
            return (
                backend,
                candidate,
                " ".join([f"{candidate} {chosen} its self-check.", *failures]),
            )
    raise RestoreError(" ".join(failures)) from cause


def self_check(backend: Backend, model: Model) -> None:
    """Restore the picture stored with the model, and compare with what PyTorch made of it."""
    picture, expected = model.check
    for _ in range(CHECK_RUNS):
        out = np.zeros_like(picture)
        backend.run(Task(picture, out, feeds(model)))
        error = np.abs(out.astype(int) - expected).max()
        if error > CHECK_LEVELS:
            raise RestoreError(f"its self-check is {error} levels from the model's stored result")
