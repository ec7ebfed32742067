"""The only importer of the CUDA library: buffers, a stream, and the two kernels."""

import warnings
from importlib.util import find_spec

import numpy as np
from numba import cuda
from numba.extending import register_jitable
from numpy import float32, int32

from uw_restore_ros.engine.backend import Tensors
from uw_restore_ros.engine.pixels import SAMPLES, map_position, mix, sample_position, shade
from uw_restore_ros.errors import RestoreError

BLOCK = (32, 8)

# A thumbnail cannot fill a large GPU, which is as intended.
warnings.filterwarnings("ignore", "Grid size .* will likely result in GPU under-utilization")


@cuda.jit(fastmath=True)
def shrink_kernel(frame: np.ndarray, size: int, peak: float32, thumbnail: np.ndarray) -> None:
    x, y = cuda.grid(2)
    if x >= size or y >= size:
        return
    b = g = r = float32(0)
    for line in range(y * SAMPLES, (y + 1) * SAMPLES):
        row = sample_position(line, size, frame.shape[0])
        for sample in range(x * SAMPLES, (x + 1) * SAMPLES):
            start = 3 * sample_position(sample, size, frame.shape[1] // 3)
            b += float32(frame[row, start])
            g += float32(frame[row, start + 1])
            r += float32(frame[row, start + 2])
    scale = float32(1) / (peak * float32(SAMPLES * SAMPLES))
    cell = y * size + x
    thumbnail[cell] = b * scale
    thumbnail[size * size + cell] = g * scale
    thumbnail[2 * size * size + cell] = r * scale


@register_jitable
def _enlarged(maps: np.ndarray, plane: int, down: tuple, across: tuple) -> float32:
    (top, bottom, lower), (left, right, later) = down, across
    above = mix(maps[plane, top, left], maps[plane, top, right], later)
    return mix(above, mix(maps[plane, bottom, left], maps[plane, bottom, right], later), lower)


@cuda.jit(fastmath=True)
def render_kernel(
    frame: np.ndarray,
    maps: np.ndarray,
    colour: np.ndarray,
    black: np.ndarray,
    strength: float32,
    peak: float32,
) -> None:
    """Shade `frame` in place."""
    x, y = cuda.grid(2)
    height, width = frame.shape[0], frame.shape[1] // 3
    if x >= width or y >= height:
        return
    at = map_position(y, height, maps.shape[1]), map_position(x, width, maps.shape[2])
    b, g, r = shade(
        (float32(frame[y, 3 * x]), float32(frame[y, 3 * x + 1]), float32(frame[y, 3 * x + 2])),
        (_enlarged(maps, 0, *at), _enlarged(maps, 1, *at), _enlarged(maps, 2, *at)),
        (_enlarged(maps, 3, *at), _enlarged(maps, 4, *at), _enlarged(maps, 5, *at)),
        colour,
        black[0],
        strength,
        peak,
    )
    frame[y, 3 * x], frame[y, 3 * x + 1], frame[y, 3 * x + 2] = int32(b), int32(g), int32(r)


class Buffer:
    """An array on the device and its pinned twin on the host. Copies run in stream order."""

    def __init__(self, device: "Device", shape: tuple[int, ...], dtype: np.dtype) -> None:
        self._stream = device.stream
        self.host = cuda.pinned_array(shape, dtype)
        self.device = cuda.device_array(shape, dtype, stream=device.stream)

    def upload(self) -> None:
        self.device.copy_to_device(self.host, stream=self._stream)

    def download(self) -> None:
        self.device.copy_to_host(self.host, stream=self._stream)


class Device:
    """The first visible GPU, and a stream on it."""

    def __init__(self) -> None:
        if not find_spec("numba_cuda"):  # Numba's own, older CUDA target lacks what is used here
            raise RestoreError("numba-cuda is missing; install the cuda12 or cuda13 extra")
        if not cuda.is_available():
            raise RestoreError("no NVIDIA GPU was found; check the driver with nvidia-smi")
        self.stream = cuda.stream()

    @property
    def name(self) -> str:
        """Tells one kind of GPU from another."""
        gpu = cuda.get_current_device()
        return f"{gpu.name!r} {tuple(gpu.compute_capability)}"

    @property
    def stream_address(self) -> int:
        return self.stream.__cuda_stream__()[1]

    @staticmethod
    def address(array: np.ndarray) -> int:
        """Where a device array lies, for libraries that take pointers."""
        return array.__cuda_array_interface__["data"][0]  # type: ignore[attr-defined]

    def enter(self) -> None:
        """Make the GPU's context current on the calling thread."""
        cuda.current_context()

    def shrink(self, frame: Buffer, size: int, peak: float32, thumbnail: np.ndarray) -> None:
        shrink_kernel[_grid(size, size), BLOCK, self.stream](frame.device, size, peak, thumbnail)

    def render(self, frame: Buffer, tensors: Tensors, strength: float, peak: float32) -> None:
        height, values = frame.host.shape
        launch = render_kernel[_grid(values // 3, height), BLOCK, self.stream]
        launch(
            frame.device,
            tensors["maps"],
            tensors["colour"],
            tensors["black"],
            float32(strength),
            peak,
        )


def _grid(width: int, height: int) -> tuple[int, int]:
    return -(-width // BLOCK[0]), -(-height // BLOCK[1])
