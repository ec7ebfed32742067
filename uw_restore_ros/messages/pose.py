"""Poses that take points from a sensor's frame to the camera's optical frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

# From x forward, y left and z up, to x right, y down and z forward (REP 103).
_TO_OPTICAL = np.array([(0, -1, 0), (0, 0, -1), (1, 0, 0)], float)


class Pose(NamedTuple):
    rotation: np.ndarray
    translation: np.ndarray

    @classmethod
    def of_mount(cls, numbers: Sequence[float]) -> "Pose":
        """x, y, z, roll, pitch and yaw, with x along the optical axis, y left and z up."""
        *shift, roll, pitch, yaw = numbers
        rotation = _turned((0, 0, yaw)) @ _turned((0, pitch, 0)) @ _turned((roll, 0, 0))
        return cls(_TO_OPTICAL @ rotation, _TO_OPTICAL @ shift)

    @classmethod
    def of_quaternion(cls, xyzw: Sequence[float], translation: Sequence[float]) -> "Pose":
        length = math.hypot(*xyzw[:3])
        factor = 2 * math.atan2(length, xyzw[3]) / length if length else 0
        return cls(_turned([factor * each for each in xyzw[:3]]), np.array(translation))

    def moved(self, points: np.ndarray) -> np.ndarray:
        """(n, 3), with each coordinate contiguous. `@` would set BLAS's threads spinning."""
        return (np.einsum("ij,jn->in", self.rotation, points.T) + self.translation[:, None]).T


ALONG_THE_AXIS = Pose(_TO_OPTICAL, np.zeros(3))
IN_PLACE = Pose(np.eye(3), np.zeros(3))


def _turned(axis_angle: Sequence[float]) -> np.ndarray:
    return cv2.Rodrigues(np.array(axis_angle, float))[0]
