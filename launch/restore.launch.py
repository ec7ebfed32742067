"""Restore one camera. The other launch files include this one."""

from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
    TimerAction,
)
from launch.conditions import IfCondition
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import Action, LaunchContext, LaunchDescription
from uw_restore_ros.live.settings import SETTINGS, refuse_misspellings
from uw_restore_ros.paths import shipped
from uw_restore_ros.ros.arguments import CANNOT_START
from uw_restore_ros.ros.environment import tuning

# Name: default, description.
ARGUMENTS = {
    "namespace": ("", "Namespace of the node and its topics."),
    "image": ("image_raw", "The camera's topic."),
    "range": ("range", "The range sensor's topic."),
    "known_depth": ("known/depth", "A depth image of the camera's view."),
    "known_points": ("known/points", "A point cloud of the camera's view."),
    "known_water": ("known/water", "Another node's water/estimate, to use in place of its own."),
    "params_file": (str(shipped("config") / "restore.yaml"), "The node's parameters."),
    "rviz": ("false", "Show the topics in rviz."),
}
INPUTS = ("image", "range", "known_depth", "known_points", "known_water")
# Each parameter is an argument too. Left empty, params_file decides. Name: type, description.
OVERRIDES = {
    **{name: (type(setting.default), setting.about) for name, setting in SETTINGS.items()},
    "use_sim_time": (bool, "Take the time from /clock."),
}
RESPAWN_DELAY = 1.0  # seconds


def respawn(exited: ProcessExited, context: LaunchContext) -> list[Action]:
    """launch's own respawn cannot tell a crash from a bad setting, and would repeat for ever."""
    if context.is_shutdown:
        return []
    if exited.returncode == CANNOT_START:
        return [LogInfo(msg="uw_restore cannot start, and is not tried again. Its error says why.")]
    # The very command, since any namespace or remapping of an including file is out of scope now.
    again = ExecuteProcess(
        cmd=exited.cmd,
        cwd=exited.cwd,
        env=exited.env,
        prefix="",  # it is in the command already
        name="restore_node",
        output="screen",
        on_exit=respawn,
    )
    return [TimerAction(period=RESPAWN_DELAY, actions=[again])]


def nodes(context: LaunchContext) -> list[Node]:
    typed = [argument.partition(":=")[0] for argument in context.argv]
    refuse_misspellings(typed, [*ARGUMENTS, *OVERRIDES])
    given = context.launch_configurations
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, (kind, _) in OVERRIDES.items()
        if given[name]
    }
    shared = {
        "namespace": given["namespace"],
        "remappings": [(ARGUMENTS[name][0], given[name]) for name in INPUTS],
        "additional_env": tuning(),
    }
    restore = Node(
        package="uw_restore_ros",
        executable="restore_node",
        name="uw_restore",
        parameters=[given["params_file"], overrides],
        output="screen",
        on_exit=respawn,
        **shared,
    )
    fixed_frame = ["-f", given["frame_id"]] if given["frame_id"] else []
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(shipped("config") / "restore.rviz"), *fixed_frame],
        condition=IfCondition(LaunchConfiguration("rviz")),
        **shared,
    )
    return [restore, rviz]


def generate_launch_description() -> LaunchDescription:
    arguments = ARGUMENTS | {name: ("", about) for name, (_, about) in OVERRIDES.items()}
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
