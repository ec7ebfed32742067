"""A frame's way through the GPU: its thumbnail is estimated while it goes up itself."""

from collections.abc import Callable
from math import prod
from threading import Lock
from time import perf_counter

import numpy as np

from uw_restore_ros.engine.backend import Task, Tensors, feeds
from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_ros.engine.gpu.device import Buffer, Device
from uw_restore_ros.engine.model import Model
from uw_restore_ros.engine.onnx_header import Shapes

ALIGNMENT = 64  # float32 values; TensorRT wants tensors on 256-byte boundaries

# Given the model, the device and each tensor's device array, returns what queues the estimator.
Estimator = Callable[[Model, Device, Tensors], Callable[[], None]]

# While ONNX Runtime captures a CUDA graph, CUDA calls from any other thread would fail.
_ONE_AT_A_TIME = Lock()


class Packed(Buffer):
    """Several tensors in one buffer, so that one copy moves them all."""

    def __init__(self, device: Device, shapes: Shapes) -> None:
        self._places, end = {}, 0
        for name, shape in shapes.items():
            self._places[name] = slice(end, end + prod(shape)), shape
            end += -(-prod(shape) // ALIGNMENT) * ALIGNMENT
        super().__init__(device, (end,), np.dtype(np.float32))

    def send(self, tensors: Tensors) -> None:
        for name, values in tensors.items():
            self.host[self._places[name][0]] = values.ravel()
        self.upload()

    def split(self, whole: np.ndarray) -> Tensors:
        return {name: whole[span].reshape(shape) for name, (span, shape) in self._places.items()}


class GpuBackend:
    def __init__(self, model: Model, estimator: Estimator) -> None:
        self._size = model.size
        with _ONE_AT_A_TIME:
            self._device = device = Device()
            self._inputs = Packed(device, model.inputs)
            self._outputs = Packed(device, {"black": (1,), **model.outputs})
            self._outputs.host[:] = 0  # a model of format 1 leaves `black` as it is
            self._outputs.upload()
        inputs, outputs = (each.split(each.device) for each in (self._inputs, self._outputs))
        self._tensors = inputs | outputs
        self._estimate = estimator(model, device, self._tensors)
        # The self-check compiles the 8-bit kernel; this does the same for 16 bits.
        pixel = np.zeros((1, 1, 3), np.uint16)
        self.run(Task(pixel, pixel, feeds(model)))

    def run(self, task: Task) -> tuple[Tensors, dict[str, float]]:
        start = perf_counter()
        thumbnail = None if task.earlier else shrink(task.frame, self._size)
        shrunk = perf_counter()
        with _ONE_AT_A_TIME:
            self._device.enter()
            if thumbnail is None:
                self._outputs.send(task.earlier or {})  # a still may have come between
            else:
                self._inputs.send({"thumbnail": thumbnail, **task.feeds})
                self._estimate()
                self._outputs.download()
            if task.out is not None:
                self._device.render(task.frame, self._tensors, task.strength, task.out)
            self._device.stream.synchronize()
            outputs = task.earlier or self._outputs.split(self._outputs.host.copy())
        return outputs, {"shrink": shrunk - start, "gpu": perf_counter() - shrunk}
