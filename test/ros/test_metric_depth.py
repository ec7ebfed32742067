"""Metres are published only with a calibration and a scale that can be trusted."""

import math

import cameras
import numpy as np
import pytest
from rig import BEST_EFFORT, WARN, camera_info, image, pixels
from sensor_msgs.msg import CameraInfo, Range

FRAME = image(cameras.scene(120, 160))
INFO = camera_info(160, 120, 100.0)
PARAMETERS = {"metric_depth": True}


def sender(rig, metres=None, *, frame_id="lens", age=0, info=INFO):
    """Return an action that sends a frame, its calibration and a range reading."""
    camera, infos = rig.publisher(), rig.publisher("camera_info", CameraInfo)
    sounder, sent = rig.publisher("range", Range, BEST_EFFORT), []

    def send():
        infos.publish(info)
        rig.send(camera, FRAME)
        sent.append(FRAME.header.stamp.sec)
        if metres is not None:
            reading = Range(min_range=0.5, max_range=30.0, range=metres)
            # For the next frame, which it then precedes.
            reading.header.stamp.sec, reading.header.frame_id = sent[-1] + 1 - age, frame_id
            sounder.publish(reading)

    return send


def metres_on_axis(rig, send):
    depths = rig.listen("depth/image")
    depths.clear()
    return pixels(rig.until(lambda: depths, send)[-1])[60, 80]


def test_depth_is_along_the_axis_and_open_water_has_none(running):
    topics = "depth/image", "depth/points", "restored/image"
    heard = [running.listen(topic) for topic in topics]
    running.change(fixed_range=4)
    running.until(lambda: all(heard), sender(running))
    depth, cloud, restored = (messages[-1] for messages in heard)
    depth, (v, u) = pixels(depth), np.mgrid[:120, :160]
    assert np.isnan(depth[:28]).all()
    assert np.isfinite(depth[32:]).all()
    assert np.allclose(
        depth[32:], (4 / np.sqrt(1 + ((u - 79.5) ** 2 + (v - 59.5) ** 2) / 1e4))[32:]
    )
    points = np.frombuffer(cloud.data, [("xyz", "<f4", 3), ("bgra", "u1", 4)])
    assert np.allclose(np.linalg.norm(points["xyz"], axis=1), 4)
    assert np.array_equal(points["bgra"][:, :3], pixels(restored)[np.isfinite(depth)])


def test_a_sensor_in_another_frame_counts_once_it_is_named(running):
    depths, send = running.listen("depth/image"), sender(running, 3.0, frame_id="sonar")
    running.says("set range_frame", send)
    assert not depths
    running.change(range_frame="sonar")
    assert metres_on_axis(running, send) == pytest.approx(3, rel=1e-3)


def test_a_reading_in_the_images_frame_is_along_its_axis(running):
    assert metres_on_axis(running, sender(running, 2.0)) == pytest.approx(2, rel=1e-3)


def off_axis():
    info = camera_info(160, 120, 100.0)
    info.k[5] = 5
    return info


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metres": math.nan}, "limits"),
        ({"metres": math.inf}, "limits"),
        ({"metres": 0.2}, "limits"),
        ({"metres": 31.0}, "limits"),
        ({"metres": 4.0, "age": 100}, "range_tolerance"),
        ({"metres": 4.0, "info": CameraInfo()}, "no calibration"),
        ({"metres": 4.0, "info": camera_info(160, 90, 100.0)}, "another shape"),
        ({"metres": 4.0, "info": off_axis()}, "open water"),
        ({}, "Nothing arrives on range"),
    ],
)
def test_no_metres_without_a_scale(running, options, cause):
    send, relative = sender(running, **options), running.listen("depth/relative")
    depths, clouds = running.listen("depth/image"), running.listen("depth/points")
    running.until(lambda: len(relative) > 3, send)
    assert running.says(cause, send).level == WARN
    first = relative[-1].header.stamp.sec
    running.until(lambda: relative[-1].header.stamp.sec > first + 3, send)
    assert not [each for each in depths + clouds if each.header.stamp.sec > first]


def test_metres_are_not_offered_by_default(rig):
    rig.start(fixed_range=2.0)
    rig.status()
    rig.until(lambda: rig.probe.count_publishers("depth/camera_info"))
    assert (
        rig.probe.count_publishers("depth/image") + rig.probe.count_publishers("depth/points") == 0
    )
