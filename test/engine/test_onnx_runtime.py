import os
import re
import subprocess
import sys
from pathlib import Path

import plain_model
import pytest

import uw_restore_ros

RESTORE = "import sys; from uw_restore_ros import Restorer; Restorer(sys.argv[1], 'cpu')"
COMMAND = "from uw_restore_ros.tools.cli import main; main()"
AUTO = """
import sys
from uw_restore_ros import RestoreError, Restorer
try:
    print(Restorer(sys.argv[1]).backend)
except RestoreError as error:
    print(error)
"""


def unshared(kind, *command, **options):
    if subprocess.run(["unshare", kind, "true"]).returncode:
        pytest.skip("needs root")
    return subprocess.run(["unshare", kind, *command], capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    "program",
    [
        [RESTORE, "{}"],
        [COMMAND, "doctor", "--model={}"],
        [
            "import uw_restore_train.cli, onnxruntime as o, sys; o.InferenceSession(sys.argv[1])",
            "{}",
        ],
    ],
    ids=["library", "doctor", "training"],
)
def test_no_telemetry_is_queued_and_no_device_id_stored(tmp_path, program):
    model, home = plain_model.write(tmp_path), tmp_path / "home"
    home.mkdir()
    # Few variables, so that nothing but the product switches it off.
    variables = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    variables |= {"HOME": str(home), "TMPDIR": str(home)}
    arguments = [each.format(model) for each in program]
    done = unshared("--net", sys.executable, "-c", *arguments, env=variables)
    assert done.returncode == 0 or "passed its self-check" in done.stdout, done.stderr
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_one_file_imports_it():
    importing = re.compile(r"^\s*(import|from) onnxruntime", re.MULTILINE)
    sources = Path(uw_restore_ros.__file__).parents[1].glob("uw_restore_*/**/*.py")
    assert [path.name for path in sources if importing.search(path.read_text())] == [
        "onnx_runtime.py"
    ]


def with_a_core_off(folder):
    """Return what `auto` comes to in a process that sees only the first core switched on."""
    if os.cpu_count() < 2:
        pytest.skip("needs two cores")
    (folder / "online").write_text("0\n")
    mount = 'mount --bind online /sys/devices/system/cpu/online && exec "$@"'
    program = [sys.executable, "-c", AUTO, plain_model.write(folder)]
    variables = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = unshared("--mount", "sh", "-c", mount, "sh", *program, cwd=folder, env=variables)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize(
    "release",
    ["os.abort()", "os.kill(os.getpid(), 4)", "def InferenceSession(*_, **__): os.abort()"],
    ids=["aborts at import", "illegal instruction", "aborts at its first session"],
)
def test_a_release_that_crashes_with_cores_off_is_an_error_that_names_the_fix(tmp_path, release):
    # The crash is in ARM builds only, so a package of that name plays it.
    package = tmp_path / "onnxruntime"
    package.mkdir()
    (package / "__init__.py").write_text(f"import os\n{release}\n")
    (package / "datasets.py").write_text("get_example = str\n")
    assert re.search("cpu cannot run: ONNX Runtime crashes.*nvpmodel", with_a_core_off(tmp_path))


def test_a_sound_release_runs_with_cores_off(tmp_path):
    assert with_a_core_off(tmp_path) == "cpu"
