"""A small kernel, started in new processes over caches in every state."""

import os
import subprocess
import sys

import pytest

KERNELS = """
from helper import step
from numba import types
from uw_restore_ros.engine.compiling import kernel

@kernel()
def twice(x):
    return 2 * step(x)

@kernel([(types.intp,), (types.float32,)])
def run(x):
    return twice(x)
"""
HELPER = "import numba.extending\n@numba.extending.register_jitable\ndef step(x): return x + {}\n"
START = "from kernels import run; print(run(20), len(run.stats.cache_misses))"
COMPILED, CACHED = "42 2", "42 0"


@pytest.fixture
def start(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "helper.py").write_text(HELPER.format(1))
    variables = os.environ | {"HOME": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        variables.pop(name, None)

    def start(after=None):
        """`after` is a shell command, whose mounts only this start sees."""
        command = [sys.executable, "-c", START]
        if after:
            if subprocess.run(["unshare", "--mount", "true"]).returncode:
                pytest.skip("needs root")
            command = ["unshare", "--mount", "sh", "-c", f'{after} && exec "$@"', "sh", *command]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return start


def blank_the_machine_code(data):
    """As a block that was never written reads. The pickle round it stays whole."""
    at = data.find(b"\x7fELF") + 64
    return data[:at] + bytes(256) + data[at + 256 :]


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        ("*.nb?", lambda data: b""),
        ("*.nbi", lambda data: data[: len(data) // 2]),
        ("*.nbc", lambda data: data[: len(data) // 2]),
        ("*.nbc", blank_the_machine_code),
    ],
    ids=["emptied", "index cut short", "code cut short", "code blanked"],
)
def test_a_damaged_cache_is_rebuilt(start, tmp_path, files, damage):
    assert start() == COMPILED
    for file in tmp_path.rglob(files):
        file.write_bytes(damage(file.read_bytes()))
    assert start() == COMPILED
    assert start() == CACHED


def test_a_read_only_install_and_home(start):
    assert start('mount --bind -o ro "$HOME" "$HOME" && cd "$HOME" && ! touch x') == COMPILED


@pytest.mark.parametrize("room", ["size=4k", "size=12k", "nr_inodes=2"])
def test_a_disk_that_fills(start, room):
    assert start(f"mkdir __pycache__ && mount -t tmpfs -o {room} full __pycache__") == COMPILED


def test_an_upgrade_that_changes_only_a_helper_takes_effect(start, tmp_path):
    assert start() == COMPILED
    (tmp_path / "helper.py").write_text(HELPER.format(2))
    assert start() == "44 2"
