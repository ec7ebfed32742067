"""A camera plugged into this computer, through the system's own driver."""

import sys
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qsl

import av
from av.container import InputContainer
from av.device import enumerate_input_devices

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.streams.coded import CodedPicture
from uw_restore_ros.media.streams.feed import SILENCE, Link, demuxed

_OPTIONS = {"size": "video_size", "rate": "framerate"}  # ours, FFmpeg's


class UsbCamera(NamedTuple):
    device: str  # a number, a name or a path
    options: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> "UsbCamera":
        """Read `usb:DEVICE` or `/dev/...`, with an optional `?size=1920x1080&rate=30`."""
        device, _, query = text.removeprefix("usb:").removeprefix("//").partition("?")
        given = dict(parse_qsl(query, keep_blank_values=True))
        if not given.keys() <= _OPTIONS.keys():
            raise RestoreError("A USB camera takes a size and a rate: usb:0?size=1920x1080&rate=30")
        return cls(device or "0", {_OPTIONS[name]: value for name, value in given.items()})

    def __str__(self) -> str:
        return f"usb:{self.device}"


def from_usb(camera: UsbCamera, link: Link) -> Iterator[CodedPicture]:
    with _open(camera) as container:
        yield from demuxed(container, link)


def _open(camera: UsbCamera) -> InputContainer:
    driver, device, modes = driver_for(camera.device, sys.platform)
    for mode in modes:
        options = {"analyzeduration": "1", **mode, **camera.options}
        try:
            return av.open(device, "r", format=driver, options=options, timeout=(None, SILENCE))
        except av.FFmpegError as error:
            cause = error.strerror
    raise RestoreError(f"{cause}. Check that it is plugged in, free, and has that size and rate")


def driver_for(device: str, platform: str) -> tuple[str, str, list[dict[str, str]]]:
    """Return FFmpeg's driver, its name for the device, and the modes to try.

    Compressed modes come first: USB 2 carries uncompressed 1080p at only 5 frames a second.
    """
    if platform == "darwin":
        return "avfoundation", f"{device}:none", [{"framerate": "30"}, {}]
    if platform == "win32":
        if device.isdecimal():
            found = [
                each for each in enumerate_input_devices("dshow") if "video" in each.media_types
            ]
            if int(device) >= len(found):
                raise RestoreError(f"there are {len(found)} cameras, and the first is usb:0")
            device = found[int(device)].name
        return "dshow", f"video={device}", [{}]
    path = f"/dev/video{device}" if device.isdecimal() else device
    return "v4l2", path, [{"input_format": "h264"}, {"input_format": "mjpeg"}, {}]
