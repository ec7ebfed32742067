"""`uw-restore model`, with the real backbone."""

import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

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


def test_a_mirror_with_a_timeout_of_decades_is_asked(tmp_path):
    asked = []

    class Mirror(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        variables = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_ETAG_TIMEOUT": "1500000000",
        }
        command = [Path(sys.executable).with_name("uw-restore"), "model", "hybrur-hq"]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        server.shutdown()
    assert any("dinov2-small" in path for path in asked), done.stderr
    assert "cannot be fetched" in done.stderr
