import cameras
import numpy as np
import pytest
import senders
from hypothesis import given
from hypothesis import strategies as st

from uw_restore_ros.media.streams.rtp import Depacketiser
from uw_restore_ros.media.streams.sequence import Packet

NOISE = np.random.default_rng(0).integers(0, 30, (48, 64, 1), np.uint8)
PICTURES = senders.rtp_pictures([cameras.scene() + NOISE] * 10)


def unpacked(packets, depacketiser=None):
    depacketiser = depacketiser or Depacketiser()
    return [each.data for packet in packets for each in depacketiser.push(Packet(packet, 0))]


def test_a_picture_comes_out_with_its_own_last_packet():
    assert {packet[12] & 0x1F for packets in PICTURES for packet in packets} >= {1, 24, 28}
    depacketiser = Depacketiser()
    for packets in PICTURES:
        assert unpacked(packets[:-1], depacketiser) == []
        assert len(unpacked(packets[-1:], depacketiser)) == 1


def test_header_extensions_and_padding_are_stripped():
    def dressed(packet):
        extension = b"csrc" + b"\xbe\xde\0\1data"
        return bytes([packet[0] | 0x31]) + packet[1:12] + extension + packet[12:] + b"\0\0\3"

    assert unpacked(map(dressed, PICTURES[0])) == unpacked(PICTURES[0])


@pytest.mark.parametrize("lost", [-2, -1])
def test_a_lost_packet_spoils_only_its_own_picture(lost):
    damaged = [packet for packet in PICTURES[0] if packet is not PICTURES[0][lost]]
    first, second = unpacked(damaged + PICTURES[1])
    assert len(first) < len(unpacked(PICTURES[0])[0])
    assert [second] == unpacked(PICTURES[1])


@given(st.lists(st.binary(max_size=30).map(lambda rest: b"\x80\x60" + rest) | st.binary()))
def test_stray_packets_do_not_spoil_the_next_picture(strays):
    assert unpacked(strays + PICTURES[0])[-1] == unpacked(PICTURES[0])[0]
