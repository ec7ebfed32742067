from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest
from recordings import cut, decoded, make_video, picture, turn

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.video.reader import Video, read_frames
from uw_restore_ros.media.video.writer import write_video


def survey(path):
    with closing(Video(path)) as video:
        return sum(hasattr(item, "pixels") for item in video.read()), video.problems


@pytest.mark.parametrize("size", [(48, 64), (47, 63)])
def test_written_frames_come_back(tmp_path, monkeypatch, size):
    monkeypatch.chdir(tmp_path)
    frames = [picture(*size, shift) for shift in range(5)]
    write_video(Path("12:30.mp4"), frames, rate=10)
    seconds, read = zip(*read_frames(Path("12:30.mp4")), strict=True)
    assert seconds == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert np.abs(np.array(read, float) - frames).mean() < 2.5


@pytest.mark.parametrize(
    ("matrix", "kr", "kb", "size"),
    [
        (1, 0.2126, 0.0722, (48, 64)),
        (6, 0.299, 0.114, (48, 64)),
        (9, 0.2627, 0.0593, (48, 64)),
        (2, 0.299, 0.114, (48, 64)),  # untagged: by size
        (2, 0.2126, 0.0722, (720, 64)),
    ],
)
@pytest.mark.parametrize("full", [False, True])
def test_colours_follow_the_matrix_and_range(tmp_path, matrix, kr, kb, size, full):
    options = {"matrix": matrix, "full_range": full, "size": size, "layout": "yuv444p"}
    path = make_video(tmp_path / "a.mp4", stamps=[0], **options)
    y, u, v = decoded(path)[0].to_ndarray().astype(float)
    y = y if full else (y - 16) * 255 / 219
    u, v = ((plane - 128) * (1 if full else 255 / 224) for plane in (u, v))
    blue, red = y + 2 * (1 - kb) * u, y + 2 * (1 - kr) * v
    expected = np.dstack([blue, (y - kr * red - kb * blue) / (1 - kr - kb), red])
    assert np.abs(next(read_frames(path))[1] - expected).max() < 1


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_frames_are_upright(tmp_path, degrees, mirrored):
    path = turn(make_video(tmp_path / "a.mp4", matrix=6), degrees, mirrored)
    expected = np.rot90(picture(), degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.abs(next(read_frames(path))[1].astype(float) - expected).mean() < 3


@pytest.mark.parametrize("name", ["a.h264", "a.avi"])
def test_frames_without_stamps_of_their_own_come_at_the_rate(tmp_path, name):
    times = [seconds for seconds, _ in read_frames(make_video(tmp_path / name))]
    assert np.diff(times) == pytest.approx([0.04] * 9)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mp4", {"movflags": "empty_moov", "frag_duration": "200000"}),
        ("a.mkv", {}),
        ("a.avi", {}),
    ],
)
def test_a_cut_video_yields_its_start_and_says_so(tmp_path, name, options):
    path = make_video(tmp_path / name, stamps=range(0, 4000, 40), options=options)
    assert survey(path) == (100, [])
    cut(path, 0.7)
    count, problems = survey(path)
    assert 20 < count < 100
    assert "cut short" in problems[0]


def test_an_mp4_without_its_index_names_the_cause(tmp_path):
    cut(make_video(tmp_path / "a.mp4"), 0.6)
    with pytest.raises(RestoreError, match="cut short before its index"):
        list(read_frames(tmp_path / "a.mp4"))


def test_real_clips_read_whole(test_data):
    assert survey(test_data / "video/dark_1080p.mp4") == (32, [])


def test_12_bits_in_the_low_end_of_a_lossless_video(tmp_path):
    scenes = [picture()[..., 1] // 8, picture()[..., 1]]
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25, height=48, width=64, pix_fmt="gray16le")
        for grey in scenes:
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(grey.astype(np.uint16) * 16, "gray16le"))
            )
        container.mux(stream.encode(None))
    assert np.allclose([bgr[..., 1] for _, bgr in read_frames(tmp_path / "a.mkv")], scenes, atol=1)
