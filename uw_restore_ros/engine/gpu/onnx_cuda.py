"""The estimator on ONNX Runtime's CUDA provider, replayed as a CUDA graph."""

from contextlib import nullcontext
from threading import Lock, local

import numpy as np

from uw_restore_ros.engine.backend import Tensors
from uw_restore_ros.engine.gpu.device import Device
from uw_restore_ros.engine.gpu.half import with_half_backbone
from uw_restore_ros.engine.model import Model
from uw_restore_ros.engine.onnx_runtime import import_onnxruntime
from uw_restore_ros.errors import RestoreError

PROVIDER = "CUDAExecutionProvider"

# Each thread's first run captures a graph, which fails if another thread makes a session meanwhile.
_SETTING_UP = Lock()


class OnnxCudaEstimator:
    def __init__(self, model: Model, device: Device, tensors: Tensors) -> None:
        onnxruntime = import_onnxruntime()
        if PROVIDER not in onnxruntime.get_available_providers():
            raise RestoreError("ONNX Runtime has no CUDA; replace it with onnxruntime-gpu")
        onnxruntime.preload_dlls()  # finds CUDA and cuDNN where pip put them
        settings = {"user_compute_stream": str(device.stream_address), "enable_cuda_graph": "1"}
        graph = with_half_backbone(model.graph)
        with _SETTING_UP:
            self._session = onnxruntime.InferenceSession(graph, providers=[(PROVIDER, settings)])
        self._thread = local()
        self._session.disable_fallback()
        if PROVIDER not in self._session.get_providers():
            raise RestoreError("ONNX Runtime could not load CUDA and cuDNN; see its log above")
        self._options = onnxruntime.RunOptions()  # only queue it, so the frame can go up meanwhile
        self._options.add_run_config_entry("disable_synchronize_execution_providers", "1")
        self._binding = self._session.io_binding()
        for bind, shapes in (
            (self._binding.bind_input, model.inputs),
            (self._binding.bind_output, model.outputs),
        ):
            for name, shape in shapes.items():
                bind(name, "cuda", 0, np.float32, shape, device.address(tensors[name]))

    def __call__(self) -> None:
        with nullcontext() if hasattr(self._thread, "captured") else _SETTING_UP:
            self._session.run_with_iobinding(self._binding, self._options)
        self._thread.captured = True
