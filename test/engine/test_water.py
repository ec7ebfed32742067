import cv2
import numpy as np
import pytest
from pictures import dive

from uw_restore_ros import RestoreError, Restorer
from uw_restore_ros.engine.model import load_model
from uw_restore_ros.engine.survey import balanced, survey_waters
from uw_restore_ros.engine.water_file import read_water, write_water


@pytest.fixture
def restorer():
    return Restorer(backend="cpu", threads=1)


def green(frame):
    return cv2.transform(frame, np.array([(0.5, 0, 0), (0, 1.1, 0), (0, 0, 1)]))


@pytest.mark.parametrize("smoothing", [0, 1])
def test_held_water_outlasts_a_cut_and_a_gap_until_it_is_let_go(restorer, smoothing):
    restorer.smoothing, restorer.hold_water = smoothing, True
    assert restorer.water is None
    restorer.restore(dive(), 0.0)
    held = restorer.water
    for stamp in 0.1, 0.2, 100.0:
        restorer.restore(green(dive()), stamp)
        assert np.array_equal(restorer.water, held)
    own = Restorer(backend="cpu").restore(green(dive())).image
    assert np.array_equal(restorer.restore(green(dive())).image, own)  # a still is on its own
    restorer.hold_water = False
    assert cv2.absdiff(restorer.restore(green(dive()), 200.0).image, own).max() <= 1


def test_two_cameras_that_share_a_water_agree(restorer):
    wide = dive(240, 360)
    left, right = wide[:, :320], wide[:, 24:344]
    seen = restorer.restore(left, 0.0).image[:, 24:]
    other = Restorer(backend="cpu")
    other.water = restorer.water
    assert cv2.absdiff(other.restore(right, 0.0).image[:, :-24], seen).mean() < 2


def test_a_water_file_gives_the_same_picture_however_it_was_saved(restorer, tmp_path):
    water, path = restorer.survey([dive()]), tmp_path / "water.yaml"
    write_water(path, water, restorer.model)
    text = path.read_text()
    assert "hybrur-rt" in text
    assert len(text) < 1500
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        path.write_text(text, encoding, newline="\r\n")
        assert np.array_equal(read_water(path, restorer.model), water)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("uw_restore_water: 1", "uw_restore_water: 2", "Upgrade"),
        ("model_sha256: ", "model_sha256: x", "other weights"),
        ("water: [", "water: [1, ", "same model"),
        ("water: [", "water: [[", "damaged"),
        ("uw_restore_water", "camera", "damaged"),
    ],
)
def test_a_water_file_that_does_not_fit_is_refused(restorer, tmp_path, old, new, cause):
    write_water(path := tmp_path / "water.yaml", restorer.survey([dive()]), restorer.model)
    with pytest.raises(RestoreError, match="estimated by hybrur-rt"):
        read_water(path, load_model("hybrur-paper"))
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(RestoreError, match=cause):
        read_water(path, restorer.model)
    with pytest.raises(RestoreError, match="No such file"):
        read_water(tmp_path / "none", restorer.model)


@pytest.mark.parametrize("greens", [0, 1, 6])
def test_a_survey_keeps_one_dive_together_and_two_apart(restorer, greens):
    wide = dive(120, 240)
    blue = [cv2.convertScaleAbs(wide[:, 8 * i :][:, :160], alpha=1 - 0.03 * i) for i in range(9)]
    images = blue[:4] + [green(each) for each in blue[:greens]] + blue[4:]
    waters, groups = survey_waters(restorer, images)
    assert groups == [0] * 4 + [1] * greens + [0] * 5
    assert np.array_equal(waters[0], restorer.survey(blue))


def test_a_grey_card_comes_out_grey(restorer):
    frame, box = dive(480, 640), (300, 330, 60, 40)
    frame[330:370, 300:360] = frame[330:370, 300:360].mean((0, 1)) * (1.15, 1.05, 1)

    def card(water):
        return restorer.restore(frame, water=water).image[340:360, 310:350].mean((0, 1))

    water = restorer.survey([frame])
    before, after = card(water), card(balanced(restorer, water, frame, box))
    assert np.ptp(before) > 10
    assert np.ptp(after) < 2
    assert after.mean() == pytest.approx(before.mean(), abs=3)
    with pytest.raises(RestoreError, match="640x480"):
        balanced(restorer, water, frame, (600, 330, 60, 40))
    frame[330:370, 300:360] = 255
    with pytest.raises(RestoreError, match="burnt out"):
        balanced(restorer, water, frame, box)


def test_a_murky_dives_water_is_not_forced_on_a_clear_one_of_its_colour(restorer):
    clear = cv2.addWeighted(dive(), 1.6, np.full_like(dive(), cv2.mean(dive())[:3]), -0.6, 0)
    murky = cv2.addWeighted(dive(), 0.15, np.full_like(dive(), cv2.mean(dive())[:3]), 0.85, 0)
    assert survey_waters(restorer, [murky] * 3 + [clear] * 2).groups == [0, 0, 0, 1, 1]
