"""Checks of the libraries and the back ends."""

import os
import re
import shlex
from collections.abc import Iterator
from importlib import import_module, metadata
from importlib.util import find_spec

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.imports import failed_import
from uw_restore_ros.paths import shipped
from uw_restore_ros.tools.doctor.findings import Finding, Level

# What is imported, and its title.
LIBRARIES = {
    "numpy": "NumPy",
    "cv2": "OpenCV",
    "numba": "Numba",
    "av": "PyAV",
    "aiohttp.web": "aiohttp",
    "PIL.Image": "Pillow",
    "google.protobuf.message": "Protobuf",
    "mcap.reader": "MCAP",
    "psutil": "psutil",
    "rosbags.rosbag2": "rosbags",
    "threadpoolctl": "threadpoolctl",
    "yaml": "PyYAML",
    "zstandard": "Zstandard",
}
# Ubuntu has older ones, which import and then fail in use.
OLDEST = {"numpy": (1, 24), "cv2": (4, 8), "numba": (0, 60)}
PIP_NAMES = {
    "cv2": "opencv-python-headless",
    "google": "protobuf",
    "PIL": "pillow",
    "yaml": "pyyaml",
}
BUILT_FOR_NUMPY_1 = ("humble", "iron", "jazzy", "kilted")
GPU_FIXES = {
    "tensorrt": "With an NVIDIA GPU, install TensorRT as docs/install.md describes.",
    "cuda": "With an NVIDIA GPU, install a cuda extra and onnxruntime-gpu: see docs/install.md.",
}


def check_libraries() -> Iterator[Finding]:
    for name, title in LIBRARIES.items():
        try:
            module = import_module(name)
        except Exception as error:  # a binary built for another NumPy fails in many ways
            yield Finding("error", title, str(failed_import(error) or error), _fix(name, error))
            continue
        if name in OLDEST:
            yield _check_version(name, module.__version__)
    installed = metadata.packages_distributions()
    for name, title in (("cv2", "OpenCV"), ("onnxruntime", "ONNX Runtime")):
        if len(builds := sorted(set(installed.get(name, ())))) > 1:
            fix = f"pip uninstall {' '.join(builds)}, then pip install one of them."
            yield Finding("warning", title, f"{' and '.join(builds)} overwrite each other.", fix)


def _check_version(name: str, version: str) -> Finding:
    title, numbers = LIBRARIES[name], tuple(map(int, re.findall(r"\d+", version)))
    if numbers < OLDEST[name]:
        least = ".".join(map(str, OLDEST[name]))
        return Finding("error", title, f"{version} is older than {least}.", _fix(name))
    if name == "numpy" and numbers >= (2,) and _bridge_needs_numpy_1():
        text = f"{version} breaks this ROS distribution's cv_bridge and its OpenCV."
        fix = "pip install 'numpy<2' 'opencv-python-headless<4.12'"
        return Finding("warning", title, text, fix)
    return Finding("ok", title, version)


def _fix(module: str, error: BaseException | None = None) -> str:
    """Return the command that replaces `module`, or the library that it tripped over."""
    ours = {
        re.split(r"[^\w-]", line)[0]: line
        for distribution in metadata.distributions(name="uw_restore_ros")
        for line in distribution.requires or ()
        if ";" not in line
    }
    failure = failed_import(error) if error else None
    # pip replaces a library's dependencies along with it. Numba imports coverage but requires none.
    package = "coverage" if failure and failure.name == "coverage" else module.partition(".")[0]
    name = PIP_NAMES.get(package, package)
    words = ["pip", "install", "--force-reinstall", ours.get(name, name)]
    constraints = shipped("constraints") / f"{os.environ.get('ROS_DISTRO')}.txt"
    if constraints.is_file():
        words += ["--constraint", str(constraints)]
    return f"In the venv: {shlex.join(words)}"


def _bridge_needs_numpy_1() -> bool:
    return os.environ.get("ROS_DISTRO") in BUILT_FOR_NUMPY_1 and bool(find_spec("cv_bridge"))


def check_backends(model: str) -> Iterator[Finding]:
    from uw_restore_ros import Restorer
    from uw_restore_ros.engine.backends import BACKENDS
    from uw_restore_ros.engine.model import load_model
    from uw_restore_ros.tools.bench.machine import describe_machine

    try:
        yield Finding("ok", "Model", load_model(model).name)
    except RestoreError as error:
        yield Finding("error", "Model", str(error), "Name another with --model, or reinstall.")
        return
    gpu = describe_machine()["gpu"]
    if gpu:
        yield Finding("ok", "GPU", gpu)
    else:
        fix = "If there is one, install its driver. In Docker, add --runtime=nvidia."
        yield Finding("note", "GPU", "No NVIDIA GPU was found.", fix)
    for backend in reversed(BACKENDS):  # TensorRT last, as it may build an engine for minutes
        try:
            Restorer(model, backend)
        except RestoreError as error:
            level: Level = "error" if backend == "cpu" else "warning" if gpu else "note"
            fix = GPU_FIXES.get(backend) or _fix("onnxruntime", error.__cause__)
            # The product's own errors name their fix, which for the CPU is no reinstall.
            explained = backend == "cpu" and isinstance(error.__cause__, RestoreError)
            yield Finding(level, f"Back end {backend}", str(error), "" if explained else fix)
        else:
            yield Finding("ok", f"Back end {backend}", "It passed its self-check.")
