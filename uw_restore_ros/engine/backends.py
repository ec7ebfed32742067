"""Choosing a back end, and checking it before it is trusted with a frame."""

import ctypes
import math
import sys
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import cv2
import numpy as np

from uw_restore_ros.engine.backend import Backend, Task, feeds
from uw_restore_ros.engine.model import Model
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.imports import failed_import

CHECK_LEVELS = 4  # room for a GPU's TF32 arithmetic
CHECK_RUNS = 3  # a CUDA graph is first run, then captured, then replayed
TIMED_RUNS = 5

Opened = TypeVar("Opened")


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
    if name == "auto":
        return _best(model, threads)
    if name not in BACKENDS:
        raise RestoreError(f"There is no back end {name!r}. Use auto, {', '.join(BACKENDS)}.")
    try:
        backend = _OPENERS[name](model, threads)
        self_check(backend, model)
    except Exception as error:  # drivers and runtimes raise whatever they like
        why = str(failed_import(error) or error).strip().rstrip(".")
        raise RestoreError(f"{name} cannot run: {why}.") from error
    return backend, name, f"{name} was asked for and passed its self-check."


def best_of(
    open_one: Callable[[str], Opened], seconds: Callable[[Opened], float]
) -> tuple[Opened, str, str]:
    """What `auto` takes: the first GPU back end that is no slower than the CPU, or else the CPU.

    The CPU is opened first, so that it can serve meanwhile. Return the name and the reason too.
    """
    opened: dict[str, Opened] = {}
    failures: list[str] = []
    for name in ("cpu", *GPU_BACKENDS):
        try:
            candidate = open_one(name)
            if opened and (own := seconds(candidate)) > (cpu := seconds(opened["cpu"])):
                raise RestoreError(
                    f"{name} takes {own * 1e3:.1f} ms for a 1080p frame, and cpu {cpu * 1e3:.1f}."
                )
        except RestoreError as error:
            failures.append(str(error))
            cause = error.__cause__
            continue
        opened[name] = candidate
        if name != "cpu":
            break
    if not opened:
        raise RestoreError(" ".join(failures)) from cause
    name, best = opened.popitem()
    return best, name, " ".join([f"{name} is the best that passed its self-check.", *failures])


def _best(model: Model, threads: int) -> tuple[Backend, str, str]:
    return best_of(
        lambda name: open_backend(name, model, threads)[0], partial(frame_seconds, model=model)
    )


def frame_seconds(backend: Backend, model: Model) -> float:
    """The shortest of a few runs on a 1080p frame."""
    frame = cv2.resize(model.check[0], (1920, 1080))
    task = Task(frame, np.empty_like(frame), feeds(model))
    try:
        return min(sum(backend.run(task)[1].values()) for _ in range(TIMED_RUNS))
    except Exception:  # such as a GPU with no room for a frame
        return math.inf


def self_check(backend: Backend, model: Model) -> None:
    """Restore the picture stored with the model, and compare with what PyTorch made of it."""
    picture, expected = model.check
    for _ in range(CHECK_RUNS):
        out = np.zeros_like(picture)
        backend.run(Task(picture, out, feeds(model)))
        error = np.abs(out.astype(int) - expected).max()
        if error > CHECK_LEVELS:
            raise RestoreError(f"its self-check is {error} levels from the model's stored result")
