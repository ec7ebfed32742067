"""Someone else's image-to-image ONNX model, run as favourably as ONNX Runtime allows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from uw_restore_ros.cores import usable_cores
from uw_restore_ros.engine.onnx_runtime import import_onnxruntime
from uw_restore_ros.errors import RestoreError

_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}


class Peer:
    def __init__(self, path: Path, backend: str, threads: int) -> None:
        """`backend` is cpu or cuda. `threads=0` takes every core that this process may use."""
        onnxruntime = import_onnxruntime()
        options, provider = onnxruntime.SessionOptions(), _PROVIDERS[backend]
        options.intra_op_num_threads = threads or usable_cores()
        # Its threads may spin while it runs, but not on into the next contender's turn.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.log_severity_level = 4  # errors are raised too
        try:
            self._session = onnxruntime.InferenceSession(path, options, [provider])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise RestoreError(f"Cannot load {path} as an ONNX model: {error}") from error
        if provider not in self._session.get_providers():
            raise RestoreError(f"ONNX Runtime cannot run {path} on the GPU. Use --backend cpu.")
        self._input, *others = self._session.get_inputs() or [None]
        if others or not self._input or len(self._input.shape) != 4:
            raise RestoreError(f"{path} must take one image, as 1x3xHxW or 1xHxWx3.")
        if self._input.type not in _TYPES:
            raise RestoreError(f"{path} must take float32, float16 or uint8 pixels.")
        shape = self._input.shape
        self._planar = shape[3] != 3
        height, width = shape[2:] if self._planar else shape[1:3]
        fixed = isinstance(height, int) and isinstance(width, int)
        self._size = (width, height) if fixed else None
        self.name = f"{path.stem} (fixed at {width}x{height})" if fixed else path.stem
        self.backend = backend

    def step(self, bgr: np.ndarray) -> Callable[[], object]:
        """Return a call that runs the model alone: the frame is converted once, beforehand."""
        rgb = (cv2.resize(bgr, self._size) if self._size else bgr)[..., ::-1]
        dtype = _TYPES[self._input.type]
        pixels = rgb if dtype == np.uint8 else rgb / np.float32(255)
        tensor = np.ascontiguousarray(pixels.transpose(2, 0, 1) if self._planar else pixels, dtype)
        step = partial(self._session.run, None, {self._input.name: tensor[None]})
        try:
            step()
        except Exception as error:
            size = f"{bgr.shape[1]}x{bgr.shape[0]}"
            cause = str(error).partition(" Status Message")[0]  # the rest is of C++ internals
            raise RestoreError(f"{self.name} cannot run at {size}: {cause}") from error
        return step
