"""For live.py: frames with their numbers in a corner, and when each was seen on the wire."""

import pickle
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import cycle, islice
from typing import IO, cast

import av
import numpy as np

from uw_restore_ros.media.recording import Recording
from uw_restore_ros.media.streams.coded import CodedPicture, Coding, Size
from uw_restore_ros.media.streams.muxer import Muxer
from uw_restore_ros.media.streams.parameter_sets import is_key
from uw_restore_ros.media.streams.rtp import Depacketiser
from uw_restore_ros.media.streams.sequence import Packet
from uw_restore_ros.media.video.yuv import BT601, BT709, from_bgr

RATE, BITS_A_SECOND = 30, 10_000_000
LOOP, BITS, CELL = 60, 6, 32  # frames; the bits of their numbers, and the pixels of each
SO_TIMESTAMP = 29  # Linux's
_LIVE = {"tune": "zerolatency", "preset": "veryfast", "g": str(RATE), "b": str(BITS_A_SECOND)}
_ENCODERS = {
    "h264": ("libx264", _LIVE),
    "hevc": ("libx265", _LIVE | {"x265-params": "log-level=none:repeat-headers=1:open-gop=0"}),
    "mjpeg": (
        "mjpeg",
        {"qmin": "5", "huffman": "default", "force_duplicated_matrix": "1"},
    ),
}


def numbered_clip(recording: Recording, size: Size, coding: Coding) -> list[CodedPicture]:
    (name, options), jpeg = _ENCODERS[coding.name], coding.name == "mjpeg"
    layout, matrix = ("yuvj420p", BT601) if jpeg else ("yuv420p", BT709)
    encoder = cast(av.VideoCodecContext, av.CodecContext.create(name, "w"))
    (encoder.width, encoder.height), encoder.pix_fmt, encoder.colorspace = size, layout, matrix
    encoder.framerate, encoder.time_base = Fraction(RATE), Fraction(1, RATE)
    # One slice a frame, as a camera's chip makes, which only one thread can decode.
    encoder.thread_count, encoder.options = 1, {**options}
    clip = []
    for number, (_, bgr) in enumerate(islice(cycle(recording.pictures(size)), LOOP)):
        for bit in range(BITS):
            bgr[:CELL, bit * CELL : (bit + 1) * CELL] = 255 * (number >> bit & 1)
        (packet,) = encoder.encode(from_bgr(bgr, layout, matrix, jpeg))
        clip.append(CodedPicture(coding, bytes(packet), 0.0, key=packet.is_keyframe))
    return clip


def number_in(luma: np.ndarray) -> int:
    levels = luma[CELL // 2, CELL // 2 : BITS * CELL : CELL]
    return sum(int(level > 128) << bit for bit, level in enumerate(levels))


def feed(clip: list[CodedPicture], count: int, pipe: IO[bytes]) -> None:
    """Write as fast as GStreamer reads, which is in real time."""
    ended = suppress(OSError, av.FFmpegError)  # the sender is killed when the run ends
    with ended, pipe, av.open(pipe, "w", format="matroska") as container:
        muxer = Muxer(container, clip[0])
        for at, picture in enumerate(islice(cycle(clip), count)):
            muxer.write(picture._replace(arrival=at / RATE))


class Tap:
    """Keeps when each frame's last packet came, and every packet if given a file."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        self.ends: list[float] = []
        self._file, self._socket = file, socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8 << 20)
        self._socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self.open = True
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while True:
            data, ((_, _, stamp),), _, _ = self._socket.recvmsg(2048, 64)
            seconds, microseconds = struct.unpack("ll", stamp)
            packet = Packet(data, seconds + microseconds / 1e6)
            if self.open and self._file:
                pickle.dump(packet, self._file)
            if data[1] & 0x80:
                self.ends.append(packet.arrival)


def delays(sent: list[float], file: IO[bytes]) -> Iterator[tuple[int, float]]:
    """Yield the place among `sent` of each frame that came out, and its delay in ms."""
    depacketiser, decoder = Depacketiser(), av.CodecContext.create("h264", "r")
    decoder.thread_type, times = "SLICE", np.array(sent)
    file.seek(0)
    started = False
    with suppress(EOFError):
        while True:
            for picture in depacketiser.push(pickle.load(file)):
                if not (started := started or is_key("h264", picture.data)):
                    continue
                for frame in decoder.decode(av.Packet(picture.data)):
                    latest = int(times.searchsorted(picture.arrival)) - 1
                    at = latest - (latest - number_in(frame.to_ndarray())) % LOOP
                    yield at, 1e3 * (picture.arrival - times[at])
