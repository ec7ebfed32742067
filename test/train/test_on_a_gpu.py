"""Each recipe for a few steps on a GPU, in each precision."""

import json

import numpy as np
import pytest
import torch
from pictures import dive
from training import PYRAMID, brief, recipe

from uw_restore_ros import Restorer
from uw_restore_train import runs

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs PyTorch on a GPU")

STAGES = ("teacher", "scene", "gate", "optics", "water")
SMALL = {
    "hybrur-rt": [
        *("teacher.dives=4", "scene.dives=4", "gate.lessons=30", "water.lessons=40"),
        *("optics.samples=20", "scene.backbone=''", *brief(*STAGES)),
    ],
    "hybrur-paper": ["training.perceptual=0", "training.seabeds=2", *brief("training")],
    "multiscale-k": [*PYRAMID, *brief("training")],
    "adapt": ["training.lessons=15", *brief("training")],
}


@pytest.mark.parametrize("precision", ["32-true", "16-mixed", "bf16-mixed"])
@pytest.mark.parametrize("name", SMALL)
def test_a_recipe_trains_and_exports(name, precision, data_folder, tiny_dinov2, tmp_path):
    settings = [*SMALL[name], "machine.accelerator=gpu", f"machine.precision={precision}"]
    settings += [f"teacher.backbone={tiny_dinov2}"] * (name == "hybrur-rt")
    data = data_folder / "underwater/uieb" if name == "adapt" else data_folder
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    model = runs.fit(recipe(name, data, *settings), tmp_path)
    assert torch.cuda.max_memory_allocated() > before
    scores = [json.loads(path.read_text())["score"] for path in tmp_path.glob("*.json")]
    assert len(scores) == (len(STAGES) if name == "hybrur-rt" else 1)
    assert np.isfinite(scores).all()
    assert Restorer(model, "cpu").restore(dive()).image.shape == dive().shape
