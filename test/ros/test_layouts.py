import pytest
import rclpy

from uw_restore_ros.paths import shipped
from uw_restore_ros.ros.layouts import remappings


@pytest.mark.parametrize("namespace", ["", "/", "bluerov2/front", "/fleet/bluerov2/front"])
def test_the_topside_layout_reaches_a_node_in_any_namespace(rig, namespace):
    rig.start("-r", f"__ns:=/{namespace.strip('/')}")
    rules = remappings(shipped("config") / "topside.rviz", namespace)
    arguments = ["--ros-args", *(word for rule in rules for word in ("-r", ":=".join(rule)))]
    rviz = rclpy.create_node("rviz", context=rig.probe.context, cli_args=arguments)
    topics = [rviz.resolve_topic_name(shown) for shown, _ in rules]
    rviz.destroy_node()
    assert len(topics) == 3
    rig.until(lambda: all(map(rig.probe.count_publishers, topics)))
