"""A camera's calibration, and what becomes of it when the picture is resized (REP 104)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.kinds import CameraInfo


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
    def from_message(cls, info: CameraInfo) -> "Calibration":
        """Read a ROS 2 CameraInfo, folding in its region and binning."""
        matrices = (_floats(values) for values in (info.d, info.k, info.r, info.p))
        sent, roi = cls(info.width, info.height, info.distortion_model, *matrices), info.roi
        if roi.width and roi.height:
            sent = sent._mapped(roi.width, roi.height, (1, 1), (-roi.x_offset, -roi.y_offset))
        return sent.resized(
            sent.width // (info.binning_x or 1), sent.height // (info.binning_y or 1)
        )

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
        same_shape = abs(self.width * height - self.height * width) <= 0.02 * self.width * height
        return same_shape or not self.calibrated

    def fitting(self, width: int, height: int) -> str:
        """What to tell the user, if frames of this size are not what was calibrated."""
        if not self.calibrated or (width, height) == (self.width, self.height):
            return ""
        made_for, frames = f"The calibration is for {self.width}x{self.height}", f"{width}x{height}"
        if self.fits(width, height):
            return f"{made_for} and is scaled to {frames}, which is wrong if the camera crops."
        return f"{made_for}, another shape than {frames}, so no CameraInfo is given."

    def resized(self, width: int, height: int) -> "Calibration":
        if not self.calibrated or (width, height) == (self.width, self.height):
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


def _floats(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(float(value) for value in values)
