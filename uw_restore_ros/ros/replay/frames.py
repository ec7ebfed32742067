"""A recording as the messages that a camera would send, and when to send them."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import cv2
import numpy as np
import sensor_msgs.msg
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import Bag
from uw_restore_ros.media.bags.types import HEADER, ros_type
from uw_restore_ros.media.recording import Recording, Size
from uw_restore_ros.media.streams.parameter_sets import ParameterSets
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.kinds import CompressedImage, Image
from uw_restore_ros.messages.packets import VideoPacket, video_packet
from uw_restore_ros.messages.video import PENDING, VideoDecoder, has_picture

Timed = tuple[float, Any]  # seconds, and an Image, CompressedImage or CameraInfo of rclpy
Item = TypeVar("Item")

FRAME_ID = "camera_optical_frame"  # the fixed frame of config/restore.rviz
LOOP_BYTES = 256 << 20  # 44 frames at 1080p: far more than a processor's caches hold
LOOP_FRAMES = 300
USUAL_INTERVAL = 1 / 30  # seconds, where a recording's times tell nothing
LONGEST_INTERVAL = 10.0
_END_OF_SEQUENCE = b"\0\0\1\x48\1"  # or a loop's key frame may refer to the frames before it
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
    `with_info` adds their CameraInfo. Video of any type goes as CompressedImage, which needs no
    further package.
    """
    if recording.is_bag and not (size or encoding):
        return _recorded(recording, with_info)
    return ((at, encoded(bgr, encoding or "bgr8")) for at, bgr in recording.pictures(size))


def _recorded(bag: Recording, with_info: bool) -> Iterator[Timed]:
    start, video = bag.first_time(), _Video()
    for seconds, topic, data in bag.records(with_info=with_info):
        kind = getattr(sensor_msgs.msg, ros_type(topic).rpartition("/")[2], None)
        with suppress(RestoreError, RuntimeError):  # not whole, so no camera could have sent it
            if kind is sensor_msgs.msg.CameraInfo:
                yield seconds, deserialize_message(bytes(data), kind)
            elif packet := video_packet(Bag.message(topic, data), HEADER):
                yield from video.messages(seconds, packet)
            elif kind and seconds >= start:
                yield seconds, deserialize_message(bytes(data), kind)


class _Video:
    """Passes on a video from its first key frame, with a picture, SPS and PPS in each message."""

    def __init__(self) -> None:
        self._sets, self._decoder = ParameterSets(), VideoDecoder()
        self._opening: deque[tuple[float, VideoPacket]] = deque(maxlen=PENDING)

    def messages(self, seconds: float, packet: VideoPacket) -> Iterator[Timed]:
        packet = packet._replace(data=self._sets.completed(packet.codec, packet.data))
        if has_picture(packet):
            self._opening.append((seconds, packet))
        before = b""
        if not self._decoder.started:
            if not (pictures := self._decoder.decode(packet)):
                return
            while self._opening[0][1] is not pictures[0].packet:
                self._opening.popleft()
            before = _END_OF_SEQUENCE if packet.codec == "hevc" else b""
        while self._opening:
            seconds, (header, codec, data, _) = self._opening.popleft()
            label = codec.replace("hevc", "h265").replace("libdav1d", "av1")
            payload, before = np.frombuffer(before + data, np.uint8), b""
            yield seconds, _BUILDER.compressed(Header(frame_id=header.frame_id), label, payload)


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
