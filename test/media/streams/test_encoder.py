import av
import numpy as np
import pytest

from uw_restore_ros.media.streams.encoder import LiveEncoder, Quality
from uw_restore_ros.media.video.yuv import to_bgr

NOISE = np.random.default_rng(0).integers(90, 160, (16, 96, 128, 3), np.uint8)
QUALITY = Quality(400_000, 20, 1)


def encoded(rate, seconds):
    encoder = LiveEncoder()
    return [encoder.encode(NOISE[at % 16], at / rate, QUALITY) for at in range(rate * seconds)]


@pytest.mark.parametrize("rate", [10, 30, 60])
def test_the_bit_rate_and_a_key_frame_a_second_hold_at_any_frame_rate(rate):
    settled = encoded(rate, 6)[2 * rate :]
    assert 0.7 < sum(8 * len(each.data) for each in settled) / 4 / QUALITY.bit_rate < 1.1
    assert sum(each.key for each in settled) == 4


def test_a_viewer_can_join_at_any_key_frame_and_gets_each_frame_at_once():
    pictures = encoded(30, 3)
    for start in (at for at, each in enumerate(pictures) if each.key):
        decoder = av.CodecContext.create("h264", "r")
        assert all(len(decoder.decode(av.Packet(each.data))) == 1 for each in pictures[start:])


@pytest.mark.parametrize("shape", [(48, 64), (721, 1281), (1, 1)])
def test_colours_come_back_at_any_size(shape):
    picture = LiveEncoder().encode(np.full((*shape, 3), (200, 40, 90), np.uint8), 0, QUALITY)
    (frame,) = av.CodecContext.create("h264", "r").decode(av.Packet(picture.data))
    assert np.abs(np.median(to_bgr(frame), (0, 1)) - (200, 40, 90)).max() <= 4
