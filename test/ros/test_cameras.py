"""Any camera, any QoS."""

from functools import partial

import cameras
import numpy as np
import pytest
from rclpy.qos import ReliabilityPolicy
from rig import BEST_EFFORT, OK, PEER, RELIABLE, SCENE, WARN, compressed, difference, image, pixels
from sensor_msgs.msg import CameraInfo, CompressedImage

from uw_restore_ros import Restorer


def test_the_node_gives_what_the_library_gives_with_the_inputs_header(running):
    running.change(model="hybrur-rt", backend="cpu")
    running.status(lambda status: status.model == "hybrur-rt")
    frame = image()
    frame.header.stamp.nanosec = 123
    topics = "restored/image", "depth/relative", "backscatter/image"
    outputs = running.exchange(running.publisher(), frame, *topics)
    expected = Restorer(backend="cpu", threads=1).restore(SCENE)
    assert [each.encoding for each in outputs] == ["bgr8", "32FC1", "bgr8"]
    assert {(each.header.frame_id, each.header.stamp.nanosec) for each in outputs} == {
        ("lens", 123)
    }
    for each, array in zip(
        outputs, (expected.image, expected.depth, expected.backscatter), strict=True
    ):
        assert np.allclose(pixels(each), array, rtol=1e-3, atol=0.01)


def test_encoding_and_size_may_change_mid_stream(running):
    running.change(strength=0.0, significant_bits=12)
    camera = running.publisher()
    for at, encoding in enumerate(cameras.RAW_ENCODINGS):
        scene = cameras.scene(48 + 2 * at, 96 - 2 * at)
        frame = image(scene, encoding, padding=at % 3, big_endian=at % 4 == 1, bits=12)
        assert difference(pixels(running.exchange(camera, frame)), scene) < 1.2, encoding


def test_the_bit_depth_is_recognised_for_each_camera_and_holds_in_the_dark(running):
    running.change(strength=0.0)
    running.listen("restored/image")
    for bits in (16, 12, 10):
        camera = running.publisher()
        bright = image(SCENE, "bayer_rggb16", bits=bits)
        send = partial(running.send, camera, bright)
        said = "Restoring." + f" Only the low {bits} of 16 bits" * (bits < 16)
        assert running.says(said, send).level == OK
        running.status(action=send)  # by when the node has seen the new publisher
        running.status(action=send)
        for scene in (SCENE, SCENE // 32, SCENE):
            frame = image(scene, "bayer_rggb16", bits=bits)
            assert difference(pixels(running.exchange(camera, frame)), scene) < 1.2
        running.probe.destroy_publisher(camera)
    running.change(significant_bits=16)
    camera = running.publisher()
    running.until(lambda: pixels(running.exchange(camera, bright)).max() < 4)


def test_colour_lost_upstream_is_a_warning(running):
    grey = compressed(cameras.compress(SCENE[..., 1], "jpeg"), "yuyv; jpeg compressed mono8")
    running.exchange(running.publisher("image_raw/compressed", CompressedImage), grey)
    assert running.says("compressed to grey").level == WARN


@pytest.mark.parametrize("encoding", ["mono8", "mono16"])
def test_mono_is_restored_as_grey(running, encoding):
    running.status(lambda status: status.model == "plain")
    restored = pixels(running.exchange(running.publisher(), image(encoding=encoding)))
    assert np.ptp(restored, axis=2).max() == 0
    assert (
        difference(
            restored[..., 1], Restorer(running.model, threads=1).restore(SCENE[..., 1]).image
        )
        < 1
    )


def test_a_camera_with_only_a_compressed_topic(running):
    running.change(strength=0.0)
    camera = running.publisher("image_raw/compressed", CompressedImage, BEST_EFFORT)
    for codec in ("jpeg", "png"):
        frame = compressed(cameras.compress(SCENE, codec), f"rgb8; {codec} compressed bgr8")
        assert difference(pixels(running.exchange(camera, frame)), SCENE) < 1.5
    running.change(transport="raw")
    assert running.says("only a compressed topic").level == WARN


def node_reliability(rig):
    readers = rig.probe.get_subscriptions_info_by_topic("image_raw")
    return [reader.qos_profile.reliability for reader in readers]


def test_qos_follows_a_camera_that_restarts(running):
    running.listen("restored/image")
    assert running.says("no publisher on /image_raw").level == WARN
    for qos in (RELIABLE, BEST_EFFORT, RELIABLE):
        camera = running.publisher(qos=qos)
        running.exchange(camera, image())
        running.until(lambda qos=qos: node_reliability(running) == [qos.reliability])
        running.probe.destroy_publisher(camera)


def test_a_silent_publisher_that_is_still_listed_does_not_decide_the_qos(running):
    running.exchange(running.publisher(qos=BEST_EFFORT), image())
    running.says("no frames arrive")
    running.exchange(running.publisher(), image())
    running.until(lambda: node_reliability(running) == [ReliabilityPolicy.RELIABLE])


def test_a_parameter_overrides_the_qos(running):
    running.change(input_qos="best_effort")
    camera = running.publisher()
    running.exchange(camera, image())
    assert node_reliability(running) == [ReliabilityPolicy.BEST_EFFORT]
    running.probe.destroy_publisher(camera)
    running.publisher(qos=BEST_EFFORT)
    running.change(input_qos="reliable")
    running.says("input_qos is reliable")


def test_best_effort_subscribers_are_served(running):
    running.listen("restored/image", BEST_EFFORT)
    assert running.exchange(running.publisher(), image()).width == SCENE.shape[1]


def test_no_frame_of_an_untuned_reliable_720p_camera_is_lost(rig):
    camera, frame = rig.publisher(), image(cameras.scene(720, 1280))
    rig.start()
    restored = rig.listen("restored/image")
    rig.exchange(camera, frame)
    for _ in range(20):
        rig.send(camera, frame)
        rig.until(lambda: restored[-1].header.stamp == frame.header.stamp)


def test_large_frames_lost_by_dds_are_named(rig):
    rig.start()
    rig.listen("depth/relative")
    rig.run(PEER, "camera", 1920, 1080, 10, "best_effort")
    assert rig.says("DDS loses large frames").level == WARN


def test_two_cameras_by_namespace_and_remapping(rig):
    rig.start("-r", "__ns:=/left", strength=0.0)
    rig.start("-r", "__ns:=/right", "-r", "image_raw:=/dwe/image", strength=0.0)
    other = SCENE[::-1]
    left = rig.publisher("left/image_raw")
    right = rig.publisher("dwe/image/compressed", CompressedImage)
    png = compressed(cameras.compress(other, "png"))
    assert np.array_equal(pixels(rig.exchange(left, image(), "left/restored/image")), SCENE)
    assert np.array_equal(pixels(rig.exchange(right, png, "right/restored/image")), other)
    assert rig.status(node="/right/uw_restore").input == "/dwe/image/compressed"
    rig.until(rig.publisher("dwe/camera_info", CameraInfo).get_subscription_count)
