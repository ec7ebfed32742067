"""The restored picture as H.264, encoded once for every place that it is sent to."""

import threading
import time
from collections.abc import Iterator, Sequence

import numpy as np

from uw_restore_ros.cores import usual_threads
from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.inbox import Frame
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.live.shots import Handover, Shot, Shots, marked, narrowed
from uw_restore_ros.live.tally import RECENT
from uw_restore_ros.media.streams.address import Address
from uw_restore_ros.media.streams.encoder import LiveEncoder, Quality
from uw_restore_ros.media.streams.sender import Sender

_CRF = 20
_FAREWELLS = 4  # frames, since a player may hold back the last few


class StreamOutput:
    def __init__(self, addresses: Sequence[Address], settings: Settings) -> None:
        self._settings, self._failure = settings, ""
        self._senders = [Sender(address) for address in addresses]
        self._shots, self._encoder = Shots(depth=1), LiveEncoder()
        self._thread = threading.Thread(target=self._run, name="stream", daemon=True)
        self._thread.start()

    def poll(self) -> bool:
        return True  # UDP cannot tell who listens

    def wanted(self, frame: Frame, settings: Settings) -> set[str]:
        return {"picture"}

    def prepare(
        self, frame: Frame, raw: np.ndarray, wanted: set[str], settings: Settings
    ) -> Handover:
        self._settings = settings
        return self._shots.handover(raw, frame.arrival)

    def remarks(self) -> Iterator[Remark]:
        if self._failure:
            yield Remark(Level.ERROR, f"The video cannot be encoded: {self._failure}")
        for sender in self._senders:
            if sender.problem:
                text = f"Cannot send to {sender.address}: {sender.problem}. Trying again."
                yield Remark(Level.WARN, text)
            elif time.monotonic() - sender.last_skip < RECENT:
                text = f"The link to {sender.address} is too slow. Lower the bit rate."
                yield Remark(Level.WARN, text)

    def close(self) -> None:
        self._shots.close()
        self._thread.join(2)
        for sender in self._senders:
            sender.close()

    def _run(self) -> None:
        last = None
        for shot in self._shots:
            self._send(shot)
            last = last if shot.stalled else shot
        if last:  # a player keeps showing the last frame that it got
            still = marked(last.bgr, "VIDEO ENDED")
            for _ in range(_FAREWELLS):
                self._send(Shot(still, time.monotonic(), stalled=True))

    def _send(self, shot: Shot) -> None:
        settings = self._settings
        threads = settings.threads or usual_threads()
        quality = Quality(round(settings.stream_out_bitrate * 1e6), _CRF, threads)
        try:
            bgr = narrowed(shot.bgr, settings.stream_out_max_width)
            picture = self._encoder.encode(bgr, shot.seconds, quality, filler=shot.stalled)
        except Exception as error:  # the next frame may be of a size that can be
            self._failure = str(error) or repr(error)
            return
        self._failure = ""
        for sender in self._senders:
            sender.put(picture)
