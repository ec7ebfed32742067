import av
import numpy as np
import pytest
from recordings import picture

from uw_restore_ros.media.video.yuv import BT601, BT709, from_bgr, to_bgr


@pytest.mark.parametrize(
    ("layout", "full", "bgr", "yuv"),
    [
        ("yuv444p", False, np.uint8([0, 0, 255]), [63, 102, 240]),
        ("yuv444p", True, np.uint8([255, 255, 255]), [255, 128, 128]),
        ("yuv444p10le", False, np.uint16([0, 0, 65535]), [250, 409, 960]),
        ("yuv444p10le", True, np.uint16([0, 0, 65535]), [217, 395, 1023]),
    ],
)
def test_known_bt709_values(layout, full, bgr, yuv):
    frame = from_bgr(np.tile(bgr, (2, 2, 1)), layout, BT709, full)
    assert [np.frombuffer(plane, bgr.dtype)[0] for plane in frame.planes] == yuv


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p", "yuv420p10le"])
def test_samples_come_back_exactly(layout):
    frame = av.VideoFrame.from_ndarray(picture(), "bgr24").reformat(format=layout)
    back = from_bgr(to_bgr(frame), layout, BT601, full_range=False)
    assert np.array_equal(*(one.to_ndarray(format="bgr48le") for one in (frame, back)))


@pytest.mark.parametrize("layout", ["nv12", "yuyv422", "p010le", "yuv411p", "gbrp", "yuvj420p"])
def test_other_layouts_are_read(layout):
    bgr = to_bgr(av.VideoFrame.from_ndarray(picture(), "bgr24").reformat(format=layout))
    assert np.abs(bgr / np.iinfo(bgr.dtype).max * 255 - picture()).mean() < 2
