"""The node, with the CPU standing in for TensorRT, and faults switched by files in a folder.

While `building` exists, TensorRT does not finish loading. While `tensorrt` or `cpu` exists, that
back end fails after writing its output.
"""

import sys
import time
from pathlib import Path

from uw_restore_ros.engine import backends
from uw_restore_ros.ros.main import main

SWITCHES = Path(sys.argv.pop(1))
open_cpu = backends._OPENERS["cpu"]


class Faulty:
    def __init__(self, name, model, threads):
        while name == "tensorrt" and (SWITCHES / "building").exists():
            time.sleep(0.05)
        self.name, self.real = name, open_cpu(model, threads)

    def run(self, job):
        outputs, seconds = self.real.run(job)
        if (SWITCHES / self.name).exists():
            raise OSError(f"{self.name} fell off the bus")
        return outputs, seconds | {"pretended": float(self.name == "cpu")}  # so auto takes TensorRT


for name in ("tensorrt", "cpu"):
    backends._OPENERS[name] = lambda model, threads, name=name: Faulty(name, model, threads)
main()
