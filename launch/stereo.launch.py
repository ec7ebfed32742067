"""Restore a stereo pair: one node in each camera's namespace, both with the left one's water."""

from posixpath import join

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)

from launch import Action, LaunchContext, LaunchDescription
from uw_restore_ros.messages.topics import ESTIMATE
from uw_restore_ros.paths import shipped


def nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    left = join("/", given.get("ros_namespace", ""), given["left"])  # as an including file pushed
    sides = [
        {"namespace": given["left"]},
        {"namespace": given["right"], "known_water": join(left, ESTIMATE)},
    ]
    restore = str(shipped("launch") / "restore.launch.py")
    return [
        GroupAction([IncludeLaunchDescription(restore, launch_arguments=arguments.items())])
        for arguments in sides
    ]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(
            side, default_value=side, description=f"Namespace of the {side} camera's image_raw."
        )
        for side in ("left", "right")
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
