import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The real test images, which cannot be shipped. Tests that need them skip without."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("UW_RESTORE_DATA", default)) / "test"
    if not folder.is_dir():
        pytest.skip("no real test data: set UW_RESTORE_DATA")
    return folder


@pytest.fixture
def released(tmp_path):
    """Gives the path of a file as the first release had it."""

    def checked_out(name):
        command = ["git", "-C", Path(__file__).parent, "show", f"20f3ef4:{name}"]
        shown = subprocess.run(command, capture_output=True)
        if shown.returncode:
            pytest.skip("this is no clone with the release in its history")
        (path := tmp_path / Path(name).name).write_bytes(shown.stdout)
        return path

    return checked_out


@pytest.fixture(scope="session")
def dinov2():
    """The real backbone's folder. Tests download nothing; .ci/run fetches it beforehand."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache("facebook/dinov2-small", "model.safetensors")
    if not isinstance(found, str):
        pytest.skip("no DINOv2: run `uw-restore model hybrur-hq` once")
    return Path(found).parent


@pytest.fixture(scope="session")
def hybrur_hq(dinov2, tmp_path_factory):
    from uw_restore_ros.tools.model import model

    path = tmp_path_factory.mktemp("models") / "hybrur-hq.onnx"
    model("hybrur-hq", dinov2, path)
    return path


@pytest.fixture
def boat(tmp_path):
    """Runs `uw-restore live`, and the cameras and players round it."""
    from piloting import open_boat

    with open_boat(tmp_path) as opened:
        yield opened
