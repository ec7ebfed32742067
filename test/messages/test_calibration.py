from types import SimpleNamespace

import numpy as np

from uw_restore_ros.messages.calibration import Calibration

K = (500, 0, 319.5, 0, 500, 239.5, 0, 0, 1)
FRONT = Calibration(640, 480, "plumb_bob", (), K, (), (*K[:3], -50, *K[3:6], 0, *K[6:], 0))


def test_resizing_keeps_the_centre_and_the_baseline():
    small = FRONT.resized(160, 120)
    assert small.k == (125, 0, 79.5, 0, 125, 59.5, 0, 0, 1)
    assert small.p[3] / small.p[0] == -0.1


def test_a_region_and_binning_are_folded_in():
    roi = SimpleNamespace(x_offset=120, y_offset=40, width=400, height=400)
    region = Calibration.from_message(
        SimpleNamespace(**vars(FRONT), roi=roi, binning_x=2, binning_y=2)
    )
    assert region.fits(200, 200) and not region.fits(640, 480)
    assert region.k == (250, 0, 99.5, 0, 250, 99.5, 0, 0, 1)


def test_an_uncalibrated_camera_stays_uncalibrated():
    blank = Calibration(0, 0, "", (), (0,) * 9, (0,) * 9, (0,) * 12).resized(16, 9)
    assert (blank.width, blank.calibrated, np.any(blank.k)) == (16, False, False)
