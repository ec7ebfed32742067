"""Video on a camera's topic. Every packet is decoded, in order, though few may be restored."""

import threading
import time
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue

import numpy as np

from uw_restore_ros.live.tally import Tally
from uw_restore_ros.media.video.yuv import to_bgr
from uw_restore_ros.messages.kinds import Header
from uw_restore_ros.messages.packets import VideoPacket
from uw_restore_ros.messages.video import VideoDecoder

_BEHIND = 0.5  # seconds that decoding may lag before it jumps to the next key frame


class TopicVideo:
    """Decodes on a thread of its own, so that the executor never leaves a packet waiting."""

    def __init__(
        self, deliver: Callable[[Header, Callable[[], np.ndarray]], None], tally: Tally
    ) -> None:
        self._deliver, self._tally = deliver, tally
        self._decoder = VideoDecoder()
        self._packets: SimpleQueue[tuple[VideoPacket | None, float]] = SimpleQueue()
        self._flowing = False
        threading.Thread(target=self._run, name="video", daemon=True).start()

    @property
    def awaits_key_frame(self) -> bool:
        return self._flowing and not self._decoder.started

    def put(self, packet: VideoPacket) -> None:
        self._flowing = True
        self._packets.put((packet, time.monotonic()))

    def interrupt(self) -> None:
        """Say that the next packet will not follow on the last."""
        if self._flowing:
            self._flowing = False
            self._packets.put((None, 0.0))

    def _run(self) -> None:
        while True:
            packet, arrival = self._packets.get()
            if packet is None:
                self._decoder.restart()
            elif time.monotonic() - arrival > _BEHIND:
                self._decoder.restart()
                for event in ("behind", "received", "skipped"):
                    self._tally.count(event)
            else:
                self._decode(packet)

    def _decode(self, packet: VideoPacket) -> None:
        try:
            for held_in, frame in self._decoder.decode(packet):
                if frame.is_corrupt:
                    self._tally.count("damaged")
                self._deliver(held_in.header, partial(to_bgr, frame))
        except Exception as error:  # nothing may end this thread
            self._tally.last_rejection = str(error) or repr(error)
            for event in ("received", "rejected"):
                self._tally.count(event)
