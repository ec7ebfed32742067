import cameras
import numpy as np
import plain_model
import pytest
from rosbags.typesys import Stores, get_typestore

from uw_restore_ros import Restorer
from uw_restore_ros.engine.known import Known
from uw_restore_ros.live.canvas import restore_onto
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.calibration_file import read_calibration
from uw_restore_ros.messages.outputs import Jpeg, Outgoing

STORE = get_typestore(Stores.ROS2_HUMBLE)
FOR_BAGS = Builder.for_rosbags(STORE)
HEADER = STORE.types["std_msgs/msg/Header"](
    STORE.types["builtin_interfaces/msg/Time"](3, 4), "lens"
)


@pytest.fixture(scope="module")
def restorer(tmp_path_factory):
    model = plain_model.write(tmp_path_factory.mktemp("model"))
    return Restorer(model, "cpu", threads=1, smoothing=0)


def restored(restorer, wanted, builder=FOR_BAGS, header=HEADER, calibration=None):
    outgoing = Outgoing(builder, header, cameras.scene(), wanted, calibration, Jpeg())
    result = restore_onto(outgoing.canvas, restorer, cameras.scene(), 0.0)
    outgoing.finish(result)
    return outgoing, result


def test_rosbags_and_rclpy_carry_the_same_messages(restorer, tmp_path):
    import sensor_msgs.msg
    from rclpy.serialization import deserialize_message, serialize_message
    from std_msgs.msg import Header

    (tmp_path / "front.yaml").write_text(cameras.CALIBRATION_FILE)
    calibration = read_calibration(tmp_path / "front.yaml")
    header = deserialize_message(bytes(STORE.serialize_cdr(HEADER, HEADER.__msgtype__)), Header)

    def build(builder, header):
        outgoing, _ = restored(restorer, topics.TOPICS, builder, header, calibration)
        (metric := outgoing.metric()).measure(Known.of_points([(0.5, 0.7, 2.0)]))
        return {topic: outgoing.message(topic) or metric.message(topic) for topic in topics.TOPICS}

    for_bags = build(FOR_BAGS, HEADER)
    for_dds = build(Builder.for_rclpy(sensor_msgs.msg), header)
    for topic, message in for_bags.items():
        kind = f"sensor_msgs/msg/{topics.TOPICS[topic]}"
        sent = STORE.deserialize_cdr(serialize_message(for_dds[topic]), kind)
        assert STORE.serialize_cdr(sent, kind) == STORE.serialize_cdr(message, kind), topic


def test_the_engine_renders_into_the_message_and_only_when_needed(restorer):
    outgoing, result = restored(restorer, {topics.RESTORED})
    assert np.shares_memory(outgoing.message(topics.RESTORED).data, result.image)
    assert "depth" not in vars(result)
    outgoing, result = restored(restorer, {topics.PREVIEW})
    assert (outgoing.message(topics.PREVIEW).width, result.image.size) == (64, 0)
