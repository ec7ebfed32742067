"""Decoding of Image and CompressedImage messages, whether from rclpy or from rosbags."""

import io
from typing import Any

import cv2
import numpy as np
from PIL.Image import DecompressionBombError
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS

# OpenCV names a mosaic by its second row, ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{f"bayer_{order}": (1, code) for order, code in _BAYER.items()},
}
# Encoding: bytes a sample, samples a pixel, conversion to BGR.
_PACKED: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *_LAYOUTS[name]) for name in _LAYOUTS for size in (1, 2)},
    **dict.fromkeys(("uyvy", "yuv422"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuy2", "yuv422_yuy2"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    # What cv_bridge calls an OpenCV image when it is not told the encoding.
    "8uc1": (1, *_LAYOUTS["mono"]),
    "8uc3": (1, *_LAYOUTS["bgr"]),
    "8uc4": (1, *_LAYOUTS["bgra"]),
}
_HALF_CHROMA = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
ENCODINGS = frozenset({*_PACKED, *_HALF_CHROMA, "nv24"})

# BT.601 at video range, as in OpenCV's other YUV conversions. It has none for 4:4:4.
_YUV = np.array([[1.164, 2.018, 0.0], [1.164, -0.391, -0.813], [1.164, 0.0, 1.596]])
_YUV_TO_BGR = np.column_stack([_YUV, -_YUV @ (16, 128, 128)])


def decode(message: Any, *, bits: int = 16) -> np.ndarray:
    """Return the picture as HxWx3 BGR or HxW grey, in uint8 or in uint16 at full scale 65535.

    `bits` is how many low bits of a 16-bit sample the camera uses. The array may be a view of
    the message, with padded rows. Raises RestoreError for a frame that cannot be read.
    """
    data = np.frombuffer(message.data, np.uint8)
    if not data.size:
        raise RestoreError("The frame is empty.")
    if hasattr(message, "format"):
        return _decode_compressed(data.tobytes(), message.format.lower(), bits)
    encoding = message.encoding.lower()
    if encoding not in ENCODINGS:
        raise RestoreError(
            f"Unknown encoding {message.encoding[:40]!r}. "
            "Set the camera to RGB, BGR, mono, Bayer or YUV."
        )
    _check_size(message.width, message.height)
    if encoding in _PACKED:
        return _decode_packed(data, message, encoding, bits)
    return _decode_planar(data, message, encoding)


def stamp_seconds(header: Any) -> float:
    return header.stamp.sec + header.stamp.nanosec * 1e-9


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise RestoreError(
            f"The frame claims {width}x{height} pixels; it must have from one pixel to "
            f"{MAX_PIXELS / 1e6:.0f} megapixels."
        )


def _rows(data: np.ndarray, count: int, length: int, step: int) -> np.ndarray:
    """View `count` rows of `length` bytes that start `step` bytes apart."""
    if step < length:
        raise RestoreError(f"The frame's step is {step}, but a row takes {length} bytes.")
    missing = step * (count - 1) + length - data.size
    if missing > 0:
        raise RestoreError(f"The frame is {missing} bytes short of its stated size and encoding.")
    return np.ndarray((count, length), np.uint8, data, strides=(step, 1))


def _decode_packed(data: np.ndarray, message: Any, encoding: str, bits: int) -> np.ndarray:
    size, channels, conversion = _PACKED[encoding]
    height, width = message.height, message.width
    if channels == 2 and width % 2:
        raise RestoreError(f"A {encoding} frame needs an even width, not {width}.")
    length = width * channels * size
    samples = _rows(data, height, length, message.step or length)
    if size == 2:
        samples = samples.view(">u2" if message.is_bigendian else "<u2")
        samples = np.require(samples, np.uint16, ["ALIGNED"])
    pixels = samples if channels == 1 else samples.reshape(height, width, channels)
    return _to_bgr(pixels, conversion, bits)


def _decode_planar(data: np.ndarray, message: Any, encoding: str) -> np.ndarray:
    height, width, step = message.height, message.width, message.step or message.width
    planes = 3.0 if encoding == "nv24" else 1.5
    # Some drivers count the chroma in `step`, so that step * height is the whole frame.
    if step * height == data.size and step >= planes * width:
        step = int(step / planes)
    if encoding == "nv24":
        luma = _rows(data, height, width, step)
        chroma = _rows(data[step * height :], height, 2 * width, 2 * step)
        return cv2.transform(np.dstack([luma, chroma.reshape(height, width, 2)]), _YUV_TO_BGR)
    if width % 2 or height % 2:
        raise RestoreError(f"An {encoding} frame needs even sides, not {width}x{height}.")
    return cv2.cvtColor(_rows(data, height * 3 // 2, width, step), _HALF_CHROMA[encoding])


def _decode_compressed(data: bytes, label: str, bits: int) -> np.ndarray:
    """Decode by content. The label, as in `rgb8; jpeg compressed bgr8`, gives only the layout."""
    _check_compressed(data, label)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise RestoreError("The compressed frame is damaged.")
    stored = label.partition("compressed")[2].strip()
    if pixels.ndim == 2:
        mosaic = label.startswith("bayer_") and not stored.startswith("mono")
        conversion = _BAYER.get(label[6:10]) if mosaic else None
    else:
        order = "rgb" if stored.startswith("rgb") else "bgr"
        conversion = _LAYOUTS[order + "a" * (pixels.shape[2] == 4)][1]
    return _to_bgr(pixels, conversion, bits)


def _check_compressed(data: bytes, label: str) -> None:
    """Refuse, from the header alone, what would take too much memory or decode only in part."""
    jpeg = data.startswith(b"\xff\xd8")
    if not jpeg and not data.startswith(b"\x89PNG"):
        raise RestoreError(f"The frame (format {label[:60]!r}) is neither JPEG nor PNG.")
    file = io.BytesIO(data)
    try:
        header = JpegImageFile(file) if jpeg else PngImageFile(file)
    except DecompressionBombError as error:
        raise RestoreError(
            f"The frame claims more than {MAX_PIXELS // 10**6} megapixels."
        ) from error
    except (SyntaxError, OSError, ValueError) as error:
        raise RestoreError(f"The compressed frame's header is damaged: {error}.") from error
    _check_size(*header.size)
    # libjpeg would fill the missing part with grey.
    if jpeg and data.rfind(b"\xff\xd9", file.tell()) < 0:
        raise RestoreError("The JPEG frame is cut short.")


def _to_bgr(pixels: np.ndarray, conversion: int | None, bits: int) -> np.ndarray:
    if pixels.dtype == np.uint16 and bits < 16:
        pixels = cv2.addWeighted(pixels, 65535 / (2**bits - 1), pixels, 0, 0)  # saturates
    if conversion is None:
        return pixels
    if pixels.ndim == 2 and min(pixels.shape) < 3:
        raise RestoreError("A Bayer frame needs at least 3x3 pixels.")
    return cv2.cvtColor(pixels, conversion)
