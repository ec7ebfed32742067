"""A floor under depth, backscatter and their use, on scenes that any clone can draw."""

import numpy as np
import pytest
from pictures import dive
from skimage import data

from uw_restore_ros import Restorer
from uw_restore_train.data.dives import submerge
from uw_restore_train.data.labelled import resized
from uw_restore_train.evaluation import features, truth, vehicle
from uw_restore_train.metrics.depth import range_scores
from uw_restore_train.metrics.scores import mean_scores


@pytest.fixture(scope="module", params=["hybrur-rt", "hybrur-hq"])
def restorer(request):
    large = request.param == "hybrur-hq"
    return Restorer(request.getfixturevalue("hybrur_hq") if large else request.param, "cpu")


@pytest.fixture(scope="module")
def small():
    return Restorer(backend="cpu")


def test_depth_has_edges_and_open_water_is_farthest(restorer, scenes):
    rng, rows = np.random.default_rng(0), []
    for scene in scenes:
        under = submerge(rng, scene, turbidity=0.5)
        result = restorer.restore(under.image)
        rows.append(range_scores(np.log(result.depth), np.log(under.z), ~under.open_water))
        if under.open_water.mean() > 0.1:
            rows.append({"found": result.open_water[under.open_water].mean()})
            surfaces = result.depth[~result.open_water]
            assert np.median(result.depth[result.open_water]) > np.quantile(surfaces, 0.99)
    scores = mean_scores(rows)
    assert scores["rank_in_rows"] > 0.65
    assert scores["rank_of_detail"] > 0.35
    assert scores["found"] > 0.7


def test_backscatter_is_true_and_far_contrast_comes_back(restorer, scenes):
    scores = truth.modelled_water(restorer, scenes)
    assert scores["backscatter_error"] < 8
    assert scores["far_contrast"] > scores["far_contrast_raw"] + 0.1


def test_haze_rises_with_turbidity(restorer, scenes):
    hazes = np.mean([truth.haze_by_turbidity(restorer, scene, 6) for scene in scenes[:4]], 0)
    assert (np.diff(hazes) > 0).all()
    assert hazes[0] < 0.3 < 0.9 < hazes[-1]


def test_restoration_fades_in_gently(small):
    scores = vehicle.leaving_the_murk(small, [dive(), dive()[::-1], dive()[:, ::-1]])
    assert scores["murk_overshoot"] <= 8
    assert scores["murk_jump"] <= 12


def test_a_fish_does_not_recolour_empty_water(small):
    assert vehicle.fish_drift(small) <= 4


def test_waves_do_not_switch_restoration_but_the_deck_does(small):
    deck = resized(data.astronaut()[..., ::-1], 192)
    assert vehicle.waves(small, dive(), deck) == 1
    results = [small.restore(deck, 6 + index / 10) for index in range(100)]
    assert np.abs(np.diff([result.amount for result in results])).max() < 0.05
    assert (results[-1].amount, results[-1].faded) == (0, "the camera seems to be in air")


def test_empty_water_says_why_it_is_left_alone(restorer):
    result = restorer.restore(np.full((90, 120, 3), (140, 120, 40), np.uint8))
    assert (result.amount, result.faded) == (0, "too little is in sight")
    assert result.haze > 0.9


def test_speckle_in_open_water_does_not_grow(restorer):
    assert vehicle.speckle(restorer, [dive(240, 320)] * 2) <= 1.5


def test_tags_are_read_in_murk(restorer):
    assert features.tags_found(restorer, [dive(240, 320)] * 3)["tags_restored"] > 0.75


def test_clarity_beats_clahe_in_the_dark(restorer):
    views = [(dive(360, 520)[:, :480] // 5, dive(360, 520)[:, 8:488] // 5)]
    scores = features.followed(restorer, views)
    assert scores["tracks_clarity"] > max(scores["tracks_clahe"], scores["tracks_restored"])
