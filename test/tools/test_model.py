"""`uw-restore model`, with the real backbone."""

import subprocess
import sys

import pytest
from pictures import dive

from uw_restore_ros import RestoreError, Restorer
from uw_restore_ros.engine.model import shipped_heads
from uw_restore_ros.tools.model import model


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))


def test_nothing_downloads_by_itself():
    with pytest.raises(RestoreError, match="Run `uw-restore model hybrur-hq`"):
        Restorer("hybrur-hq")
    with pytest.raises(RestoreError, match="lacks its backbone"):
        Restorer(shipped_heads()["hybrur-hq"])


def test_the_command_needs_no_pytorch_and_the_name_then_works(dinov2):
    script = (
        "import sys; sys.modules['torch'] = None; from uw_restore_ros.tools.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "model", "hybrur-hq", "--backbone", dinov2]
    subprocess.run(command, check=True)
    restorer = Restorer("hybrur-hq", "cpu")
    assert restorer.model.name == "hybrur-hq"
    assert restorer.restore(dive()).image[..., 2].mean() > dive()[..., 2].mean() + 20


def test_another_backbone_is_refused_and_nothing_is_written(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(RestoreError, match="SHA-256"):
        model("hybrur-hq", tmp_path)
    assert not list(tmp_path.rglob("*.onnx"))


def test_another_file_is_replaced_only_by_force(dinov2, tmp_path):
    (path := tmp_path / "mine.onnx").write_bytes(b"mine")
    with pytest.raises(RestoreError, match="--force"):
        model("hybrur-hq", dinov2, path)
    assert path.read_bytes() == b"mine"
    model("hybrur-hq", dinov2, path, force=True)
    model("hybrur-hq", dinov2, path)  # the same again is no loss
    assert path.stat().st_size > 80e6


@pytest.mark.parametrize(
    ("name", "folder", "cause"),
    [
        ("hybrur", ".", "Use hybrur-hq"),
        ("hybrur-hq", "gone", "no folder"),
        ("hybrur-hq", ".", "No such file"),
    ],
)
def test_a_mistake_is_named(tmp_path, name, folder, cause):
    with pytest.raises(RestoreError, match=cause):
        model(name, tmp_path / folder)
