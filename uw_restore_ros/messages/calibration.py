"""A camera's calibration, and what becomes of it when the picture is resized (REP 104)."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from uw_restore_ros.errors import RestoreError


@dataclass(frozen=True)
class Calibration:
    """The fields of CameraInfo, for the picture as it is sent: no binning and no region."""

    width: int
    height: int
    distortion_model: str
    d: tuple[float, ...]
    k: tuple[float, ...]
    r: tuple[float, ...]
    p: tuple[float, ...]

    @classmethod
    def from_message(cls, info: Any) -> "Calibration":
        """Read a ROS 2 CameraInfo. `resized` takes care of binning."""
        matrices = (_floats(values) for values in (info.d, info.k, info.r, info.p))
        whole, roi = cls(info.width, info.height, info.distortion_model, *matrices), info.roi
        if not (roi.width and roi.height):
            return whole
        return whole._mapped(roi.width, roi.height, (1, 1), (-roi.x_offset, -roi.y_offset))

    @classmethod
    def from_file(cls, path: Path) -> "Calibration":
        """Read the YAML file that ROS's camera_calibration writes."""
        try:
            file = yaml.safe_load(path.expanduser().read_bytes())
            if not isinstance(file, dict):
                raise ValueError("it holds no keys")
            calibration = cls(
                width=int(file["image_width"]),
                height=int(file["image_height"]),
                distortion_model=str(file.get("distortion_model", "plumb_bob")),
                d=_floats(file["distortion_coefficients"]["data"]),
                k=_matrix(file, "camera_matrix", 9),
                r=_matrix(file, "rectification_matrix", 9),
                p=_matrix(file, "projection_matrix", 12),
            )
            if not calibration.calibrated:
                raise ValueError("the size and focal lengths must be positive, and all finite")
            calibration.is_fisheye()
        except Exception as error:  # whatever the file holds in place of what is expected
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise RestoreError(
                f"Cannot read the calibration {path}: {cause}. "
                "Give the YAML file that camera_calibration writes."
            ) from error
        return calibration

    @property
    def calibrated(self) -> bool:
        """False for the zeros that an uncalibrated driver publishes."""
        finite = bool(np.isfinite(self.k + self.d).all())
        return finite and min(self.k[0], self.k[4], self.width, self.height) > 0

    def is_fisheye(self) -> bool:
        """Tell OpenCV's two lens models apart. Raises RestoreError for any other."""
        model, count = self.distortion_model, len(self.d)
        if model in ("equidistant", "fisheye") and count == 4:
            return True
        if model in ("plumb_bob", "rational_polynomial", "") and count in (0, 4, 5, 8, 12, 14):
            return False
        raise RestoreError(
            f"The distortion model {model!r} with {count} coefficients is not plumb_bob (5), "
            "rational_polynomial (8) or equidistant (4)"
        )

    def fits(self, width: int, height: int) -> bool:
        """Whether a frame of this size can be the calibrated view, resized and not cropped."""
        return abs(self.width * height - self.height * width) <= 0.02 * self.width * height

    def resized(self, width: int, height: int) -> "Calibration":
        if not self.calibrated:
            return replace(self, width=width, height=height)
        x, y = width / self.width, height / self.height
        # Coordinates count from the first pixel's centre, which resizing moves.
        return self._mapped(width, height, (x, y), ((x - 1) / 2, (y - 1) / 2))

    def _mapped(
        self, width: int, height: int, scale: tuple[float, float], shift: tuple[float, float]
    ) -> "Calibration":
        pixels = np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])
        k, p = (_floats((pixels @ np.reshape(each, (3, -1))).flat) for each in (self.k, self.p))
        return replace(self, width=width, height=height, k=k, p=p)


def _matrix(file: Any, name: str, count: int) -> tuple[float, ...]:
    values = _floats(file[name]["data"])
    if len(values) != count:
        raise ValueError(f"{name} needs {count} numbers, not {len(values)}")
    return values


def _floats(values: Any) -> tuple[float, ...]:
    return tuple(float(value) for value in values)
