import cameras
import numpy as np
import plain_model
import pytest
from rosbags.typesys import Stores, get_typestore

from uw_restore_ros import Restorer
from uw_restore_ros.messages import outputs
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.calibration_file import read_calibration

STORE = get_typestore(Stores.ROS2_HUMBLE)
HEADER = STORE.types["std_msgs/msg/Header"](
    STORE.types["builtin_interfaces/msg/Time"](3, 4), "lens"
)


@pytest.fixture(scope="module")
def restorer(tmp_path_factory):
    model = plain_model.write(tmp_path_factory.mktemp("model"))
    return Restorer(model, "cpu", threads=1, smoothing=0)


def test_rosbags_and_rclpy_carry_the_same_messages(restorer, tmp_path):
    import sensor_msgs.msg
    from rclpy.serialization import deserialize_message, serialize_message
    from std_msgs.msg import Header

    (tmp_path / "front.yaml").write_text(cameras.CALIBRATION_FILE)
    calibration = read_calibration(tmp_path / "front.yaml")
    header = deserialize_message(bytes(STORE.serialize_cdr(HEADER, HEADER.__msgtype__)), Header)

    def build(builder, header):
        every = outputs.Outputs(builder, restorer.restore).messages
        return dict(every(cameras.scene(), header, outputs.TOPICS, calibration, 2.0))

    for_bags = build(Builder.for_rosbags(STORE), HEADER)
    for_dds = build(Builder.for_rclpy(sensor_msgs.msg), header)
    assert for_bags.keys() == for_dds.keys() == outputs.TOPICS.keys()
    for topic, message in for_bags.items():
        kind = f"sensor_msgs/msg/{outputs.TOPICS[topic]}"
        sent = STORE.deserialize_cdr(serialize_message(for_dds[topic]), kind)
        assert STORE.serialize_cdr(sent, kind) == STORE.serialize_cdr(message, kind), topic


def test_the_engine_renders_into_the_message_and_only_when_needed(restorer):
    results = []

    def restore(*arguments, **options):
        results.append(restorer.restore(*arguments, **options))
        return results[-1]

    build = outputs.Outputs(Builder.for_rosbags(STORE), restore).messages
    ((_, message),) = build(cameras.scene(), HEADER, {outputs.RESTORED})
    assert np.shares_memory(message.data, results[-1].image)
    assert "depth" not in vars(results[-1])
    ((topic, _),) = build(cameras.scene(), HEADER, {outputs.PREVIEW})
    assert (topic, results[-1].image.size) == (outputs.PREVIEW, 0)
