"""The pictures of one camera in a bag, whether it sends frames or video."""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags.reader import Bag
from uw_restore_ros.media.bags.topics import Topic
from uw_restore_ros.media.bags.types import HEADER
from uw_restore_ros.messages.decoding import Decoder
from uw_restore_ros.messages.kinds import CameraMessage, Header
from uw_restore_ros.messages.packets import NO_KEY_FRAME, header_of, video_packet

if TYPE_CHECKING:
    from uw_restore_ros.messages.video import VideoDecoder, VideoPicture


class CameraPicture(NamedTuple):
    header: Header
    pixels: np.ndarray


class CameraDecoder:
    def __init__(self, bits: int = 0) -> None:
        self.frames = Decoder(bits)
        self.video: VideoDecoder | None = None
        self.last: CameraMessage | None = None
        self.is_video = False
        self.damaged = 0  # video frames in which the decoder covered up errors

    def pictures(self, message: CameraMessage) -> list[CameraPicture]:
        """Return the pictures that this message completes: one, except in video."""
        packet = video_packet(message, HEADER)
        self.last, self.is_video = message, packet is not None
        if not packet:
            return [CameraPicture(header_of(message, HEADER), self.frames.decode(message))]
        if not self.video:
            from uw_restore_ros.messages.video import VideoDecoder  # loads FFmpeg

            self.video = VideoDecoder()
        return self._converted(self.video.decode(packet))

    def last_pictures(self) -> list[CameraPicture]:
        """Return the pictures that a video still holds back at its end."""
        return self._converted(self.video.finish()) if self.video else []

    def decode(self, message: CameraMessage) -> np.ndarray:
        """Return the newest picture, or raise why this message gives none."""
        if not (pictures := self.pictures(message)):
            raise RestoreError(NO_KEY_FRAME)
        return pictures[-1].pixels

    def read(self, bag: Bag, topic: Topic) -> Iterator[CameraPicture]:
        """Yield the pictures that can be read, or raise why none can."""
        problem, found = None, False
        with closing(bag.read([topic])) as records:
            for record in records:
                try:
                    pictures = self.pictures(bag.message(topic, record.data))
                except RestoreError as error:
                    problem = problem or error
                else:
                    found |= bool(pictures)
                    yield from pictures
        yield from (pictures := self.last_pictures())
        if not (found or pictures):
            raise problem or RestoreError(NO_KEY_FRAME if self.is_video else "It has no messages.")

    def _converted(self, pictures: "list[VideoPicture]") -> list[CameraPicture]:
        from uw_restore_ros.media.video.yuv import to_bgr  # loads Numba

        self.damaged += sum(picture.frame.is_corrupt for picture in pictures)
        return [CameraPicture(packet.header, to_bgr(frame)) for packet, frame in pictures]


def primed(bag: Bag, topic: Topic, bits: int = 0) -> tuple[CameraDecoder, CameraPicture]:
    """Return a decoder that has looked ahead, and the first picture.

    It gives all frames one bit depth, and knows the SPS and PPS that a video may send only later.
    """
    decoder, first = CameraDecoder(bits), None
    try:
        for picture in decoder.read(bag, topic):
            first = first or picture
            if decoder.is_video or picture.pixels.dtype == np.uint8 or decoder.frames.depth.settled:
                break
    except RestoreError as error:
        raise RestoreError(f"No frame of {topic.name} can be read. {error}") from error
    assert first
    if decoder.video:
        decoder.video.restart()
    decoder.damaged = 0
    return decoder, first


def camera_decoder(bag: Bag, topic: Topic, bits: int = 0) -> CameraDecoder:
    """Return a primed decoder. If no frame can be read, it says why for each."""
    with suppress(RestoreError):
        return primed(bag, topic, bits)[0]
    return CameraDecoder(bits)
