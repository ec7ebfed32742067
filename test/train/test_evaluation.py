import json
import shutil

import cv2
import numpy as np
import pytest
from pictures import dive, dive_range
from typer.testing import CliRunner

from uw_restore_ros.media.photos.reader import list_images, read_image
from uw_restore_train.cli import app
from uw_restore_train.evaluation.folder import picture_scores
from uw_restore_train.metrics.matches import matches_between
from uw_restore_train.metrics.no_reference import clarity, uciqe, underwater_index
from uw_restore_train.metrics.reference import psnr
from uw_restore_train.metrics.scores import mean_scores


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
    assert np.isfinite(list(picture_scores(blank, blank).values())).all()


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
