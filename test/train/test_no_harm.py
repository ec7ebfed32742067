"""The default model's promises, on pictures that any clone has."""

import cv2
import numpy as np
import pytest
from pictures import dive, dive_range
from skimage import data

from uw_restore_ros import Restorer
from uw_restore_train.data.lessons import in_a_lamp_cone
from uw_restore_train.evaluation import harm
from uw_restore_train.metrics.reference import rank_correlation


@pytest.fixture(scope="module")
def restorer():
    return Restorer(backend="cpu")


def test_black_water_stays_black_and_lit_ground_is_not_burnt_out(restorer):
    frames = [in_a_lamp_cone(np.random.default_rng(seed), dive(256, 256)) for seed in range(10)]
    black, clipped = harm.dark_frames(restorer, [*frames, np.full((64, 64, 3), 3, np.uint8)])
    assert black <= 6
    assert clipped <= 2


def test_empty_water_gains_no_noise(restorer):
    assert harm.noise_gain(restorer) <= 2.5


def test_photographs_taken_in_air_are_left_alone(restorer):
    photographs = (data.astronaut(), data.coffee(), data.chelsea(), data.stereo_motorcycle()[0])
    assert min(harm.psnr_in_air(restorer, (rgb[..., ::-1] for rgb in photographs))) >= 30


def test_a_blinking_object_does_not_pump_the_colour(restorer):
    assert harm.pumping(restorer, dive(240, 320)) <= 2


def test_colour_settles_after_a_cut_and_after_the_lamps_come_on(restorer):
    assert harm.worst_settling(restorer, [dive(), dive()[..., [1, 0, 2]], dive()[60:]]) <= 4


def test_depth_follows_the_scene(restorer):
    assert rank_correlation(restorer.restore(dive(240, 320)).depth, dive_range(192, 256)) > 0.7


def test_a_smooth_ramp_of_open_water_shows_no_bands(restorer):
    frame = dive(720, 1280)
    frame[:300] = np.linspace((170, 130, 20), (140, 110, 15), 300)[:, None].round()
    column = restorer.restore(frame).image[20:280, 640].astype(int)
    unchanged = cv2.absdiff(frame[21:280, 640], frame[20:279, 640]).max(1) == 0
    assert np.abs(np.diff(column, axis=0))[unchanged].max() <= 1
