"""A recording as the messages that a camera would send, and when to send them."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import cv2
import numpy as np
import sensor_msgs.msg
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.recording import Recording, Size
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.kinds import CompressedImage, Image

Timed = tuple[float, Any]  # seconds, and an Image, CompressedImage or CameraInfo of rclpy
Item = TypeVar("Item")

FRAME_ID = "camera_optical_frame"  # the fixed frame of config/restore.rviz
LOOP_BYTES = 256 << 20  # 44 frames at 1080p: far more than a processor's caches hold
LOOP_FRAMES = 300
USUAL_INTERVAL = 1 / 30  # seconds, where a recording's times tell nothing
LONGEST_INTERVAL = 10.0
_BUILDER = Builder.for_rclpy(sensor_msgs.msg)


def messages(
    recording: Recording,
    size: Size | None = None,
    encoding: str | None = None,
    *,
    with_info: bool = False,
) -> Iterator[Timed]:
    """Stream a recording, from its first frame that can be read.

    Unless a size or encoding is given, a bag's frames stay as recorded, broken ones too, and
    `with_info` adds their CameraInfo.
    """
    if recording.is_bag and not (size or encoding):
        return _recorded(recording, with_info)
    return ((at, encoded(bgr, encoding or "bgr8")) for at, bgr in recording.pictures(size))


def _recorded(bag: Recording, with_info: bool) -> Iterator[Timed]:
    start = bag.first_time()
    for seconds, topic, data in bag.records(with_info=with_info):
        kind = getattr(sensor_msgs.msg, topic.type.rpartition("/")[2])
        if seconds < start and kind is not sensor_msgs.msg.CameraInfo:
            continue
        with suppress(RuntimeError):  # not a whole message, so no camera could have sent it
            yield seconds, deserialize_message(bytes(data), kind)


def encoded(bgr: np.ndarray, encoding: str) -> Image | CompressedImage:
    header = Header(frame_id=FRAME_ID)
    if encoding == "jpeg":
        return _BUILDER.jpeg(header, bgr, 90)
    message = _BUILDER.image(header, _samples(bgr, encoding))
    message.encoding = encoding
    return message


def _samples(bgr: np.ndarray, encoding: str) -> np.ndarray:
    if encoding == "rgb8":
        return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
    if encoding == "bayer_rggb8":
        mosaic = bgr[..., 1].copy()
        mosaic[::2, ::2], mosaic[1::2, 1::2] = bgr[::2, ::2, 2], bgr[1::2, 1::2, 0]
        return mosaic
    if encoding == "yuv422_yuy2":
        if bgr.shape[1] % 2:
            raise RestoreError(f"{encoding} needs an even width, not {bgr.shape[1]}.")
        # BT.601 at video range. OpenCV packs 4:2:2 itself only from 4.9 on.
        full = cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb)
        luma = cv2.convertScaleAbs(full[..., 0], None, 219 / 255, 16)
        chroma = full[:, ::2, [2, 1]].reshape(luma.shape)
        return np.dstack([luma, cv2.convertScaleAbs(chroma, None, 224 / 255, 128 * 31 / 255)])
    return bgr


def opening(frames: Iterable[Timed]) -> list[Timed]:
    """Return as many of the first frames as are worth keeping in memory to loop."""
    kept, size = [], 0
    for frame in frames:
        kept.append(frame)
        size += len(frame[1].data)
        if size >= LOOP_BYTES or len(kept) == LOOP_FRAMES:
            break
    return kept


def paced(
    frames: Iterable[tuple[float, Item]], rate: float | None = None, seconds: float = math.inf
) -> Iterator[Item]:
    """Yield each message when it is due, at `rate` or as recorded, for `seconds` at most."""
    interval, last, began, due = USUAL_INTERVAL, None, 0.0, 0.0
    for at, message in frames:
        now = time.monotonic()
        if last is None:
            began = due = now
        else:
            # The last interval stands where a loop starts again, or the recorder's clock was set.
            if rate or 0 < at - last <= LONGEST_INTERVAL:
                interval = 1 / rate if rate else at - last
            # Unlike a camera, a reader can fall behind. It must not then send a burst.
            due = due + interval if now < due + 2 * interval else now
        if round(due - began, 6) >= seconds:
            return
        time.sleep(max(0.0, due - now))
        last = at
        yield message
