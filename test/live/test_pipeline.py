"""The frame's way with no ROS: a real stream in, and plain outputs."""

import itertools
from contextlib import closing, contextmanager
from types import SimpleNamespace

import cameras
import numpy as np
import plain_model
import senders
from waiting import until

from uw_restore_ros.live import health
from uw_restore_ros.live.ends import Level
from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.live.pipeline import Pipeline
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.live.sources import open_source
from uw_restore_ros.live.supervisor import Choice, Supervisor

NOISE = np.random.default_rng(0).integers(0, 30, (48, 64, 1), np.uint8)
PICTURES = senders.rtp_pictures([cameras.scene() + NOISE] * 100)


class Screen:
    """An output that keeps each canvas and result, or fails."""

    def __init__(self, failure=None):
        self.shown, self._failure = [], failure

    def poll(self):
        return True

    def wanted(self, frame, settings):
        return {"picture"}

    def prepare(self, frame, raw, wanted, settings):
        canvas = np.empty_like(raw)

        def send(result):
            if self._failure:
                raise self._failure
            self.shown.append((canvas, result))
            return 0.0

        return SimpleNamespace(canvas=canvas, send=send)

    def remarks(self):
        return iter(())


def header(age, frame_id):
    return SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0), frame_id=frame_id)


@contextmanager
def running(folder, outputs, pictures=PICTURES):
    """Yield a pipeline, and the action that sends it the next picture."""
    port, inbox, supervisor = senders.free_port(), Inbox(), Supervisor(print)
    settings = Settings(
        model=plain_model.write(folder), backend="cpu", stream=f"udp://127.0.0.1:{port}"
    )
    supervisor.load(Choice.of(settings)).wait()
    source, pictures = open_source(inbox, settings, None, header), itertools.cycle(pictures)
    with closing(Pipeline(source, inbox, supervisor, outputs, settings)) as pipeline:
        pipeline.active = True
        pipeline.poll()
        yield pipeline, lambda: senders.send(next(pictures), port)


def test_a_frame_is_restored_once_straight_onto_the_first_canvas(tmp_path):
    first, second = Screen(), Screen()
    with running(tmp_path, [first, second]) as (pipeline, send):
        until(lambda: second.shown, send)
        assert (health.state(pipeline), health.remarks(pipeline)) == ("Restoring.", [])
    canvas, result = first.shown[0]
    assert result.image is canvas and second.shown[0][1] is result


def test_a_failing_output_is_counted_and_costs_the_others_nothing(tmp_path):
    working = Screen()
    with running(tmp_path, [Screen(OSError("no space")), working]) as (pipeline, send):
        until(lambda: len(working.shown) > 2, send)
        assert (Level.ERROR, "An output failed: no space") in health.remarks(pipeline)
        figures = health.figures(pipeline)
    assert figures["frames_restored"] == "0" and int(figures["frames_failed"]) >= 2


def test_lost_packets_are_counted_and_reported(tmp_path):
    numbers = itertools.count()
    lossy = [[packet for packet in each if next(numbers) % 10 != 9] for each in PICTURES]
    with running(tmp_path, [Screen()], lossy) as (pipeline, send):
        until(lambda: pipeline.tally.lately("packets_lost"), send)
        said = [text for level, text in health.remarks(pipeline) if level == Level.WARN]
        assert any("Packets are lost" in text for text in said)
        figures = health.figures(pipeline)
    assert int(figures["packets_lost"]) > 0 and 0 < float(figures["packet_loss_percent"]) < 50
