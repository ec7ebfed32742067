from dataclasses import replace

import cameras
import cv2
import numpy as np
import pytest

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.calibration_file import read_calibration

K = (500, 0, 319.5, 0, 500, 239.5, 0, 0, 1)
R = (1, 0, 0, 0, 1, 0, 0, 0, 1)
P = (500, 0, 319.5, 0, 0, 500, 239.5, 0, 0, 0, 1, 0)
ALONE = Calibration(640, 480, "plumb_bob", (-0.1, 0.01, 0, 0, 0), K, R, P)
OF_A_PAIR = replace(ALONE, p=(*P[:3], -50, *P[4:]))
ROS, OST = cameras.CALIBRATION_FILE, cameras.OST_FILE
KALIBR = """\
cam0:
  cam_overlaps: []
  camera_model: pinhole
  distortion_coeffs: [-0.1, 1e-2, 0.0, 0.0]
  distortion_model: radtan
  intrinsics: [500.0, 500.0, 319.5, 239.5]
  resolution: [640, 480]
  rostopic: /front/image_raw
"""
OPENCV = """\
%YAML:1.0
---
calibration_time: "Mon 04 Jan 10:00:00"
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 500., 0., 3.1950000000000000e+02, 0., 500.,
       2.3950000000000000e+02, 0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 5
   cols: 1
   dt: d
   data: [ -0.1, 0.01, 0., 0., 0. ]
"""
FOUR = OPENCV.replace("rows: 5", "rows: 4").replace("0., 0., 0. ]", "0., 0. ]")


@pytest.fixture
def read(tmp_path):
    def read(text, camera="", encoding="utf-8"):
        (tmp_path / "front").write_bytes(text.encode(encoding))
        return read_calibration(tmp_path / "front", camera)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "  \n\n"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [(ROS, OF_A_PAIR), (OST, OF_A_PAIR), (KALIBR, ALONE), (OPENCV, ALONE)],
    ids=["ros", "ost", "kalibr", "opencv"],
)
def test_each_format_as_editors_save_it(read, text, expected, ending, encoding):
    assert read(f"{text}# at 12 °C\n".replace("\n", ending), encoding=encoding) == expected


def test_no_break_spaces_from_a_web_page(read):
    assert read(ROS.replace(" ", "\xa0")) == OF_A_PAIR


def test_what_opencv_itself_writes(tmp_path):
    file = cv2.FileStorage(str(tmp_path / "front.yml"), cv2.FILE_STORAGE_WRITE)
    file.write("imageSize", np.array([640, 480], np.int32))
    file.write("cameraMatrix", np.reshape(K, (3, 3)))
    file.write("distCoeffs", np.array([ALONE.d]))
    file.release()
    assert read_calibration(tmp_path / "front.yml") == ALONE


@pytest.mark.parametrize(
    ("text", "model"),
    [
        (KALIBR.replace("radtan", "equidistant"), "equidistant"),
        (FOUR + "fisheye_model: 1\n", "equidistant"),
        (FOUR + "camera_model: equidistant\n", "equidistant"),
        (FOUR + "fisheye_model: 0\n", "plumb_bob"),
        (OST.replace("-0.1 0.01", "-0.1 0.01 0 0 0"), "rational_polynomial"),
    ],
)
def test_the_lens_model_is_kept(read, text, model):
    calibration = read(text)
    assert (calibration.distortion_model, calibration.d[:2]) == (model, (-0.1, 0.01))


@pytest.mark.parametrize(
    ("text", "first", "second"), [(KALIBR, "cam0", "cam1"), (OST, "front", "narrow_stereo/right")]
)
def test_one_of_several_cameras_must_be_named(read, text, first, second):
    pair = text + text.replace(first, second).replace("500", "400")
    assert (read(pair, first).k[0], read(pair, second).k[0]) == (500, 400)
    for name in ("", "rear"):
        with pytest.raises(RestoreError, match=f"calibration_camera.*'{first}', '{second}'"):
            read(pair, name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROS.replace("camera_matrix", "matrix"), "'camera_matrix' is missing"),
        (ROS.replace("projection_matrix", "projecton"), "'projection_matrix' is missing"),
        (ROS.replace("319.5,\n", "319,5,\n"), "camera_matrix needs 9 numbers"),
        (ROS.replace("-0.1, 1e-02, 0,", "-0,1, 0,01, 0,0,"), "needs 5 numbers, not 8"),
        (ROS.replace("500.,", ".nan,"), "finite"),
        (ROS.replace("500.,", "0,"), "positive"),
        (ROS.replace("640", "1.280"), "whole pixels"),
        (ROS.replace("  rows", "\trows"), "line 5"),
        (ROS + ROS, "image_width is given twice"),
        ("", "no keys"),
        (OST.replace("319.5", "319,5"), "'319,5'"),
        (OST[:-10], "projection_matrix needs 12"),
        (OST.replace("0.01 0 0 0", "0.01 0 0"), "both a fisheye and"),
        (FOUR, "both a fisheye and"),
        (OPENCV.replace("image_width", "w"), "'image_width' is missing"),
        (OPENCV.replace("0., 0., 1. ]", "319.5, 239.5, 1. ]"), "transposed"),
        (KALIBR.replace("pinhole", "omni"), "'omni', and ROS has only pinhole"),
        (KALIBR.replace("radtan", "fov"), "'fov'"),
    ],
)
def test_a_bad_or_ambiguous_file_is_refused_with_the_cause(read, text, cause):
    with pytest.raises(RestoreError, match=cause):
        read(text)
