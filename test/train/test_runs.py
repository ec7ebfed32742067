import json
import shutil
from importlib import import_module
from pathlib import Path

import cv2
import pytest
import torch
from training import PYRAMID, brief, contents, recipe

from uw_restore_ros import RestoreError, Restorer
from uw_restore_train import runs
from uw_restore_train.settings import RECIPES
from uw_restore_train.stages.stage import Machine, Run, Schedule, Stage, train


class Climb(Stage):
    """Its one weight rises at each step, past the value that scores best."""

    def __init__(self, network, run, fail_at=None):
        super().__init__(network, Schedule(epochs=6, steps=1, batch=1, rate=1), run)
        self.fail_at, self.seen = fail_at, []

    def draw(self, rng):
        if self.current_epoch == self.fail_at:
            raise OSError("power cut")
        return {"x": 1}

    def losses(self, batch):
        return {"fall": -self.network.weight.sum()}

    def scores(self):
        self.seen.append(self.network.weight.item())
        return {"score": -abs(self.seen[-1] - 1.6)}


def test_a_stage_keeps_its_best_epoch_even_from_before_it_was_stopped(tmp_path):
    network, run = torch.nn.PReLU(init=0), Run(tmp_path, 0, Machine("cpu", progress=False))
    first, second = Climb(network, run, fail_at=4), Climb(network, run)
    with pytest.raises(OSError, match="power cut"):
        train("climb", network, run, lambda: first)
    train("climb", network, run, lambda: second)
    assert network.weight.item() == first.seen[1] < min(second.seen)
    assert json.loads((tmp_path / "climb.json").read_text())["epoch"] == 2
    with pytest.raises(RestoreError, match="network has changed"):
        train("climb", torch.nn.PReLU(2), run, lambda: first)


def test_a_run_goes_on_only_with_the_same_data_wherever_that_lies(
    data_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr(runs, "export", lambda *_, **__: 0)  # which other tests cover, and is slow
    small, folder = [*PYRAMID, *brief("training")], tmp_path / "run"
    runs.fit(recipe("multiscale-k", data_folder, *small), folder)
    moved = shutil.copytree(data_folder, tmp_path / "moved ${here}")
    settings = recipe("multiscale-k", str(moved).replace("$", r"\$"), *small)
    runs.fit(settings, folder)
    before = contents(folder)
    cv2.imwrite(str(moved / "uieb/raw/07.png"), cv2.imread(str(moved / "uieb/raw/07.png"))[::-1])
    with pytest.raises(RestoreError, match=r"other data \(changed: uieb\)"):
        runs.fit(settings, folder)
    assert contents(folder) == before
    runs.fit(settings, tmp_path / "other")
    assert runs.saved_settings(tmp_path / "other") == settings


@pytest.mark.parametrize("name", ["settings.yaml", "model.onnx"])
def test_files_that_are_no_runs_are_not_written_over(data_folder, tmp_path, name):
    (tmp_path / name).write_text("seed: 1  # mine")
    with pytest.raises(RestoreError, match="not a run's"):
        runs.fit(recipe("multiscale-k", data_folder), tmp_path)
    assert contents(tmp_path) == {tmp_path / name: b"seed: 1  # mine"}


def test_work_outside_a_stage_is_done_on_the_accelerator_that_was_asked_for():
    assert Machine("cpu").device == "cpu"
    if not torch.cuda.is_available():
        with pytest.raises(RestoreError, match="under machine"):
            _ = Machine("cuda").device


def test_the_manuals_new_recipe_trains_and_exports(data_folder, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")
    (tmp_path / "gains.py").write_text(manual.partition("```python")[2].partition("```")[0])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(RECIPES, "gains", import_module("gains").GainsRecipe)
    model = runs.fit(recipe("gains", data_folder, *brief("training")), tmp_path / "run")
    assert Restorer(model).model.name == "gains"
