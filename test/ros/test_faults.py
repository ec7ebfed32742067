"""Bad frames, bad stamps, failing back ends and Ctrl-C."""

import signal
from pathlib import Path

import cameras
import numpy as np
import pytest
from rig import COMMAND, ERROR, OK, SCENE, WARN, compressed, difference, image, pixels
from sensor_msgs.msg import CompressedImage
from waiting import DEADLINE

FAULTY_NODE = Path(cameras.__file__).with_name("faulty_node.py")
JPEG = cameras.compress(SCENE, "jpeg")


def changed(**fields):
    message = image()
    for name, value in fields.items():
        setattr(message, name, value)
    return message


def check_rejections(rig, camera, good, faults):
    before = pixels(rig.exchange(camera, good))
    rejected, logged = rig.status().frames_rejected, rig.node.log().count("Dropped a frame")
    for bad, cause in faults:
        rig.send(camera, bad)
        rejected += 1
        status = rig.status(lambda status, count=rejected: status.frames_rejected == count)
        assert cause in status.last_rejection
        assert np.array_equal(pixels(rig.exchange(camera, good)), before)
    assert rig.says("Bad frames").level == WARN
    assert 0 < rig.node.log().count("Dropped a frame") < logged + len(faults)


def test_bad_raw_frames_are_dropped_counted_and_logged(running):
    faults = [
        (changed(height=49), "short"),
        (changed(data=[]), "empty"),
        (changed(width=0), "0x48"),
        (changed(width=10_000, height=10_000), "megapixels"),
        (changed(height=45, step=200), "has 9216 bytes"),
        (changed(encoding="yuv411"), "Unknown encoding"),
    ]
    check_rejections(running, running.publisher(), image(), faults)


def test_bad_compressed_frames_are_dropped_counted_and_logged(running):
    faults = [
        (compressed(b""), "empty"),
        (compressed(b"static"), "not JPEG, PNG"),
        (compressed(JPEG[:-30]), "cut short"),
        (compressed(cameras.jpeg_claiming(65000, 65000)), "megapixels"),
    ]
    camera = running.publisher("image_raw/compressed", CompressedImage)
    check_rejections(running, camera, compressed(JPEG), faults)


def test_a_burst_ends_with_the_newest_frame_and_every_frame_is_accounted_for(running):
    camera, frame = running.publisher(), image(cameras.scene(240, 320), "bayer_rggb8")
    running.exchange(camera, frame)
    before, restored = running.status(), running.listen("restored/image")

    def burst():
        for _ in range(5):
            running.send(camera, frame)

    running.status(lambda status: status.frames_skipped > before.frames_skipped, burst)
    running.until(lambda: restored[-1].header.stamp == frame.header.stamp)
    after = running.status(
        lambda s: s.frames_received == s.frames_skipped + s.frames_rejected + s.frames_restored
    )
    assert (
        0
        < float(after.latency_p50_ms)
        <= float(after.latency_p95_ms)
        <= float(after.latency_p99_ms)
    )
    running.status(lambda status: float(status.rate_in_hz) > float(status.rate_out_hz) > 0, burst)


def test_a_frame_that_cannot_be_published_is_not_counted_as_restored(rig):
    rig.start()
    camera, too_wide = rig.publisher(), image(cameras.scene(2, 65501))
    rig.listen("restored/image/compressed")
    rig.exchange(camera, image(), "restored/image/compressed", "depth/relative")
    before = rig.status(lambda s: s.frames_received == s.frames_skipped + s.frames_restored)
    rig.exchange(camera, too_wide, "depth/relative")
    status = rig.status(lambda status: status.frames_failed)
    assert (status.level, status.frames_restored) == (ERROR, before.frames_restored)
    assert "restored/image/compressed: JPEG cannot hold" in status.message


def test_any_stamps_and_extreme_frames_under_simulated_time_that_never_starts(rig):
    rig.start(use_sim_time=True, smoothing=1.0)
    camera, restored = rig.publisher(), rig.listen("restored/image")
    expected = pixels(rig.exchange(camera, image()))
    depths = rig.listen("depth/relative")
    rig.exchange(camera, image(), "depth/relative")

    def restore(bgr, second):
        frame = image(bgr)
        frame.header.stamp.sec, frame.header.frame_id = second, f"frame {len(restored)}"
        camera.publish(frame)
        rig.until(lambda: restored[-1].header == depths[-1].header == frame.header)
        assert np.isfinite(pixels(depths[-1])).all()
        return pixels(restored[-1])

    for second in (0, 0, 5, 5, 2**31 - 1, 4, 3, -7, 0):
        assert difference(restore(SCENE, second), expected) < 1
    for level in (0, 255):
        restore(np.full_like(SCENE, level), 0)
    assert difference(restore(SCENE, 100), expected) < 1
    assert rig.status().frames_passed_raw == 0
    assert rig.reports[-1].header.stamp.sec == 0


def test_the_picture_carries_on_through_a_build_and_failing_back_ends(rig):
    (rig.folder / "building").touch()
    rig.start(program=(FAULTY_NODE, rig.folder))
    camera = rig.publisher()
    restored = pixels(rig.exchange(camera, image()))
    assert rig.status().backend == "cpu"
    (rig.folder / "building").unlink()
    rig.status(lambda status: (status.backend, status.level) == ("tensorrt", OK))

    (rig.folder / "tensorrt").touch()
    assert np.array_equal(pixels(rig.exchange(camera, image())), restored)
    status = rig.says("tensorrt fell off the bus")
    assert (status.level, status.backend, status.frames_passed_raw) == (ERROR, "cpu", 0)

    (rig.folder / "cpu").touch()
    for raw in (SCENE[::-1], SCENE[:, ::-1]):
        assert np.array_equal(pixels(rig.exchange(camera, image(raw, "rgb16"))), raw)
        assert np.array_equal(pixels(rig.exchange(camera, image(raw))), raw)
    assert rig.says("passed on raw").level == ERROR

    for switch in ("cpu", "tensorrt"):
        (rig.folder / switch).unlink()
    assert np.array_equal(pixels(rig.exchange(camera, image())), restored)
    assert not rig.set(backend="auto")
    rig.status(lambda status: (status.backend, status.level) == ("tensorrt", OK))


def test_the_cpu_also_takes_over_from_a_gpu_that_was_asked_for_by_name(rig):
    rig.start(program=(FAULTY_NODE, rig.folder), backend="tensorrt")
    camera = rig.publisher()
    restored = pixels(rig.exchange(camera, image()))
    (rig.folder / "tensorrt").touch()
    rig.exchange(camera, image())
    assert rig.status(lambda status: status.backend == "cpu").level == ERROR
    assert np.array_equal(pixels(rig.exchange(camera, image())), restored)


@pytest.mark.parametrize("moment", ["restoring", "building"])
def test_ctrl_c_exits_cleanly_without_waiting_for_a_build_that_never_ends(rig, moment):
    if moment == "building":
        (rig.folder / "building").touch()
        node = rig.start(program=(FAULTY_NODE, rig.folder), backend="tensorrt")
        rig.until(lambda: rig.probe.count_publishers("/diagnostics"))
    else:
        node = rig.start(program=COMMAND)
        camera = rig.publisher()
        rig.exchange(camera, image())
        rig.send(camera, image())
    node.send_signal(signal.SIGINT)
    assert node.wait(DEADLINE) == 0
    assert "Traceback" not in node.log()
