from types import SimpleNamespace

import cameras
import numpy as np
import pytest

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.calibration import Calibration


def read(folder, text=cameras.CALIBRATION_FILE, encoding="utf-8"):
    (folder / "front.yaml").write_text(text, encoding)
    return Calibration.from_file(folder / "front.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(tmp_path, encoding):
    calibration = read(tmp_path, cameras.CALIBRATION_FILE.replace("\n", "\r\n"), encoding)
    assert calibration.k == (500, 0, 319.5, 0, 500, 239.5, 0, 0, 1)
    assert calibration.d == (-0.1, 0.01, 0, 0, 0)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("camera_matrix", "matrix", "'camera_matrix' is missing"),
        ("319.5,\n", "319,5,\n", "camera_matrix needs 9 numbers"),
        ("-0.1,", "-0,1,", "plumb_bob"),
        ("500.,", ".nan,", "finite"),
        ("  rows", "\trows", "line 5"),
        (cameras.CALIBRATION_FILE, "", "no keys"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, old, new, cause):
    with pytest.raises(RestoreError, match=cause):
        read(tmp_path, cameras.CALIBRATION_FILE.replace(old, new))


def test_resizing_keeps_the_centre_and_the_baseline(tmp_path):
    small = read(tmp_path).resized(160, 120)
    assert small.k == (125, 0, 79.5, 0, 125, 59.5, 0, 0, 1)
    assert small.p[3] / small.p[0] == -0.1


def test_a_region_and_binning_are_folded_in(tmp_path):
    roi = SimpleNamespace(x_offset=120, y_offset=40, width=400, height=400)
    region = Calibration.from_message(SimpleNamespace(**vars(read(tmp_path)), roi=roi))
    assert region.fits(200, 200) and not region.fits(640, 480)
    assert region.resized(200, 200).k == (250, 0, 99.5, 0, 250, 99.5, 0, 0, 1)


def test_an_uncalibrated_camera_stays_uncalibrated():
    blank = Calibration(0, 0, "", (), (0,) * 9, (0,) * 9, (0,) * 12).resized(16, 9)
    assert (blank.width, blank.calibrated, np.any(blank.k)) == (16, False, False)
