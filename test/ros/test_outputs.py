"""Each topic: when it is computed, its CameraInfo, its caps, and rviz's view of it."""

import signal

import cameras
import cv2
import numpy as np
import pytest
import rclpy
import yaml
from rclpy.qos import (
    DurabilityPolicy,
    HistoryPolicy,
    QoSCompatibility,
    QoSProfile,
    ReliabilityPolicy,
    qos_check_compatible,
)
from rig import BEST_EFFORT, OK, PEER, WARN, camera_info, difference, image, pixels
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from uw_restore_ros.paths import shipped

JPEG = "restored/image/compressed"
FRAME = image(cameras.scene(240, 320))
PARAMETERS = {"metric_depth": True}


def test_the_node_idles_without_a_listener(running):
    camera = running.publisher()
    before = running.says("Idle")
    after = running.status(action=lambda: running.send(camera, FRAME))
    assert (after.level, after.frames_received) == (OK, before.frames_received)
    running.exchange(camera, FRAME)
    assert camera.get_subscription_count() == 1


def test_every_image_has_a_camera_info_of_its_size(running):
    running.change(jpeg_max_width=100)
    latched_info(running)
    camera = running.publisher()
    for topic in ("restored/image", JPEG, "backscatter/image", "depth/relative", "depth/preview"):
        beside = f"{topic.rpartition('/')[0]}/camera_info"
        picture, info = running.exchange(camera, FRAME, topic, beside)
        height, width = (75, 100) if topic == JPEG else (picture.height, picture.width)
        assert (info.width, info.height, info.header) == (width, height, picture.header)
        expected = camera_info(width, height, 400.0 * width / 320)
        assert np.allclose(info.k, expected.k) and np.allclose(info.p, expected.p)


def latched_info(rig, width=320, height=240):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    rig.publisher("camera_info", CameraInfo, latched).publish(camera_info(width, height, 400.0))


def test_a_capped_jpeg_matches_the_camera_info_that_image_transport_pairs_it_with(running):
    def widths(*more):
        jpeg, info, *_ = running.exchange(camera, FRAME, JPEG, "restored/camera_info", *more)
        return cv2.imdecode(np.array(jpeg.data), cv2.IMREAD_COLOR).shape[1], info.width

    running.change(jpeg_max_width=100)
    latched_info(running)
    camera = running.publisher()
    assert widths() == (100, 100)
    assert widths("restored/image") == (320, 320)
    assert running.says("jpeg_max_width is set aside").level == WARN
    assert widths("restored/image", "restored/image/camera_info") == (100, 320)


def test_the_cap_holds_for_a_viewer_beside_another_node_that_takes_the_full_picture(running):
    running.change(jpeg_max_width=100)
    latched_info(running)
    aboard = rclpy.create_node("aboard", context=running.probe.context)
    try:
        aboard.create_subscription(Image, "restored/image", print, 1)
        aboard.create_subscription(CameraInfo, "restored/camera_info", print, 1)
        camera = running.publisher()
        for _ in range(5):
            jpeg = running.exchange(camera, FRAME, JPEG)
            assert cv2.imdecode(np.array(jpeg.data), cv2.IMREAD_COLOR).shape[1] == 100
    finally:
        aboard.destroy_node()


@pytest.mark.parametrize(
    ("size", "level", "text"),
    [((640, 480), OK, "640x480 and is scaled to 320x240"), ((640, 360), WARN, "another shape")],
)
def test_a_calibration_of_another_size_is_reported(running, size, level, text):
    latched_info(running, *size)
    camera, _ = running.publisher(), running.listen("restored/image")
    running.status(
        lambda status: text in status.message and status.level == level,
        lambda: running.send(camera, FRAME),
    )


@pytest.mark.parametrize("camera_first", [True, False])
def test_a_depth_cameras_topics_are_left_to_it(rig, camera_first):
    def depth_camera():
        return rig.publisher("depth/camera_info", CameraInfo), rig.publisher("depth/image")

    latched_info(rig)
    camera = rig.publisher()
    if camera_first:
        depth_camera()
    rig.start(metric_depth=True, fixed_range=2.0)
    theirs = [rig.listen(topic) for topic in ("depth/camera_info", "depth/image", "depth/points")]
    if not camera_first:
        rig.exchange(camera, FRAME, "depth/camera_info")
        depth_camera()
        rig.says("restored/depth/")
        for messages in theirs:
            messages.clear()
    rig.listen("restored/depth/camera_info", kind=CameraInfo)
    ours = "restored/depth/image", "restored/depth/camera_info", "depth/preview"
    depth, info, _ = rig.exchange(camera, FRAME, *ours)
    assert (depth.width, theirs) == (info.width, [[], [], []])
    assert rig.says("restored/depth/").level == OK
    rig.until(lambda: rig.probe.count_publishers("depth/camera_info") == 1)


def test_any_other_publisher_on_an_output_is_a_warning(running):
    running.listen("restored/image")
    running.publisher("restored/image")
    assert running.says("also publishes /restored/image").level == WARN


def test_jpeg_quality_and_width_change_live(running):
    camera = running.publisher()
    restored, fine = running.exchange(camera, FRAME, "restored/image", JPEG)
    assert difference(cv2.imdecode(np.array(fine.data), cv2.IMREAD_COLOR), pixels(restored)) < 4
    running.change(jpeg_quality=5)
    assert len(running.exchange(camera, FRAME, JPEG).data) < len(fine.data)
    running.change(jpeg_max_width=64)
    narrow = running.exchange(camera, FRAME, JPEG)
    assert cv2.imdecode(np.array(narrow.data), cv2.IMREAD_COLOR).shape == (48, 64, 3)


def test_the_rate_cap_holds_for_topside_topics_alone(running):
    topics = "restored/image", JPEG, "depth/preview", "backscatter/image"
    camera = running.publisher()
    running.exchange(camera, FRAME, *topics)
    running.change(topside_max_rate=0.001)  # one frame in a quarter of an hour
    first = running.exchange(camera, FRAME).header.stamp.sec
    for _ in range(10):
        running.exchange(camera, FRAME)
    for topic in topics[1:]:
        assert not [each for each in running.listen(topic) if each.header.stamp.sec > first]


def test_a_stalled_subscriber_does_not_stall_the_node(running):
    camera, frame = running.publisher(), image(cameras.scene(360, 480))
    viewer = running.run(PEER, "viewer", "restored/image", "reliable")
    running.until(viewer.log, lambda: running.send(camera, frame))
    viewer.send_signal(signal.SIGSTOP)
    try:
        for _ in range(20):
            running.exchange(camera, frame)
        assert running.status().frames_failed == 0  # as when a writer gives up waiting
    finally:
        viewer.send_signal(signal.SIGCONT)
        viewer.terminate()


def displays(layout):
    file = yaml.safe_load((shipped("config") / layout).read_text())
    return file["Visualization Manager"]["Displays"]


@pytest.mark.parametrize("layout", ["restore.rviz", "topside.rviz"])
def test_each_rviz_display_matches_its_publisher(running, layout):
    running.publisher(qos=BEST_EFFORT)
    running.publisher("known/points", PointCloud2, BEST_EFFORT)
    for display in displays(layout):
        settings = display["Topic"]
        topic = settings["Value"]
        policy = {k: v.upper().replace(" ", "_") for k, v in settings.items() if "Policy" in k}
        qos = QoSProfile(
            depth=settings["Depth"],
            history=HistoryPolicy[policy["History Policy"]],
            reliability=ReliabilityPolicy[policy["Reliability Policy"]],
            durability=DurabilityPolicy[policy["Durability Policy"]],
        )
        # rviz's Image display picks its transport by the topic's last word.
        kind = "Compressed" * topic.endswith("/compressed") + display["Class"].split("/")[1]
        (offer,) = running.until(lambda t=topic: running.probe.get_publishers_info_by_topic(t))
        assert offer.topic_type == f"sensor_msgs/msg/{kind}"
        assert qos_check_compatible(offer.qos_profile, qos)[0] != QoSCompatibility.ERROR


def test_the_topside_layout_shows_only_capped_topics():
    topics = {display["Topic"]["Value"] for display in displays("topside.rviz")}
    assert topics == {JPEG, "depth/preview", "backscatter/image"}
