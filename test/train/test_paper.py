"""`hybrur-paper`: its rules, its settings, and the shipped file."""

import cv2
import numpy as np
import pytest
import torch
from pictures import dive
from skimage import data
from torch.utils.data import default_collate
from training import brief, recipe

from uw_restore_ros import RestoreError, Restorer
from uw_restore_ros.engine.water import underwater
from uw_restore_train import runs
from uw_restore_train.data.unpaired import MID_TONE, neutral_room
from uw_restore_train.export import restore_in_torch
from uw_restore_train.metrics.no_reference import uciqe
from uw_restore_train.metrics.reference import rank_correlation
from uw_restore_train.networks.hybrur_paper import Architecture, Generator, HybrurPaper
from uw_restore_train.networks.levels import levels_of, mixing_matrix, trust
from uw_restore_train.settings import read_yaml, resolve
from uw_restore_train.stages import cycle_scores
from uw_restore_train.stages.cycle import CycleStage, magenta_loss
from uw_restore_train.stages.cycle_scores import flatness_warning, tint
from uw_restore_train.stages.stage import Run
from uw_restore_train.tensors import to_image, to_tensor

SMALL = ["network.size=32", "network.width=2", "training.perceptual=0", "training.seabeds=2"]
BRIEF = brief("training", epochs=2)


@pytest.fixture(autouse=True)
def few_dives(monkeypatch):
    monkeypatch.setattr(cycle_scores, "DIVES", 2)


def small(root, *overrides):
    return recipe("hybrur-paper", root, *SMALL, *overrides)


def murky_gravel():
    """Grey ground that recedes into green water, and its range."""
    ground = cv2.resize(data.gravel(), (256, 256), interpolation=cv2.INTER_AREA)[..., None]
    z = np.geomspace(4, 1, 256)[:, None, None] * np.ones((1, 256, 1))
    left = np.array([0.55, 0.6, 0.35])
    image = underwater(ground * np.array([0.7, 1, 0.9]), z, np.array([90, 150, 20]), left, left)
    return image.astype(np.uint8), z[..., 0]


def test_the_shipped_model_clears_green_water_and_leaves_no_pink():
    image, z = murky_gravel()
    result = Restorer("hybrur-paper", "cpu").restore(image)
    assert tint(result.image)["pink"] < 0.01
    assert tint(result.image)["cast"] < tint(image)["cast"] / 4
    assert uciqe(result.image)["uciqe"] > uciqe(image)["uciqe"] + 0.1
    assert rank_correlation(cv2.resize(result.depth, (256, 256)), z) > 0.8


@pytest.mark.parametrize("colour", [(0, 0, 0), (4, 6, 2), (120, 150, 10), (255, 255, 255)])
def test_the_shipped_model_makes_no_scene_out_of_noise(colour):
    noise = np.random.default_rng(0).normal(0, 1, (256, 256, 3))
    image = (colour + noise).clip(0, 255).astype(np.uint8)
    restored = Restorer("hybrur-paper", "cpu").restore(image).image
    assert restored.std((0, 1)).max() < 12


def test_levels_fill_the_scale_and_leave_a_flat_frame_alone():
    image = 0.3 + 0.2 * torch.rand(1, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    black, span = levels_of(image)
    assert torch.allclose(black, torch.tensor(0.3), atol=0.015)
    assert torch.allclose(span, torch.tensor(0.2), atol=0.03)
    black, span = levels_of(torch.full_like(image, 0.4))
    assert torch.allclose((0.4 - black) / span, torch.tensor(0.4), atol=1e-4)


def test_only_a_lost_channel_is_filled_in():
    image = torch.rand(1, 1, 32, 32, generator=torch.Generator().manual_seed(0)).repeat(1, 3, 1, 1)
    assert torch.allclose(mixing_matrix(trust(image, levels_of(image)))[0], torch.eye(3))
    image[:, 2] = 0
    (matrix,) = mixing_matrix(trust(image, levels_of(image)))
    assert torch.allclose(matrix[:2], torch.eye(3)[:2])
    assert matrix[2, 2] < 0.01
    assert torch.allclose(matrix.sum(1), torch.ones(3))


def test_half_pink_and_half_cyan_is_seen_though_its_mean_is_grey():
    image = np.full((16, 16, 3), (128, 110, 170), np.uint8)
    image[8:] = (128, 146, 86)
    assert tint(image)["cast"] < 5
    assert tint(image)["pink"] == 0.5
    assert magenta_loss(to_tensor(image)[None]) > 0.05
    assert magenta_loss(to_tensor(image[8:])[None]) == 0


def test_a_warm_room_is_made_neutral():
    assert np.allclose(neutral_room(data.coffee()).mean((0, 1)) / 255, MID_TONE, atol=0.02)


def test_the_model_restores_as_training_does():
    torch.manual_seed(0)
    model, image = HybrurPaper(Architecture()).eval(), cv2.resize(dive(), (64, 64))
    thumbnail = to_tensor(image)[None]
    scene, _ = model.generator.restore(thumbnail, model.generator.range(thumbnail))
    assert cv2.absdiff(restore_in_torch(model, image), to_image(scene[0].detach())).max() <= 1


def test_a_run_needs_no_pairs_and_may_mix_precision(data_folder, tmp_path):
    no_pairs = [f"data.sources.{name}.weight=0" for name in ("uieb", "lsui")]
    settings = small(data_folder, *BRIEF, *no_pairs, "machine.precision=bf16-mixed")
    depth = Restorer(runs.fit(settings, tmp_path)).restore(dive()).depth
    assert 0.1 <= depth.min() < depth.max() <= 6


def test_a_stopped_run_resumes_to_the_same_average(data_folder, tmp_path, monkeypatch):
    settings, draw = small(data_folder, *BRIEF), CycleStage.draw

    def weights(name):
        torch.manual_seed(0)
        return settings.trained(Run(tmp_path / name, 0, settings.machine)).state_dict()

    def failing(stage, rng):
        if stage.current_epoch:
            raise OSError("power cut")
        return draw(stage, rng)

    monkeypatch.setattr(CycleStage, "scores", lambda stage: {"score": stage.current_epoch})
    with monkeypatch.context() as patch:
        patch.setattr(CycleStage, "draw", failing)
        with pytest.raises(OSError, match="power cut"):
            weights("stopped")
    torch.testing.assert_close(weights("stopped"), weights("whole"))


@pytest.mark.parametrize(
    "row",
    [
        "network.physical=false",
        "network.learn_range=false",
        "network.learn_veiling_light=false",
        "network.learn_attenuation=false",
        "network.learn_backscatter=false",
        "network.joint_input=false",
        "network.half_size_range=false",
        "network.least_veiling_light=0.6",
        "network.range_power=1",
        "network.head_start=0",
        "network.mixing=false",
        "training.backscatter=0",
        "training.perceptual=0.1",
        "training.known_range=0",
        "training.borrowed_water=false",
        "training.neutral_air=false",
    ],
)
def test_each_ablation_and_departure_changes_the_loss(data_folder, tmp_path, row):
    def loss(*rows):
        settings = small(data_folder, *rows)
        torch.manual_seed(0)
        model, run = settings.model(), Run(tmp_path, 0, settings.machine)
        stage = CycleStage(model, settings.training, run, settings.library)
        stage.show = lambda images: None  # there is no trainer to log to
        assert np.isfinite(stage.scores()["score"])
        batch = default_collate([stage.draw(np.random.default_rng(0))])
        return sum(stage.attempt(batch)[0].values()).item()

    assert 0 < abs(loss(row) - loss()) < np.inf


@pytest.mark.parametrize(
    "setting", ["network.size=40", "network.least_veiling_light=1", "training.averaging=1"]
)
def test_a_setting_out_of_range_is_named(setting):
    with pytest.raises(RestoreError, match=setting.partition("=")[0]):
        small("data", setting)


def test_a_flat_depth_map_is_called_a_collapse():
    z = Generator(Architecture()).range(torch.rand(2, 3, 32, 32))
    assert flatness_warning(z) is None
    assert "collapsed" in flatness_warning(3 + z / 1000)


def test_a_released_run_keeps_its_model_and_says_that_the_network_has_changed(released, tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    model = released("models/hybrur-paper.onnx").rename(folder / runs.MODEL)
    (folder / runs.WEIGHTS).touch()
    (folder / runs.SETTINGS).write_text("recipe: hybrur-paper\nnetwork: {head_start: 1.75}\n")
    assert Restorer(model, "cpu").restore(dive()).depth is not None
    assert runs.export_run(folder, tmp_path / "again.onnx") is None
    assert (tmp_path / "again.onnx").read_bytes() == model.read_bytes()
    with pytest.raises(RestoreError, match="network has changed"):
        runs.fit(small("data"), folder)
    saved = [read_yaml(folder / runs.SETTINGS)]  # as --settings takes it
    assert resolve("hybrur-paper", saved, ["data.root=data"]).network.head_start is True
