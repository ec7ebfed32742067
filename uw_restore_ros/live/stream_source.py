"""Frames from a network video stream or a USB camera, stamped on arrival."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import av

from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.media.streams.address import Address
from uw_restore_ros.media.streams.coded import CodedPicture
from uw_restore_ros.media.streams.receiver import NOTHING, Receiver
from uw_restore_ros.media.streams.usb import UsbCamera
from uw_restore_ros.media.video.yuv import to_bgr
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.kinds import Header


class StreamSource:
    def __init__(
        self,
        place: Address | UsbCamera,
        inbox: Inbox,
        settings: Settings,
        calibration: Calibration | None,
        header: Callable[[float, str], Header],
    ) -> None:
        """`header` makes a frame's header from its age in seconds and its frame_id."""
        self.name = str(place)
        self._inbox, self._settings = inbox, settings
        self._calibration, self._header = calibration, header
        self._receiver = Receiver(place, self._on_frame, inbox.tally.count, self._on_coded)

    def listen(self, settings: Settings) -> None:
        self._settings = settings
        self._receiver.start()

    def stop(self) -> None:
        self._receiver.stop()

    def why_silent(self) -> str:
        cause = self._receiver.problem or NOTHING
        return f"No video from {self.name}: {cause}."

    def remarks(self) -> Iterator[Remark]:
        tally = self._inbox.tally
        if tally.lately("packets_lost"):
            yield Remark(
                Level.WARN,
                "Packets are lost on the way here, which damages the picture. "
                "Check the link, or lower the camera's bit rate.",
            )
        elif tally.lately("damaged"):
            yield Remark(Level.WARN, "Frames arrive damaged, as when packets are lost on the way.")
        if tally.lately("lost"):
            yield Remark(
                Level.WARN,
                "Frames are lost because decoding cannot keep up. Lower the stream's size or rate.",
            )

    def _on_coded(self, picture: CodedPicture) -> None:
        if keep := self._inbox.keep:
            keep(picture)

    def _on_frame(self, frame: av.VideoFrame, arrival: float) -> None:
        age = time.monotonic() - arrival + self._settings.stream_delay
        header = self._header(age, self._settings.frame_id)
        self._inbox.put(header, partial(to_bgr, frame), self._calibration)
