"""A frame's way through the GPU: up once, shrink, estimate, render in place, down once."""

from collections.abc import Callable
from math import prod
from threading import Lock
from time import perf_counter

import numpy as np

from uw_restore_ros.engine.backend import Task, Tensors, feeds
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

    def split(self, whole: np.ndarray) -> Tensors:
        return {name: whole[span].reshape(shape) for name, (span, shape) in self._places.items()}


class GpuBackend:
    def __init__(self, model: Model, estimator: Estimator) -> None:
        self._size = model.size
        shapes = dict(model.inputs)
        with _ONE_AT_A_TIME:
            self._device = device = Device()
            self._thumbnail = Buffer(device, (prod(shapes.pop("thumbnail")),), np.dtype(np.float32))
            self._inputs = Packed(device, shapes)
            self._outputs = Packed(device, {"black": (1,), **model.outputs})
            self._outputs.host[:] = 0  # a model of format 1 leaves `black` as it is
            self._outputs.upload()
            self._frame = Buffer(device, (1, 3), np.dtype(np.uint8))
        self._feeds = self._inputs.split(self._inputs.host)
        self._tensors = {
            "thumbnail": self._thumbnail.device,
            **self._inputs.split(self._inputs.device),
            **self._outputs.split(self._outputs.device),
        }
        self._estimate = estimator(model, device, self._tensors)
        # The self-check compiles the 8-bit kernels; this does the same for 16 bits.
        pixel = np.zeros((1, 1, 3), np.uint16)
        self.run(Task(pixel, pixel, feeds(model)))

    def run(self, task: Task) -> tuple[Tensors, dict[str, float]]:
        start = perf_counter()
        rows = task.frame.reshape(len(task.frame), -1)
        if (rows.shape, rows.dtype) != (self._frame.host.shape, self._frame.host.dtype):
            with _ONE_AT_A_TIME:
                self._frame = Buffer(self._device, rows.shape, rows.dtype)
        np.copyto(self._frame.host, rows)
        for name, values in task.feeds.items():
            np.copyto(self._feeds[name], values)
        staged = perf_counter()
        with _ONE_AT_A_TIME:
            self._on_device(task)
        finished = perf_counter()
        if task.out is not None:
            np.copyto(task.out.reshape(rows.shape), self._frame.host)
        outputs = self._outputs.split(self._outputs.host.copy())
        return outputs, {
            "copy": staged - start + perf_counter() - finished,
            "gpu": finished - staged,
        }

    def _on_device(self, task: Task) -> None:
        device, frame, tensors = self._device, self._frame, self._tensors
        peak = np.float32(np.iinfo(task.frame.dtype).max)
        device.enter()
        frame.upload()
        self._inputs.upload()
        device.shrink(frame, self._size, peak, tensors["thumbnail"])
        self._estimate()
        if task.out is not None:
            device.render(frame, tensors, task.strength, peak)
            frame.download()
        self._outputs.download()
        device.stream.synchronize()
