"""As much of the GPU path as a CPU can check. Numba picks its simulator at import."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

pytest.importorskip("numba_cuda")


def test_the_kernel_compiles_for_a_jetson_orin(monkeypatch):
    from numba import cuda, types

    from uw_restore_ros.engine.gpu.device import render_kernel

    # Numba asks the driver which GPU to compile helpers for, even when told.
    orin = SimpleNamespace(compute_capability=(8, 7))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: orin)
    real = types.float32
    for level in (types.uint8, types.uint16):
        signature = level[:, ::1], real[:, :, ::1], real[::1], real[::1], real, real
        ptx, _ = cuda.compile_ptx(render_kernel.py_func, signature, cc=(8, 7), fastmath=True)
        assert ".entry" in ptx
        assert ".f64" not in ptx  # an Orin runs double precision 32 times slower


def test_the_pipeline_matches_the_cpu_in_the_simulator():
    environment = {**os.environ, "NUMBA_ENABLE_CUDASIM": "1"}
    subprocess.run([sys.executable, __file__], env=environment, check=True)


def compare_in_the_simulator():
    """Real buffers, kernels and estimator; only the estimator runs on the CPU."""
    import onnxruntime

    from uw_restore_ros.engine.backend import Task, blank_state, feeds
    from uw_restore_ros.engine.cpu import CpuBackend
    from uw_restore_ros.engine.gpu import device
    from uw_restore_ros.engine.gpu.pipeline import GpuBackend
    from uw_restore_ros.engine.model import load_model

    device.MOST_BLOCKS_DOWN = 2  # so that the first frame is taller than a grid can be

    def estimator(model, _, tensors):
        session = onnxruntime.InferenceSession(model.graph, providers=["CPUExecutionProvider"])

        def estimate():
            shapes = model.inputs.items()
            inputs = {name: np.array(tensors[name]).reshape(shape) for name, shape in shapes}
            for name, values in zip(model.outputs, session.run(None, inputs), strict=True):
                tensors[name][...] = values

        return estimate

    model = load_model("hybrur-rt")
    backends, state = (GpuBackend(model, estimator), CpuBackend(model, 1)), blank_state(model)
    picture = model.check[0]
    for frame, blend in ((picture[:21, :35].copy(), 1), (picture[9:20] * np.uint16(257), 0.1)):
        tasks = [
            Task(frame, np.zeros_like(frame), feeds(model, state, blend=blend), 0.8)
            for _ in backends
        ]
        ours, theirs = (backend.run(task)[0] for backend, task in zip(backends, tasks, strict=True))
        assert (
            np.abs(tasks[0].out.astype(int) - tasks[1].out).max() <= np.iinfo(frame.dtype).max / 255
        )
        assert all(np.allclose(ours[name], theirs[name], atol=1e-3) for name in theirs)
        state = ours["next_state"]

    again = np.zeros_like(frame)
    backends[0].run(Task(255 - picture, None, feeds(model)))
    backends[0].run(Task(frame, again, {}, 0.8, earlier=ours))
    assert np.array_equal(again, tasks[0].out)


if __name__ == "__main__":
    compare_in_the_simulator()
