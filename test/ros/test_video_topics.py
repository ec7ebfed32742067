"""Cameras that publish video, or image_transport's other formats."""

from array import array
from queue import SimpleQueue

import cameras
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from recordings import packets, picture
from rig import SCENE, compressed, difference, pixels
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header
from waiting import DEADLINE, until

from uw_restore_ros.live.tally import Tally
from uw_restore_ros.messages.packets import VideoPacket
from uw_restore_ros.ros import topic_video

PARAMETERS = {"strength": 0.0}
PICTURES = [picture(64, 96, 8 * index) for index in range(20)]


@pytest.mark.parametrize(("codec", "label"), [("libx264", "h264"), ("libx265", "h265")])
def test_a_late_join_waits_for_a_key_frame_and_a_burst_ends_in_the_right_picture(
    running, codec, label
):
    coded = [compressed(data, label) for _, data in packets(PICTURES, codec, key_interval=20)]
    heard = running.listen("restored/image")
    camera = running.publisher("image_raw/compressed", CompressedImage)
    running.says("no key frame", lambda: running.send(camera, coded[7]))
    assert not heard

    def burst():
        for index, message in enumerate(coded):
            message.header.stamp.nanosec = index
            running.send(camera, message)

    running.until(lambda: any(each.header.stamp.nanosec == 19 for each in heard), burst)
    for each in heard:
        assert difference(pixels(each), PICTURES[each.header.stamp.nanosec]) < 3


def test_the_zstd_topic_is_found_beside_the_cameras_name(running):
    frame = compressed(cameras.zstd(cameras.raw_fields(SCENE, "rgb8")), "zstd")
    answer = running.exchange(running.publisher("image_raw/zstd", CompressedImage), frame)
    assert np.array_equal(pixels(answer), SCENE)


@pytest.mark.parametrize(
    ("package", "topic"),
    [
        ("foxglove_msgs", "image_raw/foxglove"),
        ("foxglove_msgs", "image_raw"),
        ("ffmpeg_image_transport_msgs", "image_raw/ffmpeg"),
    ],
)
def test_video_types_are_taken_where_they_are_installed(running, package, topic):
    types = pytest.importorskip(f"{package}.msg")
    data, stamp = array("B", packets(PICTURES[:1])[0][1]), Time(sec=7)
    if package == "foxglove_msgs":
        message = types.CompressedVideo(timestamp=stamp, frame_id="lens", data=data, format="h264")
    else:
        header = Header(stamp=stamp, frame_id="lens")
        message = types.FFMPEGPacket(header=header, data=data, encoding="libx264")
    heard, camera = running.listen("restored/image"), running.publisher(topic, type(message))
    answer = running.until(lambda: heard, lambda: camera.publish(message))[0]
    assert (answer.header.stamp.sec, answer.header.frame_id) == (7, "lens")
    assert difference(pixels(answer), PICTURES[0]) < 3


@pytest.mark.parametrize("cause", ["lag", "no listener"])
def test_after_a_gap_the_picture_returns_with_the_next_key_frame(monkeypatch, cause):
    shown, tally = SimpleQueue(), Tally()
    video = topic_video.TopicVideo(lambda index, decode: shown.put((index, decode())), tally)
    coded = [VideoPacket(index, "h264", data) for index, data in packets(PICTURES[:7])]
    monkeypatch.setattr(topic_video, "_BEHIND", DEADLINE)
    video.put(coded[0])
    assert shown.get(timeout=DEADLINE)[0] == 0
    if cause == "lag":
        with monkeypatch.context() as patch:
            patch.setattr(topic_video, "_BEHIND", -1)
            video.put(coded[1])
            until(lambda: tally.lately("behind"))
    else:
        video.interrupt()
    for packet in coded[2:]:
        video.put(packet)
    index, bgr = shown.get(timeout=DEADLINE)
    assert index == 5 and difference(bgr, PICTURES[5]) < 3
