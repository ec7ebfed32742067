"""H.264 with no frame of delay, whose every key frame carries the parameter sets."""

import math
from collections import deque
from fractions import Fraction
from statistics import fmean
from typing import NamedTuple

import av
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from uw_restore_ros.media.streams.coded import H264, CodedPicture, Size
from uw_restore_ros.media.streams.muxer import TICK
from uw_restore_ros.media.video.yuv import BT709, from_bgr

KEY_INTERVAL = 1.0  # seconds that a viewer who joins, or loses a packet, may have to wait
_BUFFER = 0.25  # seconds of the bit rate that one frame may take
_USUAL_RATE = 30  # Hz


class Quality(NamedTuple):
    bit_rate: int  # the most, a second
    crf: int  # an easy picture takes no more than this quality needs
    threads: int


class LiveEncoder:
    """Follows the frames' size and rate, and the quality that is asked for."""

    def __init__(self) -> None:
        self._context: av.VideoCodecContext | None = None
        self._opened_for: tuple[Size, Quality, int] | None = None
        self._intervals: deque[float] = deque(maxlen=_USUAL_RATE)
        self._rate, self._count = _USUAL_RATE, 0
        self._last = self._last_key = -math.inf
        self._was_filler = True

    def encode(
        self, bgr: np.ndarray, seconds: float, quality: Quality, *, filler: bool = False
    ) -> CodedPicture:
        """A `filler` does not come from the camera, and tells nothing of its rate."""
        seconds = max(seconds, self._last + TICK)
        if not (filler or self._was_filler):
            self._intervals.append(seconds - self._last)
        self._last, self._was_filler = seconds, filler
        if key := seconds - self._last_key >= KEY_INTERVAL - 0.5 / self._rate:
            self._follow_rate()
        frame = from_bgr(_even(bgr), "yuv420p", BT709, False)
        wanted = (frame.width, frame.height), quality, self._rate
        if not self._context or wanted != self._opened_for:
            self._context, self._opened_for = _open(*wanted), wanted
        frame.pts, frame.pict_type = self._count, PictureType.I if key else PictureType.NONE
        self._count += 1
        (packet,) = self._context.encode(frame)
        if packet.is_keyframe:
            self._last_key = seconds
        return CodedPicture(H264, bytes(packet), seconds, seconds, packet.is_keyframe, wanted[0])

    def _follow_rate(self) -> None:
        """x264 shares the bits out by a fixed rate. Going by the stamps would cost a frame."""
        if len(self._intervals) >= 5:
            rate = max(1, round(1 / fmean(self._intervals)))
            if not 0.75 < rate / self._rate < 1.15:
                self._rate = rate


def _even(bgr: np.ndarray) -> np.ndarray:
    rows, columns = bgr.shape[0] % 2, bgr.shape[1] % 2
    return np.pad(bgr, ((0, rows), (0, columns), (0, 0)), "edge") if rows or columns else bgr


def _open(size: Size, quality: Quality, rate: int) -> av.VideoCodecContext:
    context = av.CodecContext.create("libx264", "w")
    (context.width, context.height), context.pix_fmt = size, "yuv420p"
    context.framerate, context.time_base = Fraction(rate), Fraction(1, rate)
    context.colorspace = context.color_primaries = context.color_trc = BT709
    context.color_range = ColorRange.MPEG
    context.thread_type, context.thread_count = "SLICE", quality.threads
    context.options = {
        "preset": "ultrafast",
        "tune": "zerolatency",
        "crf": str(quality.crf),
        "maxrate": str(quality.bit_rate),
        "bufsize": str(round(quality.bit_rate * max(_BUFFER, 1 / rate))),
        "forced-idr": "1",
        "x264-params": "keyint=infinite:deblock=0,0:lookahead-threads=1",
    }
    return context
