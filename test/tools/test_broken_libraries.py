"""Whichever library fails to import, and however, the user is told which and why."""

import os
import re
import subprocess
import sys

import cv2
import pytest
from benching import run
from pictures import dive

# A library, the source that shadows it, what the user must be told, and what pip must replace.
FAULTS = {
    "an old coverage": ("coverage", "", "numba .*fails on coverage .*no attribute", "coverage"),
    "a missing dependency": ("llvmlite", "import gone", "numba .*No module named 'gone'", "numba"),
    "another NumPy's binary": ("cv2", "raise AttributeError('_ARRAY_API')", "cv2 .*_API", "opencv"),
    "a missing binary": ("av", "raise OSError('libavcodec.so')", "av .*libavcodec.so", "av"),
    "a file cut short": ("onnxruntime", "def half(", "onnxruntime.*never closed", "onnxruntime"),
}


@pytest.fixture(params=FAULTS)
def fault(request, tmp_path):
    library, source, cause, package = FAULTS[request.param]
    (tmp_path / f"{library}.py").write_text(source)
    return library, cause, package


def test_the_library(fault, tmp_path):
    library, cause, _ = fault
    program = "from uw_restore_ros import Restorer; Restorer(backend='cpu')"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    if library == "av":  # which it has no need of
        assert done.returncode == 0
    else:
        assert re.search(cause, done.stderr.splitlines()[-1])


def test_apply(fault, tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), dive(48, 64))
    text = run(tmp_path, "apply", "in.png", "out.png", "--backend=cpu", status=1)
    assert re.search(f"error: .*{fault[1]}", text)
    assert not [name for name in os.listdir(tmp_path) if "out" in name or "unfinished" in name]


def test_doctor(fault, tmp_path):
    _, cause, package = fault
    text = run(tmp_path, "doctor", status=1, ROS_DISTRO="humble")
    fix = f"pip install --force-reinstall '?{package}.* --constraint .*humble.txt"
    assert re.search(f"error .*{cause}.*\n +Fix: .*{fix}", text), text
