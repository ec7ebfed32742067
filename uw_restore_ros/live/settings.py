"""The one table of settings. Parameters, launch arguments and --help are all made from it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple, TypeVar

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.mounts import parse_mounts

Value = TypeVar("Value", str, int, float, bool)
Adjustment = float | bool  # of a setting that the pilot's page may change
_KINDS = {str: "text, in quotes if it looks like a number", bool: "true or false"}
_SECRET = ("stream", "stream_out")  # they may hold a password


class Setting(NamedTuple):
    default: str | int | float | bool
    about: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]
    live: bool  # or else it is read at start-up only

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        if self.limits:
            whole = "a whole number " * (type(self.default) is int)
            return f"{whole}from {self.limits[0]:g} to {self.limits[1]:g}"
        return f"one of {', '.join(self.choices)}" if self.choices else _KINDS[type(self.default)]

    def accepts(self, value: object) -> bool:
        kind = type(self.default)
        if type(value) is not kind and (type(value), kind) != (int, float):
            return False
        if self.limits and isinstance(value, int | float):
            return self.limits[0] <= value <= self.limits[1]
        return not self.choices or value in self.choices


def _setting(
    default: Value,
    about: str,
    limits: tuple[float, float] | None = None,
    *,
    choices: tuple[str, ...] = (),
    live: bool = True,
) -> Value:
    setting = Setting(default, about, limits, choices, live)
    return field(default=default, metadata={"setting": setting})


@dataclass(frozen=True)
class Settings:
    model: str = _setting("hybrur-rt", "A shipped model's name, or an ONNX file.")
    backend: str = _setting(
        "auto", "What runs the model.", choices=("auto", "tensorrt", "cuda", "cpu")
    )
    threads: int = _setting(0, "CPU threads; 0 chooses.", (0, 64))
    strength: float = _setting(1.0, "How much water to take out; 0 gives the input back.", (0, 1))
    clarity: float = _setting(0.0, "More local contrast, and a lift for dark scenes.", (0, 1))
    mask_file: str = _setting("", "A picture that is black on what to leave out.", live=False)
    smoothing: float = _setting(1.0, "Time constant of the water, seconds; 0 is off.", (0, 60))
    hold_water: bool = _setting(False, "Keep the estimate of the water as it is now.")
    water_file: str = _setting("", "A saved water, in place of the estimate.", live=False)

    transport: str = _setting(
        "auto", "Which camera topic to read.", choices=("auto", "raw", "compressed")
    )
    input_qos: str = _setting(
        "auto",
        "Reliability of the camera subscription.",
        choices=("auto", "reliable", "best_effort"),
    )
    significant_bits: int = _setting(
        0, "Low bits in use in 16-bit frames, 8 or more; 0 recognises 10, 12 and 16.", (0, 16)
    )
    calibration_file: str = _setting(
        "", "Path or URL of a file that replaces camera_info.", live=False
    )
    calibration_camera: str = _setting("", "Which camera, if that file holds several.", live=False)
    stream: str = _setting(
        "",
        "udp://ADDRESS:PORT, rtsp://..., usb:NUMBER, a file or `simulated` replaces image_raw.",
        live=False,
    )
    stream_loop: bool = _setting(False, "Play a file again and again.", live=False)
    stream_credentials_file: str = _setting(
        "", "File that holds USER:PASSWORD for RTSP.", live=False
    )
    stream_delay: float = _setting(0.0, "Seconds from exposure to a stream's arrival.", (0, 10))
    frame_id: str = _setting("camera_optical_frame", "frame_id of a stream's frames.")

    jpeg_quality: int = _setting(80, "Quality of restored/image/compressed.", (1, 100))
    jpeg_max_width: int = _setting(0, "Greatest width of that JPEG; 0 is the camera's.", (0, 65500))
    topside_max_rate: float = _setting(
        0.0, "Greatest rate of the JPEG, preview and backscatter, Hz; 0 is no cap.", (0, 1000)
    )

    stream_out: str = _setting(
        "", "Send H.264 to udp://HOST:PORT or rtsp://..., with commas between.", live=False
    )
    stream_out_bitrate: float = _setting(8.0, "Most Mbit/s of the video sent.", (0.1, 100))
    stream_out_max_width: int = _setting(
        0, "Greatest width of the video sent; 0 is the camera's.", (0, 16384)
    )
    record_file: str = _setting("", "Record to this .mkv, .mp4 or .ts from the start.", live=False)
    record_folder: str = _setting(
        ".", "Where the page's Record button writes, if no file is named.", live=False
    )
    web: str = _setting("", "[HOST:]PORT of the pilot's page.", live=False)
    web_max_width: int = _setting(1280, "Greatest width of the page's picture.", (160, 16384))

    metric_depth: bool = _setting(False, "Offer depth/image and depth/points.", live=False)
    known_frame: str = _setting("", "Another frame_id of the camera, on known/depth or in TF.")
    known_tolerance: float = _setting(
        0.05, "Greatest gap between the stamps of known depth and a frame, seconds.", (0, 10)
    )
    known_wait: float = _setting(0.3, "Seconds that metres may wait for other sensors.", (0, 10))
    mounts: str = _setting("", "Sensors' poses, as FRAME X Y Z ROLL PITCH YAW; ...")
    range_frame: str = _setting(
        "", "frame_id of a range sensor that looks along the optical axis; empty is the image's."
    )
    range_tolerance: float = _setting(
        0.2, "Greatest gap between the stamps of a reading and a frame, seconds.", (0, 10)
    )
    fixed_range: float = _setting(
        0.0, "Metres to the scene along the optical axis; 0 reads the range topic.", (0, 1000)
    )

    autostart: bool = _setting(True, "Configure and activate at start-up.", live=False)
    diagnostics_period: float = _setting(1.0, "Seconds between reports.", (0.05, 60), live=False)

    def __post_init__(self) -> None:
        if type(self.web) is int:  # as ROS reads web:=8700
            object.__setattr__(self, "web", str(self.web))
        for name, setting in SETTINGS.items():
            if not setting.accepts(value := getattr(self, name)):
                given = "" if name in _SECRET else f", not {value!r}"
                raise RestoreError(f"{name} must be {setting.allowed}{given}.")
            object.__setattr__(self, name, type(setting.default)(value))
        parse_mounts(self.mounts)
        if 0 < self.significant_bits < 8:
            raise RestoreError("significant_bits must be from 8 to 16, or 0 to recognise them.")

    def changed(self, values: Mapping[str, object]) -> "Settings":
        """Return a copy with those of `values` that are settings, or raise RestoreError."""
        ours = {name: value for name, value in values.items() if name in SETTINGS}
        return replace(self, **ours)  # type: ignore[arg-type]  # checked as it is made


SETTINGS: dict[str, Setting] = {each.name: each.metadata["setting"] for each in fields(Settings)}


def refuse_misspellings(names: Collection[str], known: Collection[str]) -> None:
    """Raise for a name that is one slip from a known one. Others may be another program's."""
    for name in names:
        for meant in known if name not in known else ():
            if _is_slip(name.lower().replace("-", "_"), meant):
                raise RestoreError(f"There is no parameter {name}. Did you mean {meant}?")


def _is_slip(typed: str, meant: str) -> bool:
    """One letter missing, extra or wrong, or two swapped. `mode` and `stream2` are meant so."""
    ours, theirs = list(typed), list(meant)
    for end in (0, -1):
        while ours and theirs and ours[end] == theirs[end]:
            del ours[end], theirs[end]
    swapped = len(ours) == 2 and ours == theirs[::-1]
    slip = swapped or max(len(ours), len(theirs)) < 2
    return slip and len(typed) > 4 and not "".join(ours).isdigit()
