"""The settings as ROS parameters."""

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from uw_restore_ros.live.settings import SETTINGS, Setting, Settings, refuse_misspellings
from uw_restore_ros.media.streams.address import is_address, parse_address, parse_destinations


def declare(node: Node) -> Settings:
    """Declare every parameter, and return the values that the node was started with."""
    # rclpy's public ways to these declare them, which would publish a stream's password.
    given = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
    unknown = [name for name in given if name not in SETTINGS and not node.has_parameter(name)]
    refuse_misspellings(unknown, [*SETTINGS, "use_sim_time"])
    if unknown:  # a file may be shared with other nodes
        node.get_logger().warning(
            f"Not parameters of this node: {', '.join(unknown)}. See `uw-restore node --help`."
        )
    settings = Settings().changed(given)
    shown = vars(settings).copy()
    shown["stream_out"] = ",".join(map(str, parse_destinations(settings.stream_out)))
    if is_address(settings.stream):
        shown["stream"] = str(parse_address(settings.stream, settings.stream_credentials_file))
    for name, setting in SETTINGS.items():
        node.declare_parameter(name, shown[name], _describe(setting), ignore_override=True)
    return settings


def _describe(setting: Setting) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(description=setting.about, read_only=not setting.live)
    if setting.limits and isinstance(setting.default, float):
        descriptor.dynamic_typing = True  # or `strength 1` would be refused as an integer
        low, high = map(float, setting.limits)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif setting.limits:
        low, high = setting.limits
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
    elif setting.choices:
        descriptor.additional_constraints = f"Must be {setting.allowed}."
    return descriptor
