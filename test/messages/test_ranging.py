from types import SimpleNamespace as Fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from uw_restore_ros.engine.rays import obliquity
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.geometry import metric_points
from uw_restore_ros.messages.mounts import parse_mounts
from uw_restore_ros.messages.pose import Pose
from uw_restore_ros.messages.ranging import DEPTH, POINTS, RANGE, Matching, Ranging
from uw_restore_ros.messages.soundings import read_cloud

K = (100, 0, 79.5, 0, 100, 59.5, 0, 0, 1)
LENS = Calibration(160, 120, "plumb_bob", (), K, (1, 0, 0, 0, 1, 0, 0, 0, 1), (0,) * 12)
TYPES = {"i2": 3, "f4": 7, "f8": 8}


def header(seconds=10.0, frame="lens"):
    return Fields(frame_id=frame, stamp=Fields(sec=int(seconds), nanosec=seconds % 1 * 1e9))


def cloud(points, kind="<f4", names="xyz", padding=0, **stamp):
    points = np.array(points, ndmin=3)
    rows = np.zeros(points.shape[:2], [("flag", "u1"), *((name, kind) for name in names)])
    for axis, name in enumerate("xyz"):
        rows[name] = points[..., axis]
    data = np.pad(rows.view(np.uint8), ((0, 0), (0, padding)))
    fields = [
        Fields(name=n, offset=rows.dtype.fields[n][1], datatype=TYPES[kind[1:]]) for n in names
    ]
    return Fields(
        header=header(**stamp),
        height=rows.shape[0],
        width=rows.shape[1],
        fields=fields,
        is_bigendian=kind[0] == ">",
        point_step=rows.itemsize,
        row_step=data.shape[1],
        data=data.ravel(),
    )


def depth_image(pixels, encoding, **stamp):
    data = np.pad(pixels.view(np.uint8), ((0, 0), (0, 3)))
    return Fields(
        header=header(**stamp),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=pixels.dtype.byteorder == ">",
        step=data.shape[1],
        data=data.ravel(),
    )


def reading(metres, **stamp):
    return Fields(header=header(**stamp), min_range=0.1, max_range=50, range=metres)


def matched(*messages, lens=LENS, transforms=None, **settings):
    ranging = Ranging(transforms)
    for name, message in messages:
        ranging.add(name, message)
    return ranging.match(header(), lens, Matching(**settings))


@given(
    st.sampled_from(["<f4", ">f4", "<f8", ">i2"]),
    st.permutations(["x", "y", "z", "intensity"]),
    st.integers(0, 5),
    st.sampled_from([(1, 6), (6, 1), (2, 3)]),
)
def test_a_cloud_of_any_layout_gives_its_points(kind, names, padding, shape):
    points = np.arange(18).reshape(*shape, 3)
    assert np.array_equal(read_cloud(cloud(points, kind, names, padding)).points.ravel(), range(18))


@pytest.mark.parametrize(
    ("pixels", "encoding"),
    [(np.full((60, 80), 2, "<f4"), "32FC1"), (np.full((120, 160), 2000, ">u2"), "16UC1")],
)
def test_a_depth_image_is_along_the_axis(pixels, encoding):
    known, problems = matched((DEPTH, depth_image(pixels, encoding)))
    assert np.allclose(metric_points(known.dense, LENS)[..., 2], 2, rtol=0.01)
    assert not problems


def test_a_stereo_cloud_is_dense_and_is_turned_back_from_the_rectified_view():
    wall = metric_points(np.ones((120, 160), np.float32), LENS)
    wall *= 3 / wall[..., 2:]
    rectification = Rotation.from_euler("y", 0.05).as_matrix()
    lens = Calibration(160, 120, "plumb_bob", (), K, tuple(rectification.flat), (0,) * 12)
    known, _ = matched((POINTS, cloud(wall @ rectification.T)), lens=lens)
    assert np.allclose(metric_points(known.dense, LENS)[..., 2], 3, rtol=0.01)


def test_each_beam_of_a_dvl_lands_where_its_mount_points():
    mounts = "fore 0 0 -0.5 0 0.2 0; left: 0, 0, 0, 0, 0, 0.3;down 0 0 0 0 1.57 0"
    beams = [(RANGE, reading(4.0, frame=frame)) for frame in ("fore", "/left", "down")]
    stale = RANGE, reading(9.0, frame="fore", seconds=9.9)
    known, problems = matched(*beams, stale, mounts=mounts)
    ahead, below = 4 * np.cos(0.2), 0.5 + 4 * np.sin(0.2)
    left = 0.5 - 100 * np.tan(0.3) / 160, 0.5, 4
    fore = 0.5, 0.5 + 100 * below / ahead / 120, np.hypot(ahead, below)
    assert np.allclose(known.points, [left, fore], atol=1e-3)
    assert not problems


def test_transforms_serve_a_frame_with_no_mount():
    turn = Rotation.from_euler("xyz", (0.4, -2, 1))
    pose = Pose.of_quaternion(tuple(turn.as_quat()), (1, 2, 3))
    in_map = turn.inv().apply(np.array([0, 0, 5]) - (1, 2, 3))
    message = POINTS, cloud([in_map], frame="map")
    known, _ = matched(message, transforms=lambda *asked: {("lens", "map"): pose}[asked[:2]])
    assert np.allclose(known.points, [(0.5, 0.5, 5)], atol=1e-4)


def test_a_cloud_is_placed_anew_as_the_camera_moves_and_keeps_a_survey_grids_precision():
    east, ahead = 6_500_000.25, [5.0, 5.0, 3.0]
    ranging = Ranging(lambda *_: Pose(np.eye(3), np.array([-east, 0, ahead.pop(0)])))
    ranging.add(POINTS, cloud([(east, 0, 0)], "<f8", frame="map"))
    seen = [ranging.match(header(), LENS, Matching())[0].points[0] for _ in range(3)]
    assert np.allclose(seen, [(0.5, 0.5, 5), (0.5, 0.5, 5), (0.5, 0.5, 3)], atol=1e-4)


def test_a_models_range_is_corrected_for_the_real_lens():
    known, _ = matched(fixed_range=2.0)
    wall = metric_points(known.lens * obliquity(*known.lens.shape), LENS)
    assert np.allclose(wall[..., 2], 1, rtol=1e-3)


def without_z():
    message = cloud([(0, 0, 1)])
    message.fields.pop()
    return message


def cut_short():
    message = cloud([(0, 0, 1)] * 3)
    message.data = message.data[:-4]
    return message


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ((POINTS, cloud([(0, 0, 1)], frame="sonar")), "'sonar' is unknown"),
        ((RANGE, reading(2.0, frame="dvl")), "'dvl' is unknown"),
        ((POINTS, cloud([(0, 0, 1)], seconds=9.9)), "known_tolerance"),
        ((POINTS, without_z()), "x, y and z"),
        ((POINTS, cut_short()), "does not fit"),
        ((DEPTH, depth_image(np.ones((4, 4), "u1"), "mono8")), "32FC1 or 16UC1"),
        ((DEPTH, depth_image(np.ones((4, 4), "f4"), "32FC1", frame="cam0")), "known_frame"),
    ],
)
def test_what_cannot_be_used_is_named_and_the_rest_is_used(message, cause):
    known, (problem,) = matched(message, (RANGE, reading(3.0)))
    assert cause in problem
    assert np.allclose(known.points, [(0.5, 0.5, 3)])
    assert matched(message) == (None, [problem])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dvl 0 0 0", "Cannot read"),
        ("dvl 0,5 0 0 0 0 0", "Cannot read"),
        ("dvl 0 0 nan 0 0 0", "Cannot read"),
        ("dvl 0 0 0 0 30 0", "not degrees"),
        ("dvl 0 0 0 0 0 0; /dvl 1 0 0 0 0 0", "twice"),
    ],
)
def test_a_mount_that_is_not_clear_is_refused(text, cause):
    with pytest.raises(RestoreError, match=cause):
        parse_mounts(text)
