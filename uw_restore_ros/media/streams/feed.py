"""What every way of receiving shares: one connection's state, and reading through FFmpeg."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from av.container import InputContainer

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.streams.coded import CodedPicture, Coding

SILENCE = 2.0  # seconds without data after which a connection counts as dropped


@dataclass
class Link:
    """Shared by the thread that receives and the one that decodes."""

    count: Callable[[str, int], None]
    stopped: threading.Event = field(default_factory=threading.Event)
    problem: str = ""  # why there is no picture, until one is decoded
    complained: float = -math.inf  # when packets last could not be read

    def complain(self, problem: str) -> None:
        self.problem, self.complained = problem, time.monotonic()


# Yields the pictures of one connection. It raises TimeoutError when nothing arrives.
Feed = Callable[[Link], Iterator[CodedPicture]]


def demuxed(container: InputContainer, link: Link) -> Iterator[CodedPicture]:
    """Yield the pictures of the first video track."""
    video = next(iter(container.streams.video), None)
    if not (video and (codec := video.codec_context)):
        raise RestoreError("it holds no video that can be decoded")
    raw = codec.format if codec.name == "rawvideo" else None
    layout = (codec.width, codec.height, raw.name) if raw else None
    coding = Coding(codec.name, codec.extradata or b"", layout)
    for packet in container.demux(video):
        if link.stopped.is_set():
            return
        if packet.size:
            seconds = None if packet.pts is None else float(packet.pts * packet.time_base)
            yield CodedPicture(coding, bytes(packet), time.monotonic(), seconds)
