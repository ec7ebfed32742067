"""Sound, subtitles, telemetry and tags, in files that FFmpeg's own program makes and reads."""

import re
import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from applying import apply, ffmpeg, ffprobe
from recordings import decoded, picture

PICTURE = "-f lavfi -i testsrc2=s=64x48:r=10:d=1"
SOUND = "-f lavfi -i sine=440:r=48000:d=1"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tracks(path, kind):
    return [one for one in ffprobe(path)["streams"] if one["codec_type"] == kind]


def heard(path):
    return np.frombuffer(ffmpeg(f"-i {path} -ar 48000 -f f32le -"), np.float32)


@pytest.mark.parametrize(
    ("source", "coding", "output", "codec"),
    [
        ("a.avi", "pcm_s16le -ac 2", "b.mp4", "flac"),  # AVI states no layout
        ("a.avi", "pcm_s16le -ac 2", "b.mov", "pcm_s16le"),
        ("a.avi", "pcm_u8", "b.m4v", "flac"),
        ("a.mkv", "pcm_s24le -ac 4", "b.mp4", "flac"),
        ("a.mkv", "pcm_s16le -ac 2", "b.mkv", "pcm_s16le"),
        ("a.mkv", "pcm_s16le -ar 192000", "b.ts", "aac"),
        ("a.mkv", "flac", "b.mov", "pcm_s24le"),
        ("a.mkv", "libopus", "b.mov", "aac"),
        ("a.mkv", "libvorbis", "b.ts", "aac"),
        ("a.m2ts", "pcm_bluray -ac 2", "b.mkv", "flac"),
        ("a.m2ts", "pcm_bluray -ac 6", "b.mov", "pcm_s24le"),
        ("a.m2ts", "pcm_bluray -ac 2", "b.ts", "aac"),
        ("a.m2ts", "ac3", "b.mp4", "ac3"),
        ("a.ts", "aac", "b.mp4", "aac"),
        ("a.ts", "aac", "b.mkv", "aac"),
        ("a.vob", "pcm_dvd -ac 2", "b.mp4", "flac"),
        ("a.avi", "adpcm_ima_wav -ar 11025", "b.mp4", "aac"),
        ("a.avi", "adpcm_ms", "b.mkv", None),
        ("a.avi", "adpcm_ima_wav", "b.mov", None),
        ("a.avi", "pcm_alaw -ar 8000", "b.mp4", "aac"),
        ("a.avi", "g726 -ar 8000", "b.mp4", "aac"),
        ("a.avi", "libmp3lame", "b.mp4", "mp3"),
        ("a.wmv", "wmav2 -ac 2", "b.mp4", "aac"),
        ("a.wmv", "wmav2 -ac 2", "b.mkv", None),
        ("a.wmv", "wmav2 -ac 2", "b.mov", None),
    ],
)
def test_sound_is_copied_or_coded_anew(source, coding, output, codec):
    ffmpeg(f"{PICTURE} {SOUND} -r 25 -c:a {coding} {source}")
    told = apply(source, output)
    (before,), (after,) = tracks(source, "audio"), tracks(output, "audio")
    assert after["codec_name"] == (codec or after["codec_name"])
    assert after["channels"] == before["channels"]
    assert ("Re-encoded" in told) == (after["codec_name"] != before["codec_name"])
    assert float(ffprobe(output)["format"]["duration"]) < 1.5
    assert len(decoded(output)) == len(decoded(source))
    a, b = heard(source), heard(output)
    assert len(b) == pytest.approx(len(a), rel=0.15)
    assert b[9600:38400].std() == pytest.approx(a[9600:38400].std(), rel=0.1)
    if codec in ("flac", "pcm_s24le"):
        assert ffmpeg(f"-i {source} -f s32le -") == ffmpeg(f"-i {output} -f s32le -")


def test_damaged_sound_does_not_cost_the_pictures():
    ffmpeg(f"{PICTURE} {SOUND} -c:a pcm_bluray -ac 2 a.m2ts")
    with av.open("a.m2ts") as container:
        packet = bytes(list(container.demux(audio=0))[100])
    Path("a.m2ts").write_bytes(Path("a.m2ts").read_bytes().replace(packet[:12], b"\xff" * 12))
    assert "packet(s) of track 1" in apply("a.m2ts", "b.mp4", status=1)
    assert len(decoded("b.mp4")) == 10
    assert len(heard("b.mp4")) > 48_000


@pytest.mark.parametrize("output", ["b.mp4", "b.mkv", "b.ts"])
def test_the_clock_starts_at_zero_and_sound_keeps_its_place(output):
    ffmpeg(f"{PICTURE} -itsoffset 0.3 {SOUND} -c:a aac -output_ts_offset 1800 a.ts")
    apply("a.ts", output)
    before, after = (
        [float(one["start_time"]) for one in ffprobe(path)["streams"]] for path in ("a.ts", output)
    )
    assert after == pytest.approx([0, before[1] - before[0]], abs=0.03)
    assert float(ffprobe(output)["format"]["duration"]) < 1.5


@pytest.mark.parametrize("source", ["a.mkv", "-c:s mov_text a.mp4"])
@pytest.mark.parametrize("output", ["b.mp4", "b.mov", "b.mkv"])
def test_subtitles_keep_their_words_times_and_language(source, output):
    first = "1\n00:00:00,200 --> 00:00:00,500\nDepth 12,5 m · 7 °C\n\n"
    second = "2\n00:00:00,600 --> 00:00:00,900\nHeading 270\n\n"
    Path("a.srt").write_text(first + second, encoding="utf-8")
    ffmpeg(f"{PICTURE} -i a.srt -metadata:s:s language=nor {source}")
    assert "Left out" not in apply(source.split()[-1], output)
    shown = ffmpeg(f"-i {output} -c:s text -f srt -").decode().replace("\r", "")
    assert shown.replace("\n\n\n", "\n\n") == Path("a.srt").read_text(encoding="utf-8")
    assert tracks(output, "subtitle")[0]["tags"]["language"] == "nor"
    told = apply(source.split()[-1], "c.ts")
    assert "Left out" in told and "subtitles" in told


def test_subtitles_shown_together_stay_in_time_where_only_one_can_be():
    times = ("000 --> 00:00:00,500", "000 --> 00:00:00,500", "400 --> 00:00:00,900")
    cues = (f"{index + 1}\n00:00:00,{time}\n{'ABC'[index]}\n\n" for index, time in enumerate(times))
    Path("a.srt").write_text("".join(cues))
    ffmpeg(f"{PICTURE} -i a.srt a.mkv")
    apply("a.mkv", "b.mp4")
    shown = ffmpeg("-i b.mp4 -f srt -").decode().replace("00:00:00,", "").split()
    assert " ".join(shown) == "1 000 --> 400 A B 2 400 --> 900 C"


def test_sound_that_begins_late_in_a_stream_is_kept():
    long = PICTURE.replace("d=1", "d=12")
    ffmpeg(f"{long} -itsoffset 10 {SOUND} -c:v libx264 -c:a aac a.ts")
    apply("a.ts", "b.mp4")
    assert len(decoded("b.mp4")) == 120
    assert float(tracks("b.mp4", "audio")[0]["start_time"]) == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("output", ["b.mp4", "b.mkv"])
def test_a_hydrophone_array_keeps_its_channels(output):
    channels = "|".join(f"sin({900 + index}*t)/2" for index in range(10))
    ffmpeg(f"{PICTURE} -f lavfi -i 'aevalsrc={channels}:d=1' -c:a pcm_s24le a.mov")
    apply("a.mov", output)
    with av.open("a.mov") as a, av.open(output) as b:
        before, after = (np.hstack([f.to_ndarray() for f in one.decode(audio=0)]) for one in (a, b))
    assert np.array_equal(before, after)


def gopro(path):
    """Picture, a timecode and telemetry, laid out as a GoPro does."""
    with av.open(path, "w") as output:
        video = output.add_stream("libx264", 25, width=64, height=48)
        video.metadata["timecode"] = "10:20:30:04"
        data = output.add_data_stream("bin_data")
        data.time_base, data.metadata["handler_name"] = Fraction(1, 1000), "GoPro MET"
        for frame in [*(av.VideoFrame.from_ndarray(picture(), "bgr24") for _ in range(25)), None]:
            output.mux(video.encode(frame))
        for index in range(3):
            packet = av.Packet(b"DEVC" + struct.pack(">I", index))
            packet.stream, packet.time_base, packet.duration = data, Fraction(1, 1000), 300
            packet.pts = packet.dts = 300 * index
            output.mux(packet)


@pytest.mark.parametrize("output", ["b.mp4", "b.mov"])
def test_telemetry_and_timecode_are_kept(output):
    gopro("a.mp4")
    assert "Left out" not in apply("a.mp4", output)
    telemetry, timecode = tracks(output, "data")
    assert (telemetry["codec_tag_string"], telemetry["tags"]["handler_name"]) == (
        "gpmd",
        "GoPro MET",
    )
    assert (timecode["codec_tag_string"], timecode["tags"]["timecode"]) == ("tmcd", "10:20:30:04")
    before, after = (ffmpeg(f"-i {path} -map 0:1 -c copy -f data -") for path in ("a.mp4", output))
    assert after == before and after.count(b"DEVC") == 3


def test_what_a_container_cannot_hold_is_named_with_one_that_can():
    gopro("a.mp4")
    assert "(data, bin_data, GoPro MET), which .mp4 would hold" in apply("a.mp4", "b.mkv")
    assert ffprobe("b.mkv")["format"]["tags"]["TIMECODE"] == "10:20:30:04"
    assert "the timecode" in apply("a.mp4", "b.ts")


@pytest.mark.parametrize(("source", "output"), [("a.mov", "b.mov"), ("a.mkv", "b.mp4")])
def test_tags_and_chapters_are_kept_and_the_settings_recorded(source, output):
    Path("tags").write_text(
        ";FFMETADATA1\ncomment=Wreck\ncreation_time=2024-05-06T07:08:09Z\n"
        "vessel=Kon-Tiki\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle=Descent\n"
        "[CHAPTER]\nTIMEBASE=1/10\nSTART=5\nEND=10\ntitle=Bow\n"
    )
    ffmpeg(f"{PICTURE} -i tags -map_metadata 1 -movflags use_metadata_tags {source}")
    assert "Left out" not in apply(source, output, "--strength=0.5")
    found = ffprobe(output)
    tags = {key.lower(): text for key, text in found["format"]["tags"].items()}
    assert tags["vessel"] == "Kon-Tiki"
    assert tags["creation_time"].startswith("2024-05-06T07:08:09")
    assert tags["comment"].startswith("Wreck\n")
    assert "model=hybrur-rt strength=0.5" in tags["comment"]
    chapters = [(float(one["start_time"]), one["tags"]["title"]) for one in found["chapters"]]
    assert chapters == [(0, "Descent"), (0.5, "Bow")]


def test_attachments_stay_in_matroska_and_a_second_picture_is_named():
    Path("log.txt").write_text("dive log")
    attach = "-attach log.txt -metadata:s:t mimetype=text/plain"
    ffmpeg(f"{PICTURE} -map 0 -map 0 {attach} a.mkv")
    assert "second picture" in apply("a.mkv", "b.mkv")
    with av.open("b.mkv") as container:
        assert container.streams.attachments[0].data == b"dive log"
    assert "(attachment, log.txt), which .mkv would hold" in apply("a.mkv", "b.mp4")


def test_tags_that_are_not_utf8_are_no_obstacle():
    tags = "-metadata title=Tauchg?nge -metadata:s:a title=Ger?usch"
    ffmpeg(f"{PICTURE} {SOUND} {tags} a.mkv")
    content = Path("a.mkv").read_bytes()
    Path("a.mkv").write_bytes(content.replace(b"g?n", b"g\xe4n").replace(b"r?u", b"r\xe4u"))
    apply("a.mkv", "b.mkv")
    assert re.search(rb"Tauchg.{1,3}nge.*Ger.{1,3}usch", Path("b.mkv").read_bytes(), re.DOTALL)
