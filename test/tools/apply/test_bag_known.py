import numpy as np
import pytest
from applying import apply
from pictures import dive, dive_range
from recordings import ROS2, START, camera_info, header, image, make_bag, messages, read_bag

from uw_restore_ros.media.bags import Bag, Topic

SIZE = 96, 128


def depth(index):
    return np.float32(dive_range(*SIZE) * (1 + index / 10))


def reading(index):
    """As Humble has it."""
    beam = ROS2.types["sensor_msgs/msg/Range"](header(ROS2, index), 0, 0.1, 0.1, 50, 2 + index)
    beam.header.frame_id = "dvl"
    return beam


def recorded(path, topic, make, storage="MCAP", info=True):
    """Each frame's distances are recorded two frames after it."""
    records = []
    for index in range(6):
        time = START + index * 10**8
        records.append(("/cam/image_raw", time, image(ROS2, index, dive(*SIZE))))
        records += [("/cam/camera_info", time + 1, camera_info(ROS2, index, *SIZE))] * info
        records.append((topic, time + 2 * 10**8 + 2, make(index)))
    return make_bag(path, sorted(records, key=lambda record: record[1]), storage)


def depth_image(index):
    return image(ROS2, index, depth(index), "32FC1")


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_a_bag_with_known_depth_gets_metres_and_a_cloud(tmp_path, storage):
    source = recorded(tmp_path / "in", "/cam/known/depth", depth_image, storage)
    out = tmp_path / "out"
    assert "6 frames of /cam/image_raw have metres" in apply(source, out)
    depths, clouds = messages(out, "/cam/depth/image"), messages(out, "/cam/depth/points")
    assert len(depths) == len(clouds) == len(messages(out, "/cam/water/visibility")) == 6
    for index, ((_, metres), (_, cloud)) in enumerate(zip(depths, clouds, strict=True)):
        metres = metres.data.view(np.float32).reshape(SIZE)
        assert np.nanmedian(np.abs(metres / depth(index) - 1)) < 0.005
        assert np.array_equal(cloud.data.view(np.float32)[2::4], metres[np.isfinite(metres)])


def test_any_topic_can_be_named_and_its_frame_must_be_known(tmp_path):
    source = recorded(tmp_path / "in", "/dvl/beam", reading)
    apply(source, tmp_path / "plain")
    assert "/cam/depth/image" not in read_bag(tmp_path / "plain")[0]
    assert "dvl/beam" in apply(source, tmp_path / "a", "--known", "/dvl/bean", status=1)
    assert "needs known" in apply(source, tmp_path / "a", "--maps", "cloud", status=1)
    assert "'dvl' is unknown" in apply(source, tmp_path / "b", "--known", "dvl/beam", status=1)

    options = "--known", "/dvl/beam", "--mounts", "dvl 0.5 0 0 0 0 0", "--maps", "metres"
    apply(source, out := tmp_path / "out", *options)
    assert "/cam/depth/points" not in read_bag(out)[0]
    on_axis = [
        m.data.view(np.float32).reshape(SIZE)[48, 64] for _, m in messages(out, "/cam/depth/image")
    ]
    assert np.allclose(on_axis, 2.5 + np.arange(6), rtol=0.01)


def test_metres_need_a_calibration_and_the_rest_is_still_written(tmp_path):
    source = recorded(tmp_path / "in", "/cam/known/depth", depth_image, info=False)
    assert "no calibration" in apply(source, tmp_path / "out", status=1)
    assert len(messages(tmp_path / "out", "/cam/restored/image")) == 6


def test_a_range_is_read_with_or_without_its_variance():
    topic = Topic("/range", "sensor_msgs/msg/Range")
    humble = bytes(ROS2.serialize_cdr(reading(1), topic.type))
    for data in humble, humble + np.float32(0.5).tobytes():
        assert Bag.message(topic, data).range == 3
