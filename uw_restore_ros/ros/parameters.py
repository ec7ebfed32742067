"""The node's parameters: defaults, descriptions and limits."""

from dataclasses import Field, dataclass, field, fields, replace
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from uw_restore_ros.engine.backends import BACKENDS
from uw_restore_ros.errors import RestoreError


def _setting(default: Any, about: str, *allowed: Any, live: bool = True) -> Any:
    """`allowed` is a number's two limits, or a string's choices."""
    return field(default=default, metadata={"about": about, "allowed": allowed, "live": live})


@dataclass(frozen=True)
class Settings:
    model: str = _setting("hybrur-rt", "A shipped model's name, or an ONNX file.")
    backend: str = _setting("auto", "What runs the model.", "auto", *BACKENDS)
    threads: int = _setting(0, "CPU threads; 0 chooses.", 0, 64)
    strength: float = _setting(1.0, "How much water to take out; 0 gives the input back.", 0.0, 1.0)
    smoothing: float = _setting(1.0, "Time constant of the water, seconds; 0 is off.", 0.0, 60.0)

    transport: str = _setting("auto", "Which camera topic to read.", "auto", "raw", "compressed")
    input_qos: str = _setting(
        "auto", "Reliability of the camera subscription.", "auto", "reliable", "best_effort"
    )
    significant_bits: int = _setting(16, "Low bits in use in 16-bit frames.", 8, 16)
    calibration_file: str = _setting(
        "", "Path or URL of a file that replaces camera_info.", live=False
    )
    calibration_camera: str = _setting("", "Which camera, if that file holds several.", live=False)
    stream: str = _setting("", "udp://ADDRESS:PORT or rtsp://... replaces image_raw.", live=False)
    stream_delay: float = _setting(0.0, "Seconds from exposure to a stream's arrival.", 0.0, 10.0)
    frame_id: str = _setting("camera_optical_frame", "frame_id of a stream's frames.")

    jpeg_quality: int = _setting(80, "Quality of restored/image/compressed.", 1, 100)
    jpeg_max_width: int = _setting(0, "Its greatest width; 0 is the camera's.", 0, 65500)
    topside_max_rate: float = _setting(
        0.0, "Greatest rate of the JPEG, preview and backscatter, Hz; 0 is no cap.", 0.0, 1000.0
    )

    metric_depth: bool = _setting(False, "Offer depth/image and depth/points.", live=False)
    range_frame: str = _setting(
        "", "frame_id of a range sensor that looks along the optical axis; empty is the image's."
    )
    range_tolerance: float = _setting(
        0.2, "Greatest gap between the stamps of a reading and a frame, seconds.", 0.0, 10.0
    )
    fixed_range: float = _setting(
        0.0, "Metres to the scene along the optical axis; 0 reads the range topic.", 0.0, 1000.0
    )

    autostart: bool = _setting(True, "Configure and activate at start-up.", live=False)
    diagnostics_period: float = _setting(1.0, "Seconds between reports.", 0.05, 60.0, live=False)

    def changed(self, values: dict[str, Any]) -> "Settings":
        """Return a copy with those of `values` that are settings, or raise RestoreError."""
        ours = (setting for setting in fields(self) if setting.name in values)
        return replace(self, **{each.name: _checked(each, values[each.name]) for each in ours})


def declare(node: Node) -> Settings:
    """Declare every parameter, and return the values that the node was started with."""
    values = {}
    for setting in fields(Settings):
        try:
            parameter = node.declare_parameter(setting.name, setting.default, _describe(setting))
        except ParameterException as error:
            raise RestoreError(f"Bad parameter {setting.name}: {error}") from error
        values[setting.name] = parameter.value
    return Settings().changed(values)


def _describe(setting: Field) -> ParameterDescriptor:
    allowed = setting.metadata["allowed"]
    descriptor = ParameterDescriptor(
        description=setting.metadata["about"], read_only=not setting.metadata["live"]
    )
    if setting.type is float:
        descriptor.dynamic_typing = True  # or `strength:=1` would be refused as an integer
        low, high = allowed
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif setting.type is int:
        descriptor.integer_range = [IntegerRange(from_value=allowed[0], to_value=allowed[1])]
    elif allowed:
        descriptor.additional_constraints = f"One of {', '.join(allowed)}."
    return descriptor


def _checked(setting: Field, value: Any) -> Any:
    """Check what rclpy does not: NaN, a float given as another type, and a string's choices."""
    allowed = setting.metadata["allowed"]
    if setting.type is float:
        low, high = allowed
        if type(value) not in (int, float) or not low <= value <= high:
            raise RestoreError(f"{setting.name} must be from {low:g} to {high:g}, not {value!r}.")
        return float(value)
    if setting.type is str and allowed and value not in allowed:
        raise RestoreError(f"{setting.name} must be one of {', '.join(allowed)}, not {value!r}.")
    return value
