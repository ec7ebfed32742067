"""Arrays to sensor_msgs messages, with the classes of either rclpy or rosbags."""

import struct
from array import array
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import cv2
import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.kinds import CompressedImage, Header, Image, Message, Payload

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

Filled = TypeVar("Filled", bound=Payload)
_FLOAT32 = 7  # sensor_msgs/PointField
_DEPTH_LEVELS = 8191  # of inverse depth, from the nearest point to infinity
HEADROOM = 256  # spare bytes before a rosbags message's data, to serialise it where it lies


@dataclass(frozen=True)
class Builder:
    message_class: Callable[[str], Callable[..., Any]]  # from a name such as "Image"
    sequence: Callable[[str, Iterable[float]], object]  # as `array.array` takes them

    @classmethod
    def for_rclpy(cls, sensor_msgs: ModuleType) -> "Builder":
        """Build with the classes of the module `sensor_msgs.msg`."""
        return cls(lambda name: getattr(sensor_msgs, name), array)

    @classmethod
    def for_rosbags(cls, typestore: "Typestore") -> "Builder":
        """Build with the classes of a ROS 2 type store."""
        return cls(
            lambda name: typestore.types[f"sensor_msgs/msg/{name}"],
            lambda code, values: np.fromiter(values, code),
        )

    def blank_image(self, header: Header, height: int, width: int) -> tuple[Image, np.ndarray]:
        """Return a bgr8 Image, and its own pixels as an array to draw in."""
        message = self._empty_image(header, height, width, "bgr8", 3 * width)
        return message, _allocate(message, height * width * 3).reshape(height, width, 3)

    def image(self, header: Header, pixels: np.ndarray) -> Image:
        """Copy uint8 BGR or grey into a bgr8 or mono8 Image, or float32 into a 32FC1 one."""
        height, width = pixels.shape[:2]
        grey = "32FC1" if pixels.dtype == np.float32 else "mono8"
        encoding = grey if pixels.ndim == 2 else "bgr8"
        return _filled(self._empty_image(header, height, width, encoding, pixels[0].nbytes), pixels)

    def jpeg(self, header: Header, bgr: np.ndarray, quality: int) -> CompressedImage:
        done, data = cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, quality))
        if not done:
            raise RestoreError("JPEG cannot hold a frame with a side above 65500 pixels.")
        return self.compressed(header, "bgr8; jpeg compressed bgr8", data)

    def png(self, header: Header, grey: np.ndarray) -> CompressedImage:
        return self.compressed(header, "mono8; png compressed ", cv2.imencode(".png", grey)[1])

    def compressed_depth(self, header: Header, depth: np.ndarray) -> CompressedImage:
        """As compressed_depth_image_transport: a PNG of `a / depth + b`, with 0 for unknown."""
        known = np.isfinite(depth) & (depth > 0)
        a = _DEPTH_LEVELS * float(depth[known].min()) if known.any() else 1.0
        levels = np.rint(a / np.where(known, depth, np.inf)).astype(np.uint16)
        data = struct.pack("<iff", 0, a, 0) + cv2.imencode(".png", levels)[1].tobytes()
        return self.compressed(header, "32FC1; compressedDepth png", np.frombuffer(data, np.uint8))

    def compressed(self, header: Header, label: str, data: np.ndarray) -> CompressedImage:
        message = self.message_class("CompressedImage")(
            header=header, format=label, data=self.sequence("B", ())
        )
        return _filled(message, data)

    def camera_info(self, header: Header, calibration: Calibration) -> Message:
        whole = self.message_class("RegionOfInterest")(
            x_offset=0, y_offset=0, height=0, width=0, do_rectify=False
        )
        return self.message_class("CameraInfo")(
            header=header,
            height=calibration.height,
            width=calibration.width,
            distortion_model=calibration.distortion_model,
            d=self.sequence("d", calibration.d),
            k=np.array(calibration.k),
            r=np.array(calibration.r),
            p=np.array(calibration.p),
            binning_x=0,
            binning_y=0,
            roi=whole,
        )

    def cloud(self, header: Header, points: np.ndarray, bgr: np.ndarray) -> Message:
        """Pack HxWx3 float32 points and their colours as PCL's XYZRGB, leaving out NaN."""
        # Readers take `rgb` for a float, which an alpha of 255 would make NaN from red 128 up.
        colours = cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA).view(np.uint32) & 0xFFFFFF
        packed = np.dstack([points.view(np.uint32), colours])[np.isfinite(points[..., 2])]
        fields = [
            self.message_class("PointField")(name=name, offset=4 * at, datatype=_FLOAT32, count=1)
            for at, name in enumerate(("x", "y", "z", "rgb"))
        ]
        message = self.message_class("PointCloud2")(
            header=header,
            height=1,
            width=len(packed),
            fields=fields,
            is_bigendian=False,
            point_step=16,
            row_step=packed.nbytes,
            data=self.sequence("B", ()),
            is_dense=True,
        )
        return _filled(message, packed)

    def _empty_image(
        self, header: Header, height: int, width: int, encoding: str, step: int
    ) -> Image:
        return self.message_class("Image")(
            header=header,
            height=height,
            width=width,
            encoding=encoding,
            is_bigendian=0,
            step=step,
            data=self.sequence("B", ()),
        )


def _allocate(message: Payload, size: int) -> np.ndarray:
    """Give an empty message `size` bytes of data, and return a view of them."""
    data = message.data
    if isinstance(data, array):
        # Grown in place, since rclpy's constructors and setters copy what they are given.
        data.append(0)
        data *= size
    else:
        data = message.data = np.empty(HEADROOM + size, np.uint8)[HEADROOM:]
    return np.frombuffer(data, np.uint8)


def _filled(message: Filled, values: np.ndarray) -> Filled:
    _allocate(message, values.nbytes).view(values.dtype).reshape(values.shape)[...] = values
    return message
