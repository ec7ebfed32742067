from fractions import Fraction

import av
import numpy as np
import pytest
from applying import apply
from recordings import cut, decoded, make_video, turn

from uw_restore_ros import Restorer
from uw_restore_ros.media.video.reader import read_frames

UNEVEN = [0, 33, 70, 71, 500, 533, 2000, 2040]


def planes(frame):
    """Luma and chroma as stored, in 8-bit levels."""
    bits = frame.format.components[0].bits
    for plane in frame.planes:
        rows = np.frombuffer(plane, np.uint8 if bits == 8 else "<u2").reshape(plane.height, -1)
        yield rows[:, : plane.width] / 2 ** (bits - 8)


def assert_alike(source, output, error):
    for before, after in zip(decoded(source), decoded(output), strict=True):
        assert after.time == pytest.approx(before.time, abs=1e-3)
        assert (after.colorspace, after.color_range) == (before.colorspace, before.color_range)
        for a, b in zip(planes(before), planes(after), strict=True):
            assert abs((a - b).mean()) < 0.5
            assert np.abs(a - b).mean() < error


def sound(path):
    with av.open(str(path)) as container:
        packets = [packet for packet in container.demux(audio=0) if packet.size]
        return [bytes(p) for p in packets], [float(p.pts * p.time_base) for p in packets]


@pytest.mark.parametrize(
    "kind",
    [
        {"matrix": 1},
        {"matrix": 6, "full_range": True},
        {"matrix": 2},
        {"codec": "libx265"},
        {"codec": "libx265", "layout": "yuv420p10le", "matrix": 9},
        {"codec": "libx265", "layout": "yuv420p10le", "full_range": True},
        {"layout": "yuv422p10le"},
        {"layout": "yuv444p", "size": (47, 63)},
        {"layout": "yuv444p10le", "size": (47, 63)},
    ],
    ids=str,
)
def test_strength_0_keeps_size_bits_and_colours(tmp_path, kind):
    source = make_video(tmp_path / "in.mp4", **kind)
    apply(source, tmp_path / "out.mp4", "--strength=0", "--crf=4")
    assert_alike(source, tmp_path / "out.mp4", error=0.7)
    assert decoded(tmp_path / "out.mp4")[0].format.name == decoded(source)[0].format.name


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("in.mkv", {"codec": "ffv1", "size": (47, 63)}),
        ("in.mkv", {"codec": "ffv1", "layout": "bgr0", "matrix": 0, "full_range": True}),
        ("in.avi", {"codec": "mjpeg", "layout": "yuvj422p", "matrix": 5, "full_range": True}),
    ],
)
def test_other_codings_look_the_same(tmp_path, name, kind):
    source = make_video(tmp_path / name, **kind)
    apply(source, tmp_path / "out.mp4", "--strength=0", "--crf=4")
    pairs = zip(read_frames(source), read_frames(tmp_path / "out.mp4"), strict=True)
    assert max(np.abs(a.astype(int) - b).mean() for (_, a), (_, b) in pairs) < 2


@pytest.mark.parametrize(("a", "b"), [("mp4", "mp4"), ("mkv", "MKV"), ("mkv", "mov"), ("ts", "ts")])
def test_uneven_timing_and_audio_are_kept(tmp_path, a, b):
    source = make_video(tmp_path / f"in.{a}", stamps=UNEVEN, audio="aac")
    output = tmp_path / f"out.{b}"
    apply(source, output)
    times = [frame.time for frame in decoded(source)]
    assert [frame.time for frame in decoded(output)] == pytest.approx(times, abs=1e-3)
    assert sound(output)[0] == sound(source)[0]
    assert sound(output)[1] == pytest.approx(sound(source)[1], abs=1e-3)


def test_frames_are_restored_as_one_stream(tmp_path):
    source = make_video(tmp_path / "in.mp4", layout="yuv444p")
    apply(source, tmp_path / "out.mp4", "--crf=1")
    restorer = Restorer(backend="cpu", threads=1)
    pairs = zip(read_frames(source), read_frames(tmp_path / "out.mp4"), strict=True)
    for (seconds, raw), (_, written) in pairs:
        expected = restorer.restore(raw, seconds).image.astype(int)
        assert np.abs(expected - written).mean() < min(4, np.abs(expected - raw).mean() / 2)


def test_a_turned_video_comes_out_upright_with_its_pixel_shape_and_date(tmp_path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        stream.container.metadata["creation_time"] = "2024-05-06T07:08:09.000000Z"

    apply(turn(make_video(tmp_path / "in.mp4", prepare=prepare), 90), tmp_path / "out.mp4")
    with av.open(str(tmp_path / "out.mp4")) as container:
        frame = next(container.decode(video=0))
        assert (frame.width, frame.height, frame.rotation) == (48, 64, 0)
        assert container.streams.video[0].sample_aspect_ratio == Fraction(3, 4)
        assert container.metadata["creation_time"].startswith("2024-05-06T07:08:09")


def test_maps_and_the_side_by_side_view_keep_the_timing(tmp_path):
    source = make_video(tmp_path / "in.mp4", stamps=UNEVEN, layout="yuv420p10le")
    apply(source, tmp_path / "a.mp4", "--depth", "--backscatter")
    apply(source, tmp_path / "b.mp4", "--depth", "--side-by-side")
    for name in ("a.mp4.depth.mp4", "a.mp4.backscatter.mp4", "b.mp4"):
        frames = decoded(tmp_path / name)
        assert [round(frame.time * 1000) for frame in frames] == UNEVEN
        assert frames[0].format.name == "yuv420p"
    assert (frames[0].width, frames[0].height) == (3 * 64, 48)


def test_joined_recordings_of_two_sizes_play_on(tmp_path):
    parts = [
        make_video(
            tmp_path / "part.ts", stamps=range(0, 1000, 40), size=size, audio="aac"
        ).read_bytes()
        for size in ((48, 64), (96, 128))
    ]
    (tmp_path / "in.ts").write_bytes(b"".join(parts))
    apply(tmp_path / "in.ts", tmp_path / "out.mp4", status=1)  # FFmpeg marks the join as damage
    times = [frame.time for frame in decoded(tmp_path / "out.mp4")]
    assert np.diff(times) == pytest.approx([0.04] * 49)
    assert len(sound(tmp_path / "out.mp4")[0]) == len(sound(tmp_path / "in.ts")[0])


def test_a_cut_video_is_restored_as_far_as_it_goes(tmp_path):
    source = make_video(tmp_path / "in.mkv", stamps=range(0, 2000, 40))
    cut(source, 0.7)
    assert "cut short" in apply(source, tmp_path / "out.mp4", status=1)
    assert len(decoded(tmp_path / "out.mp4")) == len(decoded(source)) > 10


def test_a_stream_cut_before_its_audio_still_gives_its_frames(tmp_path):
    source = make_video(tmp_path / "in.ts", audio="aac")
    with av.open(str(source)) as container:
        first_sound = next(container.demux(audio=0)).pos
    source.write_bytes(source.read_bytes()[:first_sound])
    assert "track 1 (audio, aac), which is empty" in apply(source, tmp_path / "out.mp4")
    assert len(decoded(tmp_path / "out.mp4")) == len(decoded(source))


def test_a_real_h265_clip_at_strength_0(tmp_path, test_data):
    source = test_data / "video/seabed_1080p.mp4"
    apply(source, tmp_path, "--strength=0")
    assert_alike(source, tmp_path / source.name, error=2)
    assert sound(tmp_path / source.name) == sound(source)
