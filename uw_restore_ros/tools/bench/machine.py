"""What the machine is, and how much of it a process uses."""

import platform
import re
import threading
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import psutil
import pynvml

from uw_restore_ros.cores import usable_cores

# A Jetson's GPU answers no NVML usage query. This file holds its load in thousandths.
JETSON_LOAD = Path("/sys/devices/platform/gpu.0/load")
JETSON_MODEL = Path("/proc/device-tree/model")
CPU_INFO = Path("/proc/cpuinfo")  # Linux only


@cache
def _gpu() -> Any:
    """Return NVML's handle of the first GPU, or None."""
    try:
        pynvml.nvmlInit()
        return pynvml.nvmlDeviceGetHandleByIndex(0)
    except pynvml.NVMLError:
        return None


def describe_machine() -> dict[str, Any]:
    lines = CPU_INFO.read_text().splitlines() if CPU_INFO.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return {
        "board": JETSON_MODEL.read_text().rstrip("\0") if JETSON_MODEL.exists() else None,
        "cpu": next(names, platform.processor() or platform.machine()),
        "cores": usable_cores(),
        "memory_mb": round(psutil.virtual_memory().total / 1e6),
        "gpu": pynvml.nvmlDeviceGetName(_gpu()) if _gpu() else None,
        "python": platform.python_version(),
    }


def gpu_use() -> tuple[float | None, float | None]:
    """Return the whole GPU's load in percent and its memory in use in MB, where they are known."""
    if JETSON_LOAD.exists():
        return int(JETSON_LOAD.read_text()) / 10, None
    if not _gpu():
        return None, None
    try:
        load = pynvml.nvmlDeviceGetUtilizationRates(_gpu()).gpu
        return load, pynvml.nvmlDeviceGetMemoryInfo(_gpu()).used / 1e6
    except pynvml.NVMLError:
        return None, None


def _shared_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status")  # Linux only
    found = re.search(r"RssShmem:\s*(\d+)", status.read_text() if status.exists() else "")
    return int(found[1]) * 1024 / 1e6 if found else 0.0


@dataclass
class Usage:
    """Measures a process during a `with` block."""

    pid: int
    cpu_seconds: float = 0.0
    cpu_percent: float = 0.0  # of one core
    memory_mb: float = 0.0  # the largest resident size
    shared_mb: float = 0.0  # how much of that is shared memory, which is DDS's
    gpu_percent: float | None = None
    gpu_memory_mb: float | None = None

    def __enter__(self) -> "Usage":
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._watcher.join()

    def _watch(self) -> None:
        loads = []
        try:
            process = psutil.Process(self.pid)
            began, cpu_before = time.monotonic(), sum(process.cpu_times()[:2])
            done = False
            while not done:
                done = self._done.wait(0.25)
                self.cpu_seconds = sum(process.cpu_times()[:2]) - cpu_before
                self.cpu_percent = 100 * self.cpu_seconds / (time.monotonic() - began)
                self.memory_mb = max(self.memory_mb, process.memory_info().rss / 1e6)
                self.shared_mb = max(self.shared_mb, _shared_mb(self.pid))
                load, memory = gpu_use()
                if load is not None:
                    loads.append(load)
                if memory is not None:
                    self.gpu_memory_mb = max(self.gpu_memory_mb or 0, memory)
        except (psutil.NoSuchProcess, OSError):
            return  # The replay reports the node's death, with its log.
        self.gpu_percent = fmean(loads) if loads else None
