import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uw_restore_ros.samples import BitDepth


def frame(peak):
    return np.linspace(0, peak, 1200).round().astype(np.uint16).reshape(30, 40)


@given(st.lists(st.integers(0, 5000) | st.integers(0, 65535), min_size=1))
def test_the_depth_never_falls_and_nothing_is_clipped(peaks):
    depth, before = BitDepth(), 0
    for peak in peaks:
        scaled = depth.full_scale(frame(peak))
        assert depth.bits >= before and peak < 2**depth.bits
        assert np.allclose(scaled, frame(peak) * (65535 / (2**depth.bits - 1)), atol=1)
        before = depth.bits


@pytest.mark.parametrize(("peak", "bits"), [(1023, 10), (1024, 12), (4095, 12), (4096, 16)])
def test_dark_frames_keep_the_depth_of_bright_ones(peak, bits):
    depth = BitDepth()
    for each in (0, peak, 30, 0):
        depth.see(frame(each))
    assert (depth.bits, bool(depth.note)) == (bits, bits < 16)


@pytest.mark.parametrize("step", [64, 256, 257])
def test_a_dark_frame_that_already_spans_16_bits_stays_dark(step):
    dark = frame(12) * np.uint16(step)
    assert np.array_equal(BitDepth().full_scale(dark), dark)
