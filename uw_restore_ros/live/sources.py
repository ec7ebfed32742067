"""The source that the setting `stream` names."""

from collections.abc import Callable

from uw_restore_ros.live.ends import Source
from uw_restore_ros.live.file_source import FileSource
from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.live.stream_source import StreamSource
from uw_restore_ros.media.streams.address import (
    SIMULATED,
    is_address,
    is_usb,
    local_file,
    parse_address,
)
from uw_restore_ros.media.streams.usb import UsbCamera
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.kinds import Header


def open_source(
    inbox: Inbox,
    settings: Settings,
    calibration: Calibration | None,
    header: Callable[[float, str], Header],
) -> Source:
    """`header` makes a frame's header from its age in seconds and its frame_id."""
    text = settings.stream
    if is_usb(text):
        return StreamSource(UsbCamera.parse(text), inbox, settings, calibration, header)
    if is_address(text):
        address = parse_address(text, settings.stream_credentials_file)
        return StreamSource(address, inbox, settings, calibration, header)
    path = None if text == SIMULATED else local_file(text)
    return FileSource(path, inbox, settings, calibration, header)
