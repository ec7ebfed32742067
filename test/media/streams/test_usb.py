"""No camera is at hand, so a file stands in for the system's driver."""

import av
import numpy as np
import pytest
from piloting import BLUE, is_colour
from senders import receiving
from waiting import until

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.streams import usb
from uw_restore_ros.media.streams.usb import UsbCamera


@pytest.mark.parametrize(("codec", "layout"), [("rawvideo", "yuyv422"), ("mjpeg", "yuvj422p")])
def test_what_cameras_give_is_decoded(tmp_path, monkeypatch, codec, layout):
    with av.open(file := str(tmp_path / "camera.nut"), "w") as container:
        stream = container.add_stream(codec, 30, width=64, height=48, pix_fmt=layout)
        for bgr in np.full((3, 48, 64, 3), BLUE, np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(bgr, "bgr24")))
    monkeypatch.setattr(usb, "driver_for", lambda device, platform: ("nut", file, [{}]))
    with receiving(UsbCamera.parse("usb:0")) as (_, frames, _):
        assert is_colour(until(lambda: frames)[0], BLUE)


def test_a_camera_that_is_not_there_is_waited_for(tmp_path):
    with receiving(UsbCamera.parse(f"usb:{tmp_path}/video0")) as (receiver, _, _):
        until(lambda: "plugged in" in receiver.problem)


def test_each_system_names_its_cameras():
    camera = UsbCamera.parse("usb:2?size=1920x1080&rate=30")
    assert camera.options == {"video_size": "1920x1080", "framerate": "30"}
    assert usb.driver_for(camera.device, "linux")[:2] == ("v4l2", "/dev/video2")
    assert usb.driver_for(camera.device, "darwin")[:2] == ("avfoundation", "2:none")
    assert usb.driver_for("exploreHD", "win32")[:2] == ("dshow", "video=exploreHD")
    with pytest.raises(RestoreError, match="a size and a rate"):
        UsbCamera.parse("usb:0?fps=30")
