"""Show a vehicle's compressed and small topics in rviz, at the other end of the tether."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from uw_restore_ros.paths import shipped
from uw_restore_ros.ros.layouts import remappings


def rviz(context: LaunchContext) -> list[Node]:
    layout = shipped("config") / "topside.rviz"
    rules = remappings(layout, context.launch_configurations["namespace"])
    return [
        Node(package="rviz2", executable="rviz2", arguments=["-d", str(layout)], remappings=rules)
    ]


def generate_launch_description() -> LaunchDescription:
    namespace = DeclareLaunchArgument(
        "namespace", default_value="", description="Namespace of the vehicle's node."
    )
    return LaunchDescription([namespace, OpaqueFunction(function=rviz)])
