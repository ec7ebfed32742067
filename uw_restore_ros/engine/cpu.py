"""The `cpu` back end: ONNX Runtime for the estimator, Numba for the pixels."""

from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

import numpy as np

from uw_restore_ros.cores import usual_threads
from uw_restore_ros.engine.backend import Task, Tensors
from uw_restore_ros.engine.cpu_kernels import renderer, shrink
from uw_restore_ros.engine.model import Model
from uw_restore_ros.engine.onnx_runtime import import_onnxruntime

PIXELS_PER_THREAD = 150_000  # below this, waking a thread costs more than it saves
LARGE_THUMBNAIL = 256  # likewise for the estimator's threads


class CpuBackend:
    def __init__(self, model: Model, threads: int) -> None:
        self._model = model
        self._threads = threads or usual_threads()
        self._pool = ThreadPoolExecutor(self._threads, "render")
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads if model.size >= LARGE_THUMBNAIL else 1
        # Its threads may spin between steps, but not on into the render that follows.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(model.graph, options, ["CPUExecutionProvider"])

    def run(self, task: Task) -> tuple[Tensors, dict[str, float]]:
        start = shrunk = estimated = perf_counter()
        if not (outputs := task.earlier):
            thumbnail = shrink(task.frame, self._model.size)[None]
            shrunk = perf_counter()
            values = self._session.run(None, {"thumbnail": thumbnail, **task.feeds})
            outputs = dict(zip(self._model.outputs, values, strict=True))
            estimated = perf_counter()
        if task.out is not None:
            self._render(task, task.out, outputs)
        return outputs, {
            "shrink": shrunk - start,
            "estimate": estimated - shrunk,
            "render": perf_counter() - estimated,
        }

    def _render(self, task: Task, out: np.ndarray, outputs: Tensors) -> None:
        count = min(self._threads, out.shape[0] * out.shape[1] // PIXELS_PER_THREAD)
        render = renderer(task.frame, outputs, task.strength, out)
        helpers = [self._pool.submit(render) for _ in range(count - 1)]
        render()
        for helper in helpers:
            if not helper.cancel():  # one whose core was busy is not waited for
                helper.result()
