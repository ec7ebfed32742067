import subprocess

import av
import numpy as np
import pytest
import senders
from piloting import BLUE, GREEN, frames_in, is_colour, is_marked, stop
from senders import receiving
from waiting import DEADLINE, until

from uw_restore_ros.media.streams.coded import CodedPicture, Coding
from uw_restore_ros.media.streams.tape import Tape


def has_frames(path, count=10):
    try:
        return len(frames_in(path)) >= count
    except (av.FFmpegError, IndexError):
        return False


@pytest.mark.parametrize("kind", ["h264", "h265", "mjpeg", "ts", "ts of mpeg2"])
def test_the_cameras_own_stream_is_kept_beside_the_restored_one(boat, kind):
    live = boat.live(boat.source, "--record", "dive.mkv")
    boat.camera(kind)
    until(lambda: has_frames(boat.folder / "dive.camera.mkv"))
    assert stop(live) == 0
    (_, raw), (_, ours) = (frames_in(boat.folder / n)[0] for n in ("dive.camera.mkv", "dive.mkv"))
    assert is_colour(raw, BLUE) and is_colour(ours, 0.7 * np.array(BLUE))
    with av.open(str(boat.folder / "dive.camera.mkv")) as kept:
        codec = {"h265": "hevc", "ts": "h264", "ts of mpeg2": "mpeg2video"}.get(kind, kind)
        assert kept.streams.video[0].codec_context.name == codec and kept.duration


def test_a_camera_that_reorders_its_pictures_is_kept_bit_for_bit_and_in_time(tmp_path):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt, encoder.framerate = 64, 48, "yuv420p", 25
    encoder.options = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
    noise = np.random.default_rng(0).integers(0, 255, (12, 48, 64, 3), np.uint8)
    frames = [av.VideoFrame.from_ndarray(each, "bgr24") for each in noise]
    packets = [packet for frame in [*frames, None] for packet in encoder.encode(frame)]
    assert [each.pts for each in packets] != list(range(12))
    tape, decoder = Tape(tmp_path / "camera.mkv"), av.CodecContext.create("h264", "r")
    for at, each in enumerate(packets):
        tape.put(CodedPicture(Coding("h264"), bytes(each), at / 25, 9 + each.pts / 25, not at))
    tape.close()
    sent = [f.to_ndarray(format="bgr24") for each in [*packets, None] for f in decoder.decode(each)]
    times, kept = zip(*frames_in(tape.path), strict=True)
    assert np.array_equal(sent, kept) and np.allclose(times, np.arange(12) / 25)


@pytest.mark.parametrize("name", ["dive.mkv", "dive.mp4", "dive.ts"])
def test_a_kill_loses_under_two_seconds(boat, name):
    out = f"udp://127.0.0.1:{senders.free_port()}"
    with receiving(out) as (_, seen, _):
        live = boat.live(boat.source, "--record", name, "--to", out)
        boat.camera()
        until(lambda: len(seen) > 90)
        live.kill()
        live.wait()
    for file in (name, "dive.camera.mkv"):
        assert len(frames_in(boat.folder / file)) > len(seen) - 60


def test_a_stall_is_marked_and_a_new_size_goes_on_in_a_new_part(boat):
    live, camera = boat.live(boat.source, "--record", "dive.mkv"), boat.camera()
    until(lambda: has_frames(boat.folder / "dive.camera.mkv"))
    camera.kill()
    until(lambda: is_marked(frames_in(boat.folder / "dive.mkv")[-1][1]))
    boat.camera("h264", GREEN, (160, 120))
    until(lambda: all(has_frames(boat.folder / f"dive{n}.part2.mkv") for n in ("", ".camera")))
    assert stop(live) == 0
    assert is_colour(frames_in(boat.folder / "dive.camera.part2.mkv")[0][1], GREEN)
    assert {bgr.shape for _, bgr in frames_in(boat.folder / "dive.camera.mkv")} == {(240, 320, 3)}


def test_nothing_is_overwritten(boat):
    older = [boat.folder / name for name in ("dive.mkv", "dive-2.camera.mkv")]
    for file in older:
        file.write_text("yesterday")
    live = boat.live(boat.source, "--record", "dive.mkv")
    boat.camera()
    until(lambda: has_frames(boat.folder / "dive-3.camera.mkv"))
    assert "Recording to dive-3.mkv" in live.log()
    assert [file.read_text() for file in older] == ["yesterday"] * 2


def test_a_recording_that_got_no_frame_leaves_no_file(boat):
    assert stop(boat.live(boat.source, "--record", "dive.mkv")) == 0
    assert not list(boat.folder.glob("*.mkv"))


def test_a_full_disk_stops_the_recording_and_not_the_picture(boat):
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], timeout=DEADLINE).returncode:
        pytest.skip("a small disk needs a mount namespace")
    (boat.folder / "disk").mkdir()
    script = 'mount -t tmpfs -o size=1m tmpfs disk && exec "$@"'
    out = f"udp://127.0.0.1:{senders.free_port()}"
    arguments = boat.source, "--record", "disk/dive.mkv", "--to", out
    live = boat.live(*arguments, prefix=[*private, "sh", "-c", script, "sh"])
    boat.camera(pattern="snow")
    until(lambda: "Recording has stopped: the disk is full" in live.log())
    with receiving(out) as (_, frames, _):
        until(lambda: len(frames) > 10 and not is_marked(frames[-1]))
    assert has_frames(f"/proc/{live.pid}/cwd/disk/dive.mkv", 5)
    assert stop(live) == 1 and "Traceback" not in live.log()
