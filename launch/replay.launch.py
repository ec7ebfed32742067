"""Play a bag or a video through the node. Takes every argument of restore.launch.py."""

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessExit
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchDescription
from uw_restore_ros.paths import shipped
from uw_restore_ros.ros.arguments import CANNOT_START

# The player's parameters. Name: type, default, description.
ARGUMENTS = {
    "bag": (str, None, "A ROS 1 or ROS 2 bag, or a video."),
    "topic": (str, "", "The camera's topic in the bag; empty takes the first colour camera."),
    "rate": (float, "0", "Frames a second; 0 is as recorded."),
    "loop": (bool, "false", "Start again at the end, instead of stopping."),
    "frame_id": (str, "camera_optical_frame", "Given to every frame, and rviz's fixed frame."),
}


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (_, default, about) in ARGUMENTS.items()
    ]
    namespace = DeclareLaunchArgument(
        "namespace",
        default_value="replay",
        description="Keeps the replay apart from a live camera.",
    )
    parameters = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, (kind, _, _) in ARGUMENTS.items()
    }
    player = Node(
        package="uw_restore_ros",
        executable="player_node",
        namespace=LaunchConfiguration("namespace"),
        parameters=[parameters],
        output="screen",
        on_exit=Shutdown(),
    )
    restore = IncludeLaunchDescription(str(shipped("launch") / "restore.launch.py"))
    # The player would wait for ever for a node that cannot start.
    give_up = OnProcessExit(
        on_exit=lambda exited, _: Shutdown() if exited.returncode == CANNOT_START else None
    )
    return LaunchDescription([*declared, namespace, RegisterEventHandler(give_up), restore, player])
