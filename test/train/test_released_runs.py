"""Run folders that the first release's own code makes."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pictures import dive
from training import PYRAMID, brief, contents, recipe

from uw_restore_ros import RestoreError, Restorer
from uw_restore_train import runs
from uw_restore_train.settings import RECIPES, read_yaml, resolve

SMALL = [*PYRAMID, *brief("training", epochs=2), "data.underwater=[underwater/ruie,uieb/raw]"]
SCRIPT = """
import shutil, sys
from pathlib import Path
from uw_restore_train import runs
from uw_restore_train.settings import RECIPES, resolve
from uw_restore_train.stages.multiscale_k import PyramidStage

assert Path(runs.__file__).resolve().is_relative_to(Path.cwd())
data = [{"data": {"root": sys.argv[1]}, "machine": {"accelerator": "cpu"}}]
for name in RECIPES:  # their settings, beside the weights that were shipped
    runs._claim(resolve(name, data), Path(name))
for name in ("hybrur-rt", "adapt"):
    shutil.copy("models/hybrur-rt.onnx", f"{name}/model.onnx")
    shutil.copy("models/hybrur-rt.safetensors", f"{name}/weights.safetensors")

def at_start(stage):
    if stage.current_epoch == 1:
        shutil.copytree("finished", "stopped")

PyramidStage.on_train_epoch_start = at_start
runs.fit(resolve("multiscale-k", data, sys.argv[2:]), Path("finished"))
"""


@pytest.fixture(scope="module")
def old(data_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    git = ["git", "-C", Path(__file__).parents[2], "archive", "-o", folder / "code.tar", "20f3ef4"]
    if subprocess.run(git, capture_output=True).returncode:
        pytest.skip("this is no clone with the release in its history")
    subprocess.run(["tar", "xf", "code.tar"], cwd=folder, check=True)
    command = [sys.executable, "-c", SCRIPT, data_folder, *SMALL]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.parametrize("name", RECIPES)
def test_its_settings_can_be_given_to_a_new_run(old, data_folder, name):
    settings, today = (
        resolve(name, [read_yaml(old / name / runs.SETTINGS)]),
        recipe(name, data_folder),
    )
    assert settings.data == today.data


@pytest.mark.parametrize("name", ["hybrur-rt", "adapt"])
def test_one_whose_network_has_changed_says_so_and_keeps_its_model(old, tmp_path, name):
    before = contents(old / name)
    assert runs.export_run(old / name, tmp_path / "again.onnx") is None
    assert (tmp_path / "again.onnx").read_bytes() == before[old / name / runs.MODEL]
    with pytest.raises(RestoreError, match="network has changed"):
        runs.fit(recipe(name, "data"), old / name)
    assert contents(old / name) == before


def test_a_finished_one_exports_and_is_left_as_it_is(old, data_folder, tmp_path):
    before = contents(old / "finished")
    assert runs.export_run(old / "finished", tmp_path / "again.onnx") <= 2
    first, second = (
        Restorer(each).restore(dive()).image.astype(int)
        for each in (old / "finished/model.onnx", tmp_path / "again.onnx")
    )
    assert abs(first - second).max() <= 1
    with pytest.raises(RestoreError, match="left as it is"):
        runs.fit(recipe("multiscale-k", data_folder, *SMALL), old / "finished")
    assert contents(old / "finished") == before


def test_a_stopped_one_resumes_and_none_of_its_files_changes(old, data_folder):
    shutil.move(old / "finished", old / "aside")  # the checkpoint knows its folder by that name
    folder = Path(shutil.copytree(old / "stopped", old / "finished"))
    try:
        before = contents(folder)
        assert Restorer(runs.fit(recipe("multiscale-k", data_folder, *SMALL), folder))
        assert before.items() < contents(folder).items()
        assert folder / "pyramid.ckpt" in before
    finally:
        shutil.rmtree(folder)
        shutil.move(old / "aside", folder)
