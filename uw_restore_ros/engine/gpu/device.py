"""The only importer of the CUDA library: buffers, streams and the render kernel."""

import warnings
from importlib.util import find_spec

import numpy as np
from numba import cuda
from numba.extending import register_jitable
from numpy import float32, int32

from uw_restore_ros.engine.backend import Tensors
from uw_restore_ros.engine.cpu_kernels import peak_of, rows_of
from uw_restore_ros.engine.pixels import map_position, mix, shade
from uw_restore_ros.errors import RestoreError

BLOCK = (32, 8)
MOST_BLOCKS_DOWN = 65535  # a limit of CUDA

# A small frame cannot fill a large GPU.
warnings.filterwarnings("ignore", "Grid size .* will likely result in GPU under-utilization")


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
    x, first = cuda.grid(2)
    height, width = frame.shape[0], frame.shape[1] // 3
    if x >= width:
        return
    for y in range(first, height, cuda.gridsize(2)[1]):
        at = map_position(y, height, maps.shape[1]), map_position(x, width, maps.shape[2])
        blue, green, red = _enlarged(maps, 0, *at), _enlarged(maps, 1, *at), _enlarged(maps, 2, *at)
        b, g, r = shade(
            (float32(frame[y, 3 * x]), float32(frame[y, 3 * x + 1]), float32(frame[y, 3 * x + 2])),
            (blue / peak, green / peak, red / peak),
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
    """The first visible GPU, with one stream for the work and one to upload the frame."""

    def __init__(self) -> None:
        if not find_spec("numba_cuda"):  # Numba's own, older CUDA target lacks what is used here
            raise RestoreError("numba-cuda is missing; install the cuda12 or cuda13 extra")
        if not cuda.is_available():
            raise RestoreError("no NVIDIA GPU was found; check the driver with nvidia-smi")
        self.stream, self._uploads = cuda.stream(), cuda.stream()
        self._frame = cuda.device_array((1, 3), np.uint8, stream=self._uploads)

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

    def render(self, bgr: np.ndarray, tensors: Tensors, strength: float, out: np.ndarray) -> None:
        """Upload `bgr` beside what is queued, shade it after that, and queue its way to `out`.

        Neither array is pinned: the driver stages them in pieces, while the last piece travels.
        """
        rows = rows_of(bgr)
        if (rows.shape, rows.dtype) != (self._frame.shape, self._frame.dtype):
            self._frame = cuda.device_array(rows.shape, rows.dtype, stream=self._uploads)
        self._frame.copy_to_device(rows, stream=self._uploads)
        self._uploads.synchronize()
        grid = -(-bgr.shape[1] // BLOCK[0]), min(-(-bgr.shape[0] // BLOCK[1]), MOST_BLOCKS_DOWN)
        grade = tensors["maps"], tensors["colour"], tensors["black"]
        launch = render_kernel[grid, BLOCK, self.stream]
        launch(self._frame, *grade, float32(strength), peak_of(out))
        self._frame.copy_to_host(rows_of(out), stream=self.stream)
