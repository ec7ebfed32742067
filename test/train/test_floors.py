"""No shipped model may fall far under what it scores today, on scenes that any clone has."""

import cv2
import numpy as np
import pytest
from pictures import dive, dive_range

from uw_restore_ros import Restorer
from uw_restore_ros.engine.model import shipped_heads, shipped_models
from uw_restore_train.data.dives import submerge
from uw_restore_train.evaluation import truth
from uw_restore_train.metrics.depth import range_scores
from uw_restore_train.metrics.no_reference import uciqe
from uw_restore_train.metrics.reference import rank_correlation, ssim
from uw_restore_train.metrics.scores import mean_scores

FLOORS = {
    "hybrur-rt": {
        "ssim": 0.75,
        "uciqe": 0.44,
        "room_rank": 0.8,
        "rank": 0.74,
        "rank_in_rows": 0.65,
    },
    "hybrur-hq": {
        "ssim": 0.75,
        "uciqe": 0.44,
        "room_rank": 0.83,
        "rank": 0.8,
        "rank_in_rows": 0.74,
    },
    "hybrur-paper": {"ssim": 0.69, "uciqe": 0.47, "room_rank": 0.7, "rank": 0.48},
    "multiscale-k": {"ssim": 0.66, "uciqe": 0.375},
}
BACKSCATTER_ERRORS = {
    "hybrur-rt": 6.5,
    "hybrur-hq": 6,
    "hybrur-paper": 14,
    "multiscale-k": 0,
}  # levels


def figures(restorer, scenes):
    """`room` is a photograph with measured depth, and the rest are drawn seabeds."""
    room, rows = restorer.restore(dive(240, 320)), []
    assert room.amount in (None, restorer.strength)  # under water, whatever it shows
    if room.depth is not None:
        rows.append({"room_rank": rank_correlation(room.depth, dive_range(*room.depth.shape))})
    rng = np.random.default_rng(0)
    for scene in scenes:
        under = submerge(rng, scene, turbidity=0.5)
        result = restorer.restore(under.image)
        seen = ~under.open_water[..., None]
        likeness = ssim(result.image * seen, np.uint8(255 * scene.colour * seen))
        rows.append(uciqe(result.image) | {"ssim": likeness})
        if result.depth is not None:
            depth = cv2.resize(result.depth, under.z.shape)
            rows.append(range_scores(np.log(depth), np.log(under.z), ~under.open_water))
    return mean_scores(rows) | truth.modelled_water(restorer, scenes)


@pytest.mark.parametrize("name", [*shipped_models(), *shipped_heads()])
def test_picture_depth_and_backscatter(request, scenes, name):
    model = request.getfixturevalue("hybrur_hq") if name == "hybrur-hq" else name
    scores = figures(Restorer(model, "cpu"), scenes)
    assert not {key: scores[key] for key, floor in FLOORS[name].items() if not scores[key] > floor}
    assert scores.get("backscatter_error", 0) <= BACKSCATTER_ERRORS[name]


def test_the_raw_picture_would_not_pass(scenes):
    raw = figures(Restorer(backend="cpu", strength=0), scenes)
    assert all(raw["uciqe"] < floors["uciqe"] for floors in FLOORS.values())
    assert raw["ssim"] < FLOORS["hybrur-rt"]["ssim"]
