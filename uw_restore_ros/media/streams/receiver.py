"""Live video from the network or a USB camera, with little delay, reconnecting while it runs."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import cast

import av

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS
from uw_restore_ros.media.streams.address import Address
from uw_restore_ros.media.streams.coded import CodedPicture, Coding
from uw_restore_ros.media.streams.feed import Feed, Link
from uw_restore_ros.media.streams.parameter_sets import ParameterSets, is_key
from uw_restore_ros.media.streams.rtsp import from_rtsp
from uw_restore_ros.media.streams.udp import from_udp
from uw_restore_ros.media.streams.usb import UsbCamera, from_usb

_RETRY = 0.5  # seconds between attempts
_BEHIND = 0.5  # seconds that decoding may lag before it jumps to the next key frame
NOTHING = "nothing arrives. Check that the vehicle sends its video to this address"
_TITLES = {"h264": "H.264", "hevc": "H.265", "mjpeg": "MJPEG"}


class Receiver:
    """Calls `deliver(frame, arrival)` for each frame, with its arrival on `time.monotonic`.

    It calls `count(what, number)` with packets_received and packets_lost, and with frames that
    were damaged, or lost because decoding fell behind. `keep` gets each picture as it was sent.
    One thread receives and another decodes, so that a slow frame neither overflows the socket nor
    shifts the times.
    """

    def __init__(
        self,
        place: Address | UsbCamera,
        deliver: Callable[[av.VideoFrame, float], None],
        count: Callable[[str, int], None],
        keep: Callable[[CodedPicture], None] = lambda picture: None,
    ) -> None:
        self._feed: Feed
        if isinstance(place, UsbCamera):
            self._feed = partial(from_usb, place)
        else:
            self._feed = partial(from_udp if place.scheme == "udp" else from_rtsp, place)
        self._deliver, self._keep = deliver, keep
        self._sets = ParameterSets()
        self._link = Link(count)
        self.stop()

    @property
    def problem(self) -> str:
        """Why no frame has come lately, if that is known."""
        return self._link.problem

    def start(self) -> None:
        """Start receiving, unless that is under way."""
        if self._link.stopped.is_set():
            self._link = Link(self._link.count)
            threading.Thread(target=self._receive, args=(self._link,), daemon=True).start()

    def stop(self) -> None:
        self._link.stopped.set()

    def _receive(self, link: Link) -> None:
        pictures: SimpleQueue[tuple[_Decoder, CodedPicture] | None] = SimpleQueue()
        threading.Thread(target=self._decode, args=(pictures, link), daemon=True).start()
        while not link.stopped.is_set():
            decoder = None
            try:
                for picture in self._feed(link):
                    if not decoder or decoder.coding != picture.coding:
                        decoder = _Decoder(picture.coding)
                        self._sets.completed(picture.coding.name, picture.coding.extradata)
                    pictures.put((decoder, picture))
                link.problem = "the stream ended"
            except (TimeoutError, av.ExitError):
                link.problem = NOTHING
                continue
            except RestoreError as error:
                link.problem = str(error)
            except Exception as error:
                # FFmpeg's whole message would show the address with its password.
                link.problem = getattr(error, "strerror", None) or type(error).__name__
            link.stopped.wait(_RETRY)
        pictures.put(None)

    def _decode(
        self, pictures: "SimpleQueue[tuple[_Decoder, CodedPicture] | None]", link: Link
    ) -> None:
        for decoder, picture in iter(pictures.get, None):
            name, context = picture.coding.name, decoder.context
            key, data = is_key(name, picture.data), self._sets.completed(name, picture.data)
            frames = []
            if time.monotonic() - picture.arrival > _BEHIND:
                context.flush_buffers()
                link.count("lost", 1)
            else:
                with suppress(av.FFmpegError):  # damage lasts until the next key frame
                    frames = context.decode(av.Packet(data))
            for frame in frames:
                if frame.is_corrupt:
                    link.count("damaged", 1)
                link.problem = ""
                self._deliver(frame, picture.arrival)
            # A few pictures that only seem to be of this codec must not hide a truer complaint.
            if not frames and picture.arrival - link.complained > 1:
                link.problem = f"{_TITLES.get(name, name)} arrives; waiting for a key frame"
            size = context.width, context.height
            self._keep(picture._replace(data=data if key else picture.data, key=key, size=size))


class _Decoder:
    """One for each connection and codec."""

    def __init__(self, coding: Coding) -> None:
        self.coding = coding
        self.context = cast(av.VideoCodecContext, av.CodecContext.create(coding.name, "r"))
        self.context.thread_type = "SLICE"  # each frame thread would add a frame of delay
        self.context.options = {"max_pixels": str(MAX_PIXELS)}
        self.context.extradata = coding.extradata or None
        if coding.layout:
            self.context.width, self.context.height, self.context.pix_fmt = coding.layout
