import json
import shutil

import cv2
import numpy as np
import pytest
import torch
from pictures import dive
from torch.utils.data import default_collate
from training import brief, recipe

from uw_restore_ros import RestoreError, Restorer
from uw_restore_ros.media.video.writer import write_video
from uw_restore_ros.paths import shipped
from uw_restore_train import runs
from uw_restore_train.metrics.reference import psnr
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.networks.water import CORRECTIONS
from uw_restore_train.stages.adapt import AdaptStage
from uw_restore_train.stages.stage import Run, load_weights

FRAMES = [dive(96, 200)[:, x : x + 128] for x in range(0, 60, 2)]


def warmer(image):
    return cv2.convertScaleAbs(image * np.array([0.75, 0.95, 1.15]))


def test_from_a_video_and_never_again_from_another_of_that_name(tmp_path, capsys):
    write_video(tmp_path / "dive.mp4", iter(FRAMES))
    small = ["training.lessons=15", "training.rate=0.003", *brief("training")]
    model = runs.fit(recipe("adapt", tmp_path / "dive.mp4", *small), tmp_path / "run")
    before, after = (Restorer(each).restore(dive()) for each in ("hybrur-rt", model))
    assert not np.array_equal(before.image, after.image)
    assert np.allclose(before.depth, after.depth, rtol=1e-3)
    assert (tmp_path / "run/before-and-after.png").is_file()
    assert "noise" in capsys.readouterr().out

    write_video(tmp_path / "other.mp4", (frame[::-1].copy() for frame in FRAMES))
    shutil.move(tmp_path / "other.mp4", tmp_path / "dive.mp4")
    with pytest.raises(RestoreError, match=r"other data \(changed: footage\)"):
        runs.fit(recipe("adapt", tmp_path / "dive.mp4", *small), tmp_path / "run")


@pytest.fixture
def pairs(tmp_path):
    restorer = Restorer()
    for index, raw in enumerate(FRAMES[::3]):
        for side, image in ("raw", raw), ("reference", warmer(restorer.restore(raw).image)):
            (tmp_path / "pairs" / side).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(tmp_path / f"pairs/{side}/{index}.png"), image)
    return tmp_path / "pairs"


def trained(folder, *arguments):
    """The weights, without the time that an export takes."""
    settings = recipe("adapt", *arguments, "machine.progress=false")
    return settings.trained(Run(folder, 0, settings.machine))


def test_pairs_teach_their_look_and_a_later_run_starts_from_it(pairs, tmp_path):
    small = ["training.lessons=32", *brief("training", steps=40)]
    model = runs.fit(recipe("adapt", pairs, *small), tmp_path / "first")
    before, after = (Restorer(each).restore(FRAMES[-1]).image for each in ("hybrur-rt", model))
    assert psnr(after, warmer(before)) > psnr(before, warmer(before)) + 3

    ruinous = [
        "training.lessons=4",
        "training.rate=0.1",
        *brief("training"),
    ]  # so its start is best
    trained(tmp_path / "second", pairs, f"start={tmp_path / 'first'}", *ruinous)
    weights = [(tmp_path / run / "adapt.safetensors").read_bytes() for run in ("first", "second")]
    assert weights[0] == weights[1]


def test_growth_of_noise_costs_loss_and_score(tmp_path):
    model, settings = (
        Hybrur().eval(),
        recipe("adapt", "", "training.lessons=6", "machine.progress=false"),
    )
    load_weights(model, shipped("models") / "hybrur-rt.safetensors")
    run = Run(tmp_path, 0, settings.machine)
    stage = AdaptStage(model, settings.training, run, FRAMES, FRAMES, FRAMES)
    stage.show = lambda images: None  # there is no trainer to log to
    batch = default_collate([stage.draw(np.random.default_rng(0))])
    with torch.no_grad():
        assert (stage.attempt(batch)[0]["noise"], stage.scores()["noise_ratio"]) == (0, 1)
        model.water.biases[-1][..., sum(CORRECTIONS[:3])] += 0.3  # more contrast
        assert stage.attempt(batch)[0]["noise"] > 0.05
        assert stage.scores()["noise_ratio"] > 1.05


def test_a_model_of_another_network_is_imitated_first(pairs, tmp_path):
    small = ["training.lessons=16", *brief("training", epochs=2, steps=15)]
    trained(tmp_path / "run", pairs, "start=multiscale-k", *small)
    assert json.loads((tmp_path / "run/imitate.json").read_text())["epoch"] == 2


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("start=nothing", "no model 'nothing'"),
        ("data.topic=/cam", "Only a bag has topics"),
        ("training.frames=5", "needs 10 pairs or more"),
        ("training.decay=0.1", "no setting 'training.decay'"),
        ("data.turbid=ruie", "no setting 'data.turbid'"),
    ],
)
def test_a_mistake_is_named_before_a_run_is_begun(pairs, tmp_path, setting, cause):
    with pytest.raises(RestoreError, match=cause):
        runs.fit(recipe("adapt", pairs, setting), tmp_path / "run")
    assert not (tmp_path / "run").exists()
