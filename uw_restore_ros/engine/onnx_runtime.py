"""The only importer of ONNX Runtime, which on some boards aborts the process that loads it."""

import os
import platform
import signal
import subprocess
import sys
from functools import cache
from importlib import import_module
from types import ModuleType

from uw_restore_ros.errors import RestoreError

# Some releases abort at import, and others at their first session.
_TRIAL = """
import os, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
import onnxruntime.datasets
example = onnxruntime.datasets.get_example("sigmoid.onnx")
onnxruntime.InferenceSession(example, providers=["CPUExecutionProvider"])
os._exit(0)
"""


@cache
def import_onnxruntime() -> ModuleType:
    """Return ONNX Runtime, or raise where it would abort."""
    if sys.platform == "linux":
        off = os.sysconf("SC_NPROCESSORS_CONF") - os.sysconf("SC_NPROCESSORS_ONLN")
        if off or platform.machine() != "x86_64":  # it misreads the cores of ARM boards
            _try_in_another_process(off)
    onnxruntime = import_module("onnxruntime")
    # For a program that loaded it before this package could set ORT_DISABLE_TELEMETRY.
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _try_in_another_process(cores_off: int) -> None:
    trial = subprocess.run(
        [sys.executable, "-c", _TRIAL],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,  # out of Ctrl-C's reach
    )
    if trial.returncode < 0:  # an ordinary error is left for the real import to raise
        fix = (
            f"Switch on the {cores_off} of its cores that are off (on a Jetson, with nvpmodel)"
            if cores_off
            else "Install another release of onnxruntime"
        )
        raise RestoreError(
            f"ONNX Runtime crashes on this machine ({signal.strsignal(-trial.returncode)}). "
            f"{fix}, or use the tensorrt back end, which does without it."
        )
