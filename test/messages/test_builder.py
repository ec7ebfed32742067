import numpy as np
from recordings import ROS2, header

from uw_restore_ros.messages.builder import Builder


def test_every_colour_survives_a_reader_that_takes_rgb_for_a_float():
    bgr = np.random.default_rng(0).integers(0, 256, (16, 256, 3), np.uint8)
    bgr[..., 2] = np.arange(256)
    cloud = Builder.for_rosbags(ROS2).cloud(header(ROS2, 0), np.ones(bgr.shape, np.float32), bgr)
    floats = cloud.data.view(np.float32).reshape(-1, 4)
    assert np.isfinite(floats).all()
    colours = np.array(floats[:, 3].tolist(), np.float32).view(np.uint8)
    assert np.array_equal(colours.reshape(16, 256, 4)[..., :3], bgr)
