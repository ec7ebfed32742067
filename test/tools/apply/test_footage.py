"""Pictures as cameras really code them: in fields, in full range, in HDR, and changing size."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from applying import apply, contents, ffmpeg, ffprobe
from pictures import dive
from PIL import Image
from PIL.ExifTags import IFD, Base
from recordings import cut, decoded, make_video, picture

from uw_restore_ros import Restorer
from uw_restore_ros.media.photos.reader import read_image
from uw_restore_ros.media.video.reader import read_frames

PICTURE = "-f lavfi -i testsrc2=s=64x48:r=10:d=1"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_streams_full_range_wins_over_the_containers_flag():
    tags = "-color_primaries bt709 -color_trc bt709 -colorspace bt709 -movflags write_colr"
    ffmpeg(f"{PICTURE} -pix_fmt yuvj420p {tags} a.mp4")
    data = bytearray(Path("a.mp4").read_bytes())
    data[data.rindex(b"colrnclx") + 14] = 0
    Path("a.mp4").write_bytes(data)
    apply("a.mp4", "b.mp4", "--strength=0", "--crf=4")
    assert ffprobe("b.mp4")["streams"][0]["color_range"] == "pc"
    before, after = (decoded(path)[0].to_ndarray()[:48].astype(int) for path in ("a.mp4", "b.mp4"))
    assert np.abs(before - after).mean() < 1.5


@pytest.mark.parametrize("layout", ["yuv422p", "yuv444p", "yuv411p"])
def test_8_bits_are_written_as_420(layout):
    apply(make_video(Path("a.mkv"), codec="ffv1", layout=layout), "b.mp4")
    assert decoded("b.mp4")[0].format.name == "yuv420p"


@pytest.mark.parametrize(
    ("order", "coding"),
    [
        ("top", "-c:v libx264 -crf 5 a.mts"),
        ("bottom", "-c:v libx264 -crf 5 a.mp4"),
        ("bottom", "-c:v mpeg2video -q 2 a.avi"),
        ("top", "-c:v mpeg2video -q 2 a.mpg"),
        ("bottom", "-c:v prores a.mov"),
    ],
)
def test_each_field_becomes_a_frame_in_its_order(order, coding):
    parts = "color=black:s=160x48:r=50:d=0.4[a];color=white:s=8x48:r=50[b]"
    bar = f"{parts};[a][b]overlay=x=n*6:shortest=1"
    fields = f"tinterlace=interleave_{order} -flags +ilme+ildct -top {int(order == 'top')}"
    ffmpeg(f"-f lavfi -i '{bar}' -vf {fields} {coding}")
    assert "Deinterlaced, to 50" in apply(coding.split()[-1], "b.mp4", "--strength=0", "--crf=4")
    seconds, frames = zip(*read_frames(Path("b.mp4")), strict=True)
    assert seconds == pytest.approx(np.arange(20) / 50, abs=1e-3)
    lefts = np.array([(frame[4:-4, :, 1] > 128).argmax(1) for frame in frames[1:-1]])
    assert np.ptp(lefts, axis=1).max() <= 1  # no combing
    assert np.diff(lefts[:, 0]) == pytest.approx(6, abs=1)


@pytest.mark.parametrize(
    ("parts", "size"),
    [
        ([(128, 72, 1), (64, 48, 1)], (128, 72)),
        ([(64, 48, 1), (128, 72, 1)], (128, 72)),
        ([(128, 72, 1), (48, 48, 2)], (128, 72)),
        ([(48, 48, 2), (128, 72, 1)], (128, 72)),
    ],
)
def test_a_change_of_size_keeps_circles_round(parts, size):
    joined = b""
    for width, height, aspect in parts:
        disc = np.zeros((height, width, 3), np.uint8)
        cv2.ellipse(disc, (width // 2, height // 2), (20 // aspect, 20), 0, 0, 360, (255,) * 3, -1)
        cv2.imwrite("disc.png", disc)
        joined += ffmpeg(f"-loop 1 -i disc.png -t 0.4 -vf setsar={aspect},format=yuv420p -f h264 -")
    Path("a.h264").write_bytes(joined)
    assert "fitted into 128x72" in apply("a.h264", "b.mp4", "--strength=0")
    frames = [bgr[..., 1] > 128 for _, bgr in read_frames(Path("b.mp4"))]
    assert len(frames) == 20 and frames[0].shape == size[::-1]
    assert ffprobe("b.mp4")["streams"][0]["sample_aspect_ratio"] == "1:1"
    for disc in frames:
        assert disc.any(0).sum() == pytest.approx(disc.any(1).sum(), abs=3)


def test_a_webm_that_states_no_size_is_whole_until_it_is_cut():
    sound = "-f lavfi -i sine=d=1 -c:a pcm_s16le"
    Path("a.webm").write_bytes(ffmpeg(f"{PICTURE} {sound} -c:v libx264 -bf 0 -f matroska -"))
    apply("a.webm", "b.mp4")
    assert len(decoded("b.mp4")) == 10
    cut(Path("a.webm"), 0.7)
    assert "cut short" in apply("a.webm", "c.mp4", status=1)


def test_what_is_no_video_is_not_blamed_on_a_lost_index():
    Path("a.mkv").write_text("These are notes.")
    assert "index" not in apply("a.mkv", "b.mp4", status=1)


def hdr_of(transfer, bits=10):
    """zimg maps the white of a.png to 203 cd/m2, as ITU-R BT.2408 does."""
    to = f"t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203:agamma=0"
    return f"format=gbrp16le,zscale=tin=bt709:pin=bt709:{to},format=yuv444p{bits}le"


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_is_restored_like_its_standard_twin(transfer):
    cv2.imwrite("a.png", dive())
    ffmpeg(f"-i a.png -vf {hdr_of(transfer)} -c:v ffv1 a.mkv")
    apply("a.mkv", "b.mkv", "--crf=1")
    stream = ffprobe("b.mkv")["streams"][0]
    assert (stream["color_transfer"], stream["color_primaries"]) == (transfer, "bt2020")
    ffmpeg("-i b.mkv -vf zscale=t=bt709:p=bt709:m=gbr:r=pc:npl=203:agamma=0,format=gbrp b.png")
    twin = Restorer(backend="cpu", threads=1).restore(dive(), 0.0).image.astype(int)
    error = np.abs(cv2.imread("b.png") - twin).mean()
    assert error < 4 < np.abs(twin - dive()).mean() / 4


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_keeps_its_highlights_and_wide_colours(transfer):
    def prepare(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = transfer, 9

    make_video(Path("a.mkv"), codec="ffv1", layout="yuv444p10le", matrix=9, prepare=prepare)
    apply("a.mkv", "b.mkv", "--strength=0", "--crf=1")
    before, after = (decoded(path)[0].to_ndarray(format="rgb48le") for path in ("a.mkv", "b.mkv"))
    assert before.max() > 0.8 * 65535  # above the standard white of either
    assert np.abs(before.astype(int) - after).mean() < 0.5 * 257


@pytest.mark.parametrize("output", ["b.mp4", "b.mkv"])
def test_hdr10_metadata_is_kept(output):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    x265 = f"-c:v libx265 -x265-params 'log-level=none:master-display={display}:max-cll=900,300'"
    ffmpeg(f"{PICTURE} -pix_fmt yuv420p10le -color_trc smpte2084 {x265} a.mp4")
    apply("a.mp4", output)

    def metadata(path):
        found = ffprobe(path, "-show_frames")["frames"][0]["side_data_list"]
        return [one for one in found if "SEI" not in one["side_data_type"]]

    assert len(metadata("a.mp4")) == 2
    assert metadata(output) == metadata("a.mp4")


def test_a_folders_videos_are_restored_past_a_bad_one():
    Path("in/day").mkdir(parents=True)
    cv2.imwrite("in/a.png", picture())
    for name in ("in/a.MP4", "in/day/b.avi"):
        make_video(Path(name))
    Path("in/bad.mp4").write_bytes(b"")
    told = apply("in", "out", status=1)
    assert "1 of 1 images and 2 of 3 videos" in told and "bad.mp4" in told
    assert sorted(contents(Path("out"))) == ["a.MP4", "a.png", "day", "day/b.avi.mkv"]
    apply("in/day/b.avi", "alone.mkv")  # the video before it left no trace
    assert np.array_equal(*(decoded(p)[0].to_ndarray() for p in ("alone.mkv", "out/day/b.avi.mkv")))


def test_a_video_becomes_stills_at_an_interval():
    def prepare(stream):
        stream.container.metadata["creation_time"] = "2024-05-06T07:08:59.500000Z"

    source = make_video(Path("dive.mkv"), stamps=range(0, 2000, 40), prepare=prepare)
    assert "4 stills" in apply(source, "out", "--every=0.5", "--format=png")
    times = [0, 480, 1000, 1480]
    assert sorted(contents(Path("out"))) == [f"dive_{ms:08}ms.png" for ms in times]
    frame = [bgr for _, bgr in read_frames(source)][25]
    expected = Restorer(backend="cpu", threads=1).restore(frame).image
    assert np.array_equal(read_image(Path("out/dive_00001000ms.png")), expected)
    with Image.open("out/dive_00001000ms.png") as still:
        taken = still.getexif().get_ifd(IFD.Exif)
    assert (taken[Base.DateTimeOriginal], taken[Base.SubsecTimeOriginal]) == (
        "2024:05:06 07:09:00",
        "500",
    )
    Path("out/dive_00000000ms.png").unlink()
    assert "--force" in apply(source, "out", "--every=0.5", "--format=png", status=1)


def test_stills_of_a_video_have_square_pixels():
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    apply(make_video(Path("a.mp4"), prepare=prepare), "out", "--every=10")
    assert read_image(Path("out/a_00000000ms.jpg")).shape == (48, 96, 3)


def test_8_bit_hlg_stays_8_bit_hlg():
    ffmpeg(f"{PICTURE} -pix_fmt yuv420p -color_trc arib-std-b67 -color_primaries bt2020 a.mp4")
    apply("a.mp4", "b.mp4")
    apply("a.mp4", "c.mp4", "--side-by-side")
    with av.open("b.mp4") as b, av.open("c.mp4") as c:
        decoders = [one.streams[0].codec_context for one in (b, c)]
        found = [(one.format.name, one.color_trc) for one in decoders]
    assert found == [("yuv420p", 18), ("yuv420p", 1)]
