"""The vehicle's own things in the picture, with the default model."""

import cv2
import numpy as np
import pytest
from pictures import dive

from uw_restore_ros import Restorer

MIDDLE = np.s_[90:250, 120:360]


@pytest.fixture(scope="module")
def restorer():
    return Restorer(backend="cpu")


def murky():
    return cv2.addWeighted(
        dive(360, 480), 0.5, np.full((360, 480, 3), (120, 140, 50), "u1"), 0.5, 0
    )


def bars(frame, level):
    frame[:40] = frame[-40:] = level


def thin_bars(frame, level):
    frame[:, :3] = frame[:, -3:] = level


def rim(frame, level):
    cv2.circle(frame, (240, 180), 360, [level] * 3, 200, cv2.LINE_AA)


def text(frame, level):
    for row in (22, 350):
        cv2.putText(frame, "ALT 2.4 m   TEMP 11.8   08:15:42", (6, row), 0, 0.6, [255] * 3, 2)


def gripper(frame, level):
    cv2.fillPoly(frame, [np.int32([(300, 360), (320, 290), (360, 295), (395, 360)])], [level] * 3)


@pytest.mark.parametrize("level", [0, 16])
@pytest.mark.parametrize("draw", [bars, thin_bars, rim, text, gripper])
def test_the_scene_is_restored_as_without_them(restorer, draw, level):
    frame = murky()
    draw(frame, level)
    with_it, without = (restorer.restore(each).image for each in (frame, murky()))
    assert cv2.absdiff(with_it, without)[MIDDLE].mean() < 5
    dark = (frame == level).all(2)
    assert (with_it[dark] == level).all()


@pytest.mark.parametrize("draw", [bars, rim, gripper])
def test_they_are_no_surface(restorer, draw):
    frame = murky()
    draw(frame, 5)
    result = restorer.restore(frame)
    covered = cv2.resize(frame, result.depth.shape[::-1]).max(2) == 5
    assert result.no_surface[covered].mean() > 0.9
    assert result.obstructed[~covered].mean() < 0.05


@pytest.mark.parametrize("size", [(360, 480), (90, 120), (720, 960, 3)])
def test_nothing_under_a_mask_reaches_any_estimate(size):
    mask = np.ones(size, np.uint8)
    mask[: size[0] // 3, : size[1] // 4] = 0
    restorer, results = Restorer(backend="cpu", mask=mask), []
    for colour in ((0, 120, 255), (255, 255, 255)):
        frame = murky()
        frame[:116, :116] = colour
        results.append(restorer.restore(frame))
    assert np.array_equal(results[0].image[120:], results[1].image[120:])
    assert np.array_equal(results[0].depth, results[1].depth)
    assert results[0].no_surface[:60, :60].all()
    restorer.mask = None
    assert not np.array_equal(restorer.restore(frame).depth, results[1].depth)
