import json
import shutil

import cv2
import numpy as np
import pytest
import recordings
from pictures import dive, dive_range
from typer.testing import CliRunner

from uw_restore_ros.media.photos.reader import list_images, read_image
from uw_restore_ros.media.video.writer import write_video
from uw_restore_ros.paths import shipped
from uw_restore_train.cli import app
from uw_restore_train.evaluation.folder import picture_scores
from uw_restore_train.metrics.artefacts import artefacts, calm_cells
from uw_restore_train.metrics.matches import matches_between, matches_within
from uw_restore_train.metrics.no_reference import clarity, uciqe, underwater_index
from uw_restore_train.metrics.reference import psnr
from uw_restore_train.metrics.scores import mean_scores
from uw_restore_train.metrics.steadiness import Steadiness, flow_between, small


def evaluate(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)])


def test_raw_u45_gives_the_papers_row(test_data):
    images = [read_image(path) for path in list_images(test_data / "u45")]
    scores = mean_scores([uciqe(i) | underwater_index(i) | clarity(i) for i in images])
    row = {"uciqe": 0.377, "sigma_c": 0.043, "con_l": 0.569, "mu_s": 0.779, "contrast": 0.196}
    assert {key: scores[key] for key in row} == pytest.approx(row, abs=0.003)
    assert round(scores["uciqe"], 3) == 0.377
    assert scores["underwater_index"] == pytest.approx(0.200, abs=0.005)


def test_psnr_of_a_known_error():
    assert psnr(dive() // 2 + 5, dive() // 2) == pytest.approx(20 * np.log10(255 / 5))


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_image_has_finite_scores(level):
    blank = np.full((64, 64, 3), level, np.uint8)
    assert np.isfinite(
        list((picture_scores(blank, blank) | artefacts(blank, calm_cells(blank))).values())
    ).all()


def test_views_of_one_scene_match_and_others_do_not():
    scene = dive(360, 520)
    assert matches_between(scene[:, :480], scene[:, 40:]) > 30
    assert matches_between(scene[:, :240], scene[:, 280:]) == 0


def test_one_model_on_pairs_with_depth(data_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dry = cv2.imread(str(data_folder / "air/nyu/00.png"))
    for name, image in {
        "raw": dive(),
        "reference": dry,
        "depth": np.uint16(1000 * dive_range()),
    }.items():
        (tmp_path / "set" / name).mkdir(parents=True)
        cv2.imwrite(f"set/{name}/a.png", image)
    assert evaluate("set", "--json", "out.json").exit_code == 0
    scores = json.loads((tmp_path / "out.json").read_text())
    assert list(scores) == ["input", "restored"]
    assert scores["restored"]["uciqe"] > scores["input"]["uciqe"]
    assert scores["restored"]["depth_spearman"] > 0.5
    assert {"psnr", "ssim", "uiqm", "uism", "sift", "harris", "matches"} < set(scores["input"])
    assert cv2.imread("runs/evaluate-set-1.png").shape == (256, 512, 3)

    assert "--force" in str(evaluate("set", "--json", "out.json").exception)
    assert evaluate("set", "--json", "out.json", "--force").exit_code == 0


def test_several_models_get_a_column_each(data_folder, tmp_path):
    shutil.copy(data_folder / "uieb/raw/00.png", tmp_path / "é 1.PNG")
    models = ["--model", "hybrur-rt", "--model", "multiscale-k"]
    done = evaluate(tmp_path, *models, "--json", tmp_path / "s.json", "--sheet", tmp_path / "s.jpg")
    assert "multiscale-k" in done.output
    assert list(json.loads((tmp_path / "s.json").read_text())) == ["input", *models[1::2]]


def test_two_runs_get_a_column_each_on_the_sheet(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), dive())
    for run, name in ("one", "hybrur-rt"), ("two", "multiscale-k"):
        (tmp_path / run).mkdir()
        shutil.copy(shipped("models") / f"{name}.onnx", tmp_path / run / "model.onnx")
    models = ["--model", tmp_path / "one/model.onnx", "--model", tmp_path / "two"]
    done = evaluate(tmp_path / "a.png", *models, "--model", "clahe", "--sheet", tmp_path / "s.png")
    assert all(f" {label} " in done.output for label in ("one", "two", "clahe"))
    assert cv2.imread(str(tmp_path / "s.png")).shape == (256, 4 * 256, 3)


def test_noise_has_no_matches_and_adds_none():
    noise = np.random.default_rng(0).normal(0, 1, (256, 256, 1)).repeat(3, 2)
    assert matches_within(cv2.convertScaleAbs(128 + 40 * noise)) <= 2
    scene = dive(256, 256)
    assert matches_within(cv2.convertScaleAbs(scene + 12 * noise)) < matches_within(scene) > 30


@pytest.mark.parametrize("sigma", [2, 6])
def test_noise_and_clipping_of_known_size(sigma):
    scene = cv2.GaussianBlur(dive(240, 320), (0, 0), 3) // 2 + 60
    image = cv2.convertScaleAbs(scene + np.random.default_rng(0).normal(0, sigma, scene.shape))
    image[:24], image[-48:] = 255, 0
    scores = artefacts(image, calm_cells(image))
    assert scores == pytest.approx(
        {"noise": sigma, "clipped_percent": 10, "crushed_percent": 20}, rel=0.1
    )


@pytest.mark.parametrize(
    ("added", "flicker", "drift"),
    [(lambda i: 0, 0, 0), (lambda i: 4 * (i % 2), 4, 4), (lambda i: i, 0, 19)],
)
def test_flicker_and_drift_are_told_from_a_pan_and_a_cut(added, flicker, drift):
    scene, steadiness, before = dive(256, 500) // 2, Steadiness(), None
    for index in range(24):
        raw = small(scene[:, 4 * index :][:, :384] if index < 20 else 255 - scene[::-1, :384])
        flow, before = None if before is None else flow_between(raw, before), raw
        steadiness.add(index / 10, raw + added(index), flow)
    assert steadiness.scores()["flicker"] == pytest.approx(flicker, abs=0.3)
    assert steadiness.scores()["drift"] == pytest.approx(drift, abs=1)


@pytest.mark.parametrize("name", ["dive.mp4", "bag"])
def test_a_recording_is_scored_beside_raw_and_clahe(tmp_path, name):
    if name == "bag":
        recordings.make_bag(tmp_path / name, recordings.dive(frames=range(8)))
    else:
        write_video(tmp_path / name, (dive(96, 200)[:, x : x + 128] for x in range(8)))
    options = ["--json", tmp_path / "s.json", "--sheet", tmp_path / "s.png"]
    options += ["--topic", "/cam/image_raw"] * (name == "bag")
    assert evaluate(tmp_path / name, *options).exit_code == 0
    scores = json.loads((tmp_path / "s.json").read_text())
    assert list(scores) == ["input", "clahe", "restored"]
    for column in scores.values():
        assert {"noise", "flicker", "drift", "clipped_percent", "matches"} < set(column)
    assert scores["clahe"]["noise"] > scores["input"]["noise"]
