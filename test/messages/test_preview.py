import numpy as np

from uw_restore_ros.messages.preview import colour_depth

V, U = np.mgrid[:60, :80]


def test_near_is_red_far_is_blue_and_open_water_is_black():
    picture = colour_depth((1 + U).astype(np.float32), V < 9)
    assert (picture[30, 0].argmax(), picture[30, -1].argmax()) == (2, 0)
    assert np.array_equal(~picture.any(axis=2), V < 9)
    assert not colour_depth(np.ones((60, 80), np.float32), V >= 0).any()
