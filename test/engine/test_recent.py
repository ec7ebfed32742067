"""A stream's estimate is used again only where a fresh one would give nearly the same."""

import cv2
import numpy as np
import pytest
from pictures import dive

from uw_restore_ros import Restorer
from uw_restore_ros.engine import recent

SCENE = dive(400, 800)


def pan(pixels_a_frame, count=24):
    for index in range(count):
        move = np.array([[1, 0, -pixels_a_frame * index], [0, 1, -20]], float)
        yield cv2.warpAffine(SCENE, move, (480, 360))


def play(frames, rate=30, restorer=None):
    restorer = restorer or Restorer(backend="cpu")
    return [restorer.restore(frame, index / rate) for index, frame in enumerate(frames)]


def estimated(results):
    return [result.seconds["estimate"] > 0 for result in results]


def lamp_goes_out():
    return [frame if index < 10 else frame // 2 for index, frame in enumerate(pan(0))]


@pytest.mark.parametrize("frames", [pan(0.3), pan(1.5), pan(12), lamp_goes_out()])
def test_the_picture_stays_within_two_levels_of_estimating_every_frame(frames, monkeypatch):
    frames = list(frames)
    quick = play(frames)
    monkeypatch.setattr(recent, "LONGEST", 0)
    plain = play(frames)
    assert all(estimated(plain))
    pairs = list(zip(quick, plain, strict=True))
    levels = np.array([cv2.absdiff(ours.image, theirs.image) for ours, theirs in pairs])
    assert (levels <= 2).mean() > 0.99
    assert levels.mean((1, 2, 3)).max() < 1.5
    assert all(np.abs(np.log(ours.depth / theirs.depth)).mean() < 0.05 for ours, theirs in pairs)


def test_a_slow_view_is_estimated_less_often_but_ten_times_a_second_or_so():
    assert 6 <= sum(estimated(play(pan(0.1)))) <= 9


def test_a_quick_view_a_slow_camera_and_no_smoothing_have_every_frame_estimated():
    assert all(estimated(play(pan(12, 6))))
    assert all(estimated(play(pan(0, 6), rate=10)))
    assert all(estimated(play(pan(0, 6), restorer=Restorer(backend="cpu", smoothing=0))))


def test_a_model_of_format_1_has_every_frame_estimated():
    assert all(estimated(play(pan(0, 6), restorer=Restorer("hybrur-paper", "cpu"))))


@pytest.fixture
def settled():
    """A restorer that would use its estimate again for SCENE at 2/30 s."""
    restorer = Restorer(backend="cpu")
    play([SCENE] * 2, restorer=restorer)
    return restorer


@pytest.mark.parametrize("name", ["clarity", "mask", "water"])
def test_a_setting_takes_effect_on_the_next_frame(settled, name):
    values = {"clarity": 1, "mask": np.eye(2), "water": settled.survey([SCENE[..., ::-1]])}
    setattr(settled, name, values[name])
    assert estimated([settled.restore(SCENE, 2 / 30)]) == [True]


def test_known_points_scale_an_estimate_that_is_used_again(settled):
    results = [
        settled.restore(SCENE, index / 30, known=np.full((1, 1), metres, np.float32))
        for index, metres in ((2, 2), (3, 6))
    ]
    assert estimated(results) == [False, False]
    assert np.nanmedian(results[1].metres / results[0].metres) == pytest.approx(3, 0.01)


def test_dense_depth_and_a_fish_are_not_missed(settled):
    assert all(estimated([settled.restore(SCENE, 2 / 30, known=np.ones((99, 99), np.float32))]))
    for index in (3, 4):
        settled.restore(SCENE, index / 30)
    fish = cv2.circle(SCENE.copy(), (600, 60), 30, (255, 255, 255), -1)
    assert all(estimated([settled.restore(fish, 5 / 30)]))


def test_an_estimate_that_is_used_again_shades_the_new_frame_whatever_came_between(settled):
    settled.restore(255 - SCENE)
    settled.strength, frame = 0, cv2.add(SCENE, np.ones_like(SCENE))
    result = settled.restore(frame, 2 / 30)
    assert estimated([result]) == [False]
    assert np.array_equal(result.image, frame) and result.amount == 0
