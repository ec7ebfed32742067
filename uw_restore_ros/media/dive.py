"""A simulated dive: a real scene of known range, under modelled water, with a panning camera."""

from collections.abc import Iterator
from functools import cache
from importlib import resources

import cv2
import numpy as np

from uw_restore_ros.engine.water import direct_transmission, underwater

SIZE = (1280, 720)
RATE = 30  # Hz
FRAMES = 150

# Clear coastal water, in BGR. The factors are the share of light left after one metre.
VEILING_LIGHT = np.array([0.58, 0.42, 0.04], np.float32)
ATTENUATION = np.array([0.91, 0.89, 0.74], np.float32)
BACKSCATTER = np.array([0.76, 0.78, 0.78], np.float32)
DIVE_DEPTH = np.array(1.5, np.float32)  # metres of water between the sun and the scene

# The scene's calibration, from scikit-image's description of it.
FOCAL_LENGTH = 994.978  # pixels
PRINCIPAL_POINT_DX = 31.086  # pixels
BASELINE = 0.193001  # metres


def flooded_scene() -> tuple[np.ndarray, np.ndarray]:
    """Return the whole scene under water (BGR, 0 to 1) and its range in metres."""
    data = resources.files("skimage") / "data"  # its own reader would load SciPy
    photo = np.frombuffer((data / "motorcycle_left.png").read_bytes(), np.uint8)
    with (data / "motorcycle_disp.npz").open("rb") as file:
        bgr, disparity = np.asarray(cv2.imdecode(photo, cv2.IMREAD_COLOR)), np.load(file)["arr_0"]
    unknown = (~np.isfinite(disparity)).astype(np.uint8)
    disparity = cv2.inpaint(np.where(unknown, 0, disparity), unknown, 2, cv2.INPAINT_NS)
    room = FOCAL_LENGTH * BASELINE / (cv2.medianBlur(disparity, 3) + PRINCIPAL_POINT_DX)
    # The room spans only 2 to 5 m. Stretched, its far wall fades as a reef would.
    z = 1.0 + 2.0 * (room - room.min())
    sunlit = bgr / np.float32(255) * direct_transmission(DIVE_DEPTH, ATTENUATION)
    brighter_above = np.linspace(1.2, 0.75, len(z), dtype=np.float32)[:, None, None]
    veiling_light = VEILING_LIGHT * brighter_above
    return underwater(sunlit, z[..., None], veiling_light, ATTENUATION, BACKSCATTER), z


@cache  # or the picture would stand still each time that the dive starts again
def _backdrop() -> np.ndarray:
    scene = cv2.resize(flooded_scene()[0], None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return np.clip(scene * 255 + 0.5, 0, 255).astype(np.uint8)


def simulated_dive() -> Iterator[tuple[float, np.ndarray]]:
    """Yield (seconds, BGR frame). The camera ends where it began, so the dive loops smoothly."""
    scene = _backdrop().copy()
    width, height = SIZE
    room_x, room_y = scene.shape[1] - width, scene.shape[0] - height
    for index in range(FRAMES):
        turn = 2 * np.pi * index / FRAMES
        x = round(room_x * (0.5 + 0.5 * np.sin(turn)))
        y = round(room_y * (0.45 - 0.15 * np.cos(turn)))
        yield index / RATE, scene[y : y + height, x : x + width]
