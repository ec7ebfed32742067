import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from uw_restore_ros.media.streams.sequence import WAIT, Packet, Sequencer

STARTS = st.sampled_from([0, 65500]) | st.integers(0, 65535)


def packet(number, arrival, sender=b"rov1"):
    return Packet(b"\x80\x60" + (number % 65536).to_bytes(2, "big") + bytes(4) + sender, arrival)


def played(packets, sequencer):
    out = [each for one in packets for each in sequencer.push(one)]
    return [each.data for each in (*out, *sequencer.due(math.inf))]


def a_millisecond_apart(numbers):
    return [packet(number, at / 1000) for at, number in enumerate(numbers)]


@given(
    STARTS, st.lists(st.lists(st.integers(0, 7), min_size=1, max_size=2), min_size=1, max_size=99)
)
def test_reordering_and_repeats_cost_nothing(start, delays):
    """Each packet comes once or twice, up to seven places late."""
    order = sorted((at + delay, start + at) for at, each in enumerate(delays) for delay in each)
    sequencer = Sequencer()
    out = played(a_millisecond_apart(number for _, number in order), sequencer)
    assert out == [packet(start + at, 0).data for at in range(len(delays))]
    assert sequencer.lost == 0


@given(STARTS, st.sets(st.integers(1, 298)))
def test_every_lost_packet_is_counted_and_the_rest_pass(start, lost):
    sequencer, sent = Sequencer(), a_millisecond_apart(range(start, start + 300))
    kept = [each for at, each in enumerate(sent) if at not in lost]
    assert played(kept, sequencer) == [each.data for each in kept]
    assert sequencer.lost == len(lost)


def test_only_packets_behind_a_gap_wait_and_not_for_long():
    sequencer = Sequencer()
    played([packet(0, 0)], sequencer)
    assert list(sequencer.push(packet(1, 1))) == [packet(1, 1)]
    assert list(sequencer.push(packet(3, 1))) == list(sequencer.due(1 + WAIT / 2)) == []
    assert list(sequencer.due(1 + WAIT)) == [packet(3, 1)]
    assert list(sequencer.push(packet(2, 1 + WAIT))) == []


@pytest.mark.parametrize(("start", "sender"), [(0, b"rov1"), (30000, b"rov1"), (105, b"rov2")])
@pytest.mark.parametrize("pause", [0, 1])
def test_a_sender_that_starts_again_is_followed_from_its_first_packet(start, sender, pause):
    sequencer, before = Sequencer(), a_millisecond_apart(range(50, 100))
    after = [packet(start + at, 0.05 + pause + at / 100, sender) for at in range(40)]
    assert played(before + after, sequencer) == [each.data for each in before + after]
    assert sequencer.lost == 0


def test_a_second_sender_on_the_port_is_left_out():
    ours = [packet(at, at / 100) for at in range(100)]
    both = [each for one in ours for each in (one, packet(one.number, one.arrival, b"rov2"))]
    assert played(both, Sequencer()) == [each.data for each in ours]
