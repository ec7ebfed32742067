"""The fields that are read from messages, which the classes of rclpy and rosbags both have."""

from array import array
from collections.abc import Iterable
from typing import Protocol

import numpy as np


class Time(Protocol):
    sec: int
    nanosec: int


class Header(Protocol):
    frame_id: str

    @property
    def stamp(self) -> Time: ...


class Message(Protocol):
    @property
    def header(self) -> Header: ...


class Payload(Message, Protocol):
    data: "array[int] | np.ndarray"


class Image(Payload, Protocol):
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int


class CompressedImage(Payload, Protocol):
    format: str


class CompressedVideo(Protocol):
    timestamp: Time
    frame_id: str
    data: "array[int] | np.ndarray"
    format: str


class FfmpegPacket(Payload, Protocol):
    encoding: str
    pts: int
    flags: int


CameraMessage = Image | CompressedImage | CompressedVideo | FfmpegPacket


class RegionOfInterest(Protocol):
    x_offset: int
    y_offset: int
    height: int
    width: int


class CameraInfo(Message, Protocol):
    height: int
    width: int
    distortion_model: str
    d: Iterable[float]
    k: Iterable[float]
    r: Iterable[float]
    p: Iterable[float]
    binning_x: int
    binning_y: int
    roi: RegionOfInterest


def stamp_seconds(header: Header) -> float:
    return header.stamp.sec + header.stamp.nanosec * 1e-9
