"""Video frames to BGR and back (ITU-T H.273).

FFmpeg's own conversion either darkens by a level or two, or takes several times as long.
"""

import re
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from uw_restore_ros.media.video.yuv_kernels import from_420, to_420

# The luma weights of red and blue, by H.273's number for the matrix.
BT709, BT601 = 1, 6
WEIGHTS = {
    BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}


def matrix_in_use(tag: int, height: int) -> int:
    """Return the matrix that `tag` names. Without one, players go by the size."""
    return tag if tag in WEIGHTS else BT709 if height > 576 else BT601


def is_full_range(frame: av.VideoFrame) -> bool:
    return frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")


def to_bgr(frame: av.VideoFrame) -> np.ndarray:
    """Return uint8, or uint16 at full scale for a frame of more than 8 bits."""
    deep = _bits(frame) > 8
    if frame.format.is_rgb or frame.format.has_palette or frame.format.name.startswith("gray"):
        return frame.to_ndarray(format="bgr48le" if deep else "bgr24")
    if not re.fullmatch(r"yuv[aj]?\d+p(\d+le)?", frame.format.name):
        frame = frame.reformat(format="yuv444p16le" if deep else "yuv444p")
    height, width = frame.height, frame.width
    matrix = np.linalg.inv(_bgr_to_yuv(frame, matrix_in_use(frame.colorspace, height)))[:3]
    if _is_usual(frame):
        bgr = np.empty((height, 3 * width), np.uint8)
        from_420(*_padded_planes(frame), matrix.astype(np.float32), bgr)
        return bgr.reshape(height, width, 3)
    luma, *chroma = _planes(frame)
    # Repeated rather than interpolated, so that `from_bgr` gives back the very same samples.
    rows, columns = chroma[0].shape
    size = columns * -(-width // columns), rows * -(-height // rows)
    full = (cv2.resize(plane, size, interpolation=cv2.INTER_NEAREST) for plane in chroma)
    yuv = cv2.merge([luma, *(plane[:height, :width] for plane in full)])
    return cv2.transform(yuv, matrix)


def from_bgr(bgr: np.ndarray, layout: str, matrix: int, full_range: bool) -> av.VideoFrame:
    """Return a frame in a planar `layout`: of 8 bits for uint8, and of more for uint16."""
    frame = av.VideoFrame(bgr.shape[1], bgr.shape[0], layout)
    frame.color_range = ColorRange.JPEG if full_range else ColorRange.MPEG
    affine = _bgr_to_yuv(frame, matrix)[:3]
    if _is_usual(frame):
        rows = np.ascontiguousarray(bgr).reshape(len(bgr), -1)
        to_420(rows, affine.astype(np.float32), *_padded_planes(frame))
        return frame
    yuv = cv2.transform(bgr, affine)
    if _bits(frame) > 8 and full_range:  # pure red or blue rounds to one above the top
        np.minimum(yuv, 2 ** _bits(frame) - 1, out=yuv)
    for samples, plane in zip(cv2.split(yuv), _planes(frame), strict=True):
        cv2.resize(samples, plane.shape[::-1], dst=plane, interpolation=cv2.INTER_AREA)
    return frame


def _bits(frame: av.VideoFrame) -> int:
    return frame.format.components[0].bits


def _is_usual(frame: av.VideoFrame) -> bool:
    return frame.format.name in ("yuv420p", "yuvj420p") and not (frame.width | frame.height) % 2


def _padded_planes(frame: av.VideoFrame) -> list[np.ndarray]:
    sample = np.dtype(np.uint16 if _bits(frame) > 8 else np.uint8)
    planes: Any = frame.planes[:3]
    return [np.frombuffer(one, sample).reshape(one.height, -1) for one in planes]


def _planes(frame: av.VideoFrame) -> list[np.ndarray]:
    pairs = zip(_padded_planes(frame), frame.planes, strict=False)
    return [samples[:, : plane.width] for samples, plane in pairs]


def _bgr_to_yuv(frame: av.VideoFrame, matrix: int) -> np.ndarray:
    """Return the 4x4 affine map from full-scale BGR to the frame's samples."""
    red, blue = WEIGHTS[matrix]
    y = np.array([blue, 1 - red - blue, red])
    u, v = ([1, 0, 0] - y) / (2 - 2 * blue), ([0, 0, 1] - y) / (2 - 2 * red)
    step = 2 ** (_bits(frame) - 8)
    if is_full_range(frame):
        black, spans = 0, [256 * step - 1] * 3
    else:
        black, spans = 16 * step, [219 * step, 224 * step, 224 * step]
    affine = np.eye(4)
    affine[:3, :3] = np.diag(spans) @ [y, u, v] / (65535 if step > 1 else 255)
    affine[:3, 3] = black, 128 * step, 128 * step
    return affine
