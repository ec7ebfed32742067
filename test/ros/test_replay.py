"""The parts of a replay. test/tools/test_bench.py has them together."""

import tracemalloc
from itertools import cycle
from types import SimpleNamespace

import cameras
import numpy as np
import pytest
import recordings
from rig import image, pixels
from sensor_msgs.msg import CameraInfo

from uw_restore_ros.media.recording import Recording
from uw_restore_ros.messages.decoding import decode
from uw_restore_ros.ros.replay import frames
from uw_restore_ros.ros.replay.camera import Camera
from uw_restore_ros.ros.replay.sink import Sink
from uw_restore_ros.tools.bench.command import Encoding

PLAYER = ("-c", "from uw_restore_ros.ros.replay.player import main; main()", "--ros-args")


@pytest.fixture
def clock(monkeypatch):
    """A clock that moves only when slept on."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(frames, "time", clock)
    return clock


@pytest.mark.parametrize("encoding", [each.value for each in Encoding])
def test_each_encoding_holds_the_same_picture(encoding):
    message = frames.encoded(cameras.scene(), encoding)
    assert np.abs(decode(message).astype(int) - cameras.scene()).mean() < 1.5


def test_frames_go_at_their_recorded_times_and_loop(clock):
    recorded = cycle([(100.0, "a"), (100.1, "b"), (100.4, "c")])
    times = [clock.now for _ in frames.paced(recorded, seconds=1)]
    assert times == pytest.approx([0, 0.1, 0.4, 0.7, 0.8])


def test_a_clock_that_was_set_during_the_dive_is_not_waited_for(clock):
    times = [clock.now for _ in frames.paced([(0.0, "a"), (0.5, "b"), (1.7e9, "c")])]
    assert times == [0, 0.5, 1]


def test_a_chosen_rate_replaces_the_recorded_one(clock):
    times = [clock.now for _ in frames.paced(cycle([(7.0, "a")]), 30, 2)]
    assert times == pytest.approx(np.arange(60) / 30)


def test_a_stalled_reader_sends_no_burst(clock):
    def stalling():
        for index in range(5):
            clock.now += 1.0 * (index == 2)
            yield index / 10, index

    assert [clock.now for _ in frames.paced(stalling())] == pytest.approx([0, 0.1, 1.1, 1.2, 1.3])


def test_a_loop_keeps_a_bounded_part_of_an_endless_input(monkeypatch):
    endless = cycle([(0.0, image())])
    assert len(frames.opening(endless)) == frames.LOOP_FRAMES
    monkeypatch.setattr(frames, "LOOP_BYTES", 3 * len(image().data))
    assert len(frames.opening(endless)) == 3


def test_a_longer_bag_takes_no_more_memory(tmp_path):
    def peak(count):
        dive = recordings.dive(frames=range(count), size=(240, 320))
        bag = Recording(recordings.make_bag(tmp_path / str(count), dive))
        tracemalloc.start()
        try:
            assert sum(1 for _ in frames.messages(bag)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(10) * 1.2 > peak(100)


@pytest.mark.parametrize("b_frames", [0, 2])
def test_video_is_sent_as_recorded_from_its_first_key_frame(tmp_path, b_frames):
    coded = recordings.packets([recordings.picture(shift=n) for n in range(12)], b_frames=b_frames)
    bag = Recording(recordings.make_bag(tmp_path / "in", recordings.video_dive(coded[2:])))
    sent = [message for _, message in frames.messages(bag)]
    assert {message.format for message in sent} == {"h264"}
    for message, (_, data) in zip(sent, coded[5:], strict=True):
        assert message.data.tobytes().endswith(data)
    assert np.abs(next(bag.pictures())[1] - recordings.picture(shift=5).astype(int)).mean() < 3


def test_a_frame_is_delivered_when_its_last_topic_arrives(rig):
    topics = "restored/image", "depth/relative"
    sink, camera = Sink(rig.probe, topics), Camera(rig.probe)
    first, second = map(rig.publisher, topics)
    rig.until(lambda: first.get_subscription_count() and second.get_subscription_count())
    stamps, message = [], image()
    for publishers in ([first, second], [first], [], [second, first]):
        stamps.append(camera.send(message))
        for publisher in publishers:
            counted = sum(sink.counts().values())
            publisher.publish(message)
            rig.until(lambda counted=counted: sum(sink.counts().values()) > counted)
    delays = sink.delays(np.array(stamps))
    assert np.isnan(delays).tolist() == [False, True, True, False]
    assert 0 < delays[0] < (stamps[1] - stamps[0]) / 1e6


def test_the_player_waits_for_a_listener_then_plays_frames_and_calibration(rig):
    bag = recordings.make_ros1_bag(rig.folder / "dive.bag", recordings.dive(recordings.ROS1))
    player = rig.run(*PLAYER, "-p", f"bag:={bag}", "-p", "loop:=true")
    rig.until(lambda: "once an output has a subscriber" in player.log())
    images, infos = rig.listen("image_raw"), rig.listen("camera_info", kind=CameraInfo)
    rig.until(lambda: len(images) > 6 and infos)
    assert {each.header.frame_id for each in [*images, *infos]} == {"camera_optical_frame"}
    recorded = {recordings.picture(shift=index).tobytes() for index in range(6)}
    assert {pixels(each).tobytes() for each in images} <= recorded
    assert infos[0].k[0] == 50
    player.terminate()
    assert player.wait(20) == 0


def test_the_player_names_a_missing_bag(rig):
    player = rig.run(*PLAYER, "-p", f"bag:={rig.folder}/gone")
    assert player.wait(60) == 1 and "gone does not exist" in player.log()
