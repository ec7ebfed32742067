"""Restore a BlueROV's network stream. Takes every argument of restore.launch.py."""

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription

from launch import LaunchDescription
from uw_restore_ros.paths import shipped


def generate_launch_description() -> LaunchDescription:
    stream = DeclareLaunchArgument(
        "stream",
        # Only one program can receive on a port, and 5600 is the pilot's.
        default_value="udp://0.0.0.0:5700",
        description="udp://0.0.0.0:PORT for video sent here, or an rtsp:// address.",
    )
    restore = IncludeLaunchDescription(str(shipped("launch") / "restore.launch.py"))
    return LaunchDescription([stream, restore])
