"""Decoding of Image and CompressedImage messages, whether from rclpy or from rosbags."""

import io
from collections import defaultdict
from contextlib import suppress
from typing import cast

import cv2
import numpy as np
from PIL.Image import DecompressionBombError
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS
from uw_restore_ros.messages.deflated import Deflated
from uw_restore_ros.messages.kinds import CameraMessage, Image
from uw_restore_ros.messages.packets import label_of
from uw_restore_ros.samples import BitDepth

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

_JPEG, _PNG, _ANNEX_B = b"\xff\xd8", b"\x89PNG\r\n\x1a\n", b"\0\0\0\1"
_TIFF = (b"II*\0", b"MM\0*")
_JPEG_TAGS = (b"JFIF", b"Exif", b"AVI1")
_COLOUR_ENCODINGS = ("rgb", "bgr", "bayer", "yu", "uyvy", "nv")  # how their names begin

Stored = tuple[np.ndarray, int | None]  # samples, and their conversion to BGR


class Decoder:
    """Decodes the frames of one camera, and keeps what they have shown of it."""

    def __init__(self, bits: int = 0) -> None:
        """`bits` is how many low bits of a 16-bit sample are in use. 0 recognises that."""
        self.depth = BitDepth(bits)  # of the last frame
        self.lost_colour = ""  # how the last frame came to be grey, if its camera is not
        self._depths: defaultdict[str, BitDepth] = defaultdict(lambda: BitDepth(bits))

    def decode(self, message: CameraMessage) -> np.ndarray:
        """Return the picture as HxWx3 BGR or HxW grey, in uint8 or in uint16 at full scale.

        The array may be a view of the message, with padded rows. Raises RestoreError for a frame
        that cannot be read.
        """
        data = np.frombuffer(message.data, np.uint8)
        if not data.size:
            raise RestoreError("The frame is empty.")
        label = label_of(message)
        if hasattr(message, "step"):
            samples, conversion = _unpacked(data, cast(Image, message), label)
        elif "zstd" in label:
            image = Deflated.read(data.tobytes())
            _check_size(image.width, image.height)
            label = image.encoding.lower()
            samples, conversion = _unpacked(image.inflated(), image, label)
        else:
            samples, conversion = _decompressed(data.tobytes(), label)
        self.depth = self._depths[label if samples.dtype == np.uint16 else ""]
        pixels = _to_bgr(samples, conversion, self.depth)
        self.lost_colour = ""
        if pixels.ndim == 2 and label.startswith(_COLOUR_ENCODINGS):
            self.lost_colour = (
                f"A colour camera's frames were compressed to grey ({label[:60]}). Use its raw "
                "topic, or set it to rgb8 or bgr8."
            )
        return pixels


def decode(message: CameraMessage, *, bits: int = 0) -> np.ndarray:
    """Decode a frame on its own."""
    return Decoder(bits).decode(message)


def _unpacked(data: np.ndarray, message: Image | Deflated, encoding: str) -> Stored:
    if _holds_a_file(data):  # as from usb_cam, which labels raw MJPEG as yuv422
        return _decompressed(data.tobytes(), encoding)
    if encoding not in ENCODINGS:
        raise RestoreError(
            f"Unknown encoding {message.encoding[:40]!r}. "
            "Set the camera to RGB, BGR, mono, Bayer or YUV."
        )
    _check_size(message.width, message.height)
    if encoding in _PACKED:
        return _packed(data, message, encoding)
    return _planar(data, message, encoding), None


def _holds_a_file(data: np.ndarray) -> bool:
    """Raw pixels may begin as a JPEG does, but do not go on as one."""
    start = data[:10].tobytes()
    if start.startswith(_JPEG + b"\xff"):
        with suppress(SyntaxError, OSError, ValueError, DecompressionBombError):
            return start[6:] in _JPEG_TAGS or bool(JpegImageFile(io.BytesIO(data[: 1 << 17].data)))
    return start.startswith(_PNG)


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


def _check_surplus(data: np.ndarray, height: int, size: int, row: int = 0) -> None:
    """Refuse more than `size` bytes, which are a sign that the rows are not where stated.

    Drivers do round a buffer up with zeros, or with a few further rows of `row` bytes.
    """
    surplus = data[size:]
    whole_rows = row and surplus.size % row == 0 and surplus.size < 64 * row
    if surplus.size and (data.size % height == 0 or (surplus.any() and not whole_rows)):
        raise RestoreError(
            f"The frame has {data.size} bytes, where its height, step and encoding make {size}."
        )


def _packed(data: np.ndarray, message: Image | Deflated, encoding: str) -> Stored:
    size, channels, conversion = _PACKED[encoding]
    height, width = message.height, message.width
    if channels == 2 and width % 2:
        raise RestoreError(f"A {encoding} frame needs an even width, not {width}.")
    if channels == 2 and data[:4].tobytes() == _ANNEX_B:  # which is no colour in YUV
        raise RestoreError(f"The {encoding} frame holds H.264 or H.265. Have its driver decode it.")
    length = width * channels * size
    step = message.step or length
    samples = _rows(data, height, length, step)
    _check_surplus(data, height, step * height, step)
    if size == 2:
        samples = samples.view(">u2" if message.is_bigendian else "<u2")
        samples = np.require(samples, np.uint16, ["ALIGNED"])
    return (samples if channels == 1 else samples.reshape(height, width, channels)), conversion


def _planar(data: np.ndarray, message: Image | Deflated, encoding: str) -> np.ndarray:
    height, width, step = message.height, message.width, message.step or message.width
    planes = 3.0 if encoding == "nv24" else 1.5
    # Some drivers count the chroma in `step`, so that step * height is the whole frame.
    if step * height == data.size and step >= planes * width:
        step = int(step / planes)
    if encoding != "nv24" and (width % 2 or height % 2):
        raise RestoreError(f"An {encoding} frame needs even sides, not {width}x{height}.")
    _check_surplus(data, height, int(step * height * planes))
    if encoding == "nv24":
        luma = _rows(data, height, width, step)
        chroma = _rows(data[step * height :], height, 2 * width, 2 * step)
        return cv2.transform(np.dstack([luma, chroma.reshape(height, width, 2)]), _YUV_TO_BGR)
    return cv2.cvtColor(_rows(data, height * 3 // 2, width, step), _HALF_CHROMA[encoding])


def _decompressed(data: bytes, label: str) -> Stored:
    """Decode by content. The label, as in `rgb8; jpeg compressed bgr8`, gives only the layout."""
    _check_compressed(data, label)
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise RestoreError("The compressed frame is damaged.")
    if pixels.dtype not in (np.uint8, np.uint16):
        raise RestoreError(f"The frame's samples are {pixels.dtype}, not of 8 or 16 bits.")
    stored = label.partition("compressed")[2].strip()
    if data.startswith(_TIFF):  # image_transport leaves those in the camera's order
        stored = stored or label
    if pixels.ndim == 2:
        mosaic = label.startswith("bayer_") and not stored.startswith("mono")
        conversion = _BAYER.get(label[6:10]) if mosaic else None
    else:
        order = "rgb" if stored.startswith("rgb") else "bgr"
        conversion = _LAYOUTS[order + "a" * (pixels.shape[2] == 4)][1]
    return pixels, conversion


def _check_compressed(data: bytes, label: str) -> None:
    """Refuse, from the header alone, what would take too much memory or decode only in part."""
    file, jpeg = io.BytesIO(data), data.startswith(_JPEG)
    try:
        header = _file_kind(data, label)(file)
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


def _file_kind(data: bytes, label: str) -> type[ImageFile]:
    if data.startswith((_JPEG, _PNG)):
        return JpegImageFile if data.startswith(_JPEG) else PngImageFile
    if data.startswith(_TIFF):
        from PIL.TiffImagePlugin import TiffImageFile  # rare, and slow to load

        return TiffImageFile
    raise RestoreError(
        f"The frame (format {label[:60]!r}) is not JPEG, PNG, TIFF, zstd, H.264 or H.265."
    )


def _to_bgr(samples: np.ndarray, conversion: int | None, depth: BitDepth) -> np.ndarray:
    if conversion is None:
        return depth.full_scale(samples)
    if samples.ndim == 3:  # converted first, since alpha tells nothing of the depth
        return depth.full_scale(cv2.cvtColor(samples, conversion))
    if min(samples.shape) < 3:
        raise RestoreError("A Bayer frame needs at least 3x3 pixels.")
    return cv2.cvtColor(depth.full_scale(samples), conversion)
