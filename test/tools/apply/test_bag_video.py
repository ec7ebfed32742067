"""Bags of H.264 and H.265 cameras."""

import av
import cv2
import numpy as np
import pytest
from applying import apply
from google.protobuf import descriptor_pb2, message_factory, timestamp_pb2
from recordings import (
    FFMPEG,
    FOXGLOVE,
    ROS1,
    START,
    header,
    make_bag,
    make_mcap,
    make_ros1_bag,
    messages,
    packets,
    picture,
    read_mcap,
    textured,
    video_dive,
    without_sets,
)
from rosbags.typesys import get_types_from_msg

PICTURES = [picture(64, 96, 8 * index) for index in range(12)]
JPEG = "/cam/restored/image/compressed"


def restored(path, topic=JPEG):
    """Return each frame's index, having checked that it is the picture that its stamp names."""
    found = []
    for _, message in messages(path, topic):
        stamp = message.header.stamp
        found.append(index := (stamp.sec - 1000) * 10 + stamp.nanosec // 10**8)
        assert np.abs(cv2.imdecode(message.data, 1) - PICTURES[index].astype(int)).mean() < 3
        assert message.header.frame_id == "camera"
    return found


@pytest.mark.parametrize(
    ("kind", "codec", "label"),
    [
        (FOXGLOVE, "libx264", "h264"),
        (FOXGLOVE, "libx265", "h265"),
        (FFMPEG, "libx264", "libx264"),
        (FFMPEG, "libx265", "hevc;yuv420p;bgr8;rgb8"),
        (None, "libx264", "H264"),
        (None, "libx265", "h265"),
    ],
)
def test_every_frame_comes_in_order_with_its_own_stamp(tmp_path, kind, codec, label):
    coded = packets(PICTURES, codec, b_frames=2)
    assert [index for index, _ in coded] != list(range(12))
    apply(
        make_bag(tmp_path / "in", video_dive(coded, kind, label)), tmp_path / "out", "--strength=0"
    )
    assert restored(tmp_path / "out") == list(range(12))


@pytest.mark.parametrize(("codec", "label"), [("libx264", "h264"), ("libx265", "h265")])
def test_a_recording_that_starts_between_key_frames(tmp_path, codec, label):
    source = make_bag(tmp_path / "in", video_dive(packets(PICTURES, codec)[2:], label=label))
    assert "3 of its messages give no picture" in apply(source, tmp_path / "out", "--strength=0")
    assert restored(tmp_path / "out") == list(range(5, 12))
    assert len(messages(tmp_path / "out", "/cam/video")) == 10


def test_blueos_sends_sps_and_pps_late_and_spells_the_type_its_own_way(tmp_path):
    coded = [(n, data if n == 10 else without_sets(data)[1]) for n, data in packets(PICTURES)]
    dive = video_dive(coded, topic="video/front/stream")
    source = make_mcap(tmp_path / "in.mcap", dive, names={FOXGLOVE: "foxglove.CompressedVideo"})
    apply(source, tmp_path / "out.mcap", "--strength=0")
    found = [channel.topic for _, channel, _ in read_mcap(tmp_path / "out.mcap").messages]
    assert found.count("video/front/restored/image/compressed") == 12


def test_sps_and_pps_in_messages_of_their_own(tmp_path):
    coded = [(n, part) for n, data in packets(PICTURES) for part in without_sets(data) if part]
    apply(make_bag(tmp_path / "in", video_dive(coded)), tmp_path / "out", "--strength=0")
    assert restored(tmp_path / "out") == list(range(12))


def test_video_with_no_key_frame_or_a_damaged_one_says_so(tmp_path):
    coded = packets(PICTURES)
    source = make_bag(tmp_path / "late", video_dive(coded[1:5]))
    assert "no key frame" in apply(source, tmp_path / "out", status=1)
    coded[4] = 4, b"junk"
    source = make_bag(tmp_path / "in", video_dive(coded))
    assert "1 frame(s) of /cam/video" in apply(source, tmp_path / "out", "--strength=0", status=1)
    assert restored(tmp_path / "out") == [0, 1, 2, 3, *range(5, 12)]


def test_an_encoded_mosaic_is_refused_and_not_restored_as_grey(tmp_path):
    dive = video_dive(packets(PICTURES), FFMPEG, "h264;gray;bayer_rggb8;bayer_rggb8")
    assert "Bayer mosaic" in apply(make_bag(tmp_path / "in", dive), tmp_path / "out", status=1)


def test_ffmpeg_image_transports_colours_hold_at_high_definition(tmp_path):
    red = np.full((720, 64, 3), (40, 60, 200), np.uint8)
    source = make_bag(tmp_path / "in", video_dive(packets([red]), FFMPEG))
    apply(source, tmp_path / "out", "--strength=0")
    [(_, message)] = messages(tmp_path / "out", JPEG)
    assert np.abs(cv2.imdecode(message.data, 1) - red.astype(int)).max() < 4


def test_ros1s_ffmpeg_packets_have_fields_of_their_own(tmp_path):
    text = "Header header\nuint32 img_width\nuint32 img_height\nstring encoding\nuint64 pts\n"
    ROS1.register(get_types_from_msg(text + "uint8 flags\nuint8[] data", FFMPEG))
    fields = [(n, np.frombuffer(data, np.uint8)) for n, data in packets(PICTURES)]
    dive = [
        (
            "/cam/image/ffmpeg",
            START + n,
            ROS1.types[FFMPEG](header(ROS1, n), 96, 64, "h264", n, 0, data),
        )
        for n, data in fields
    ]
    apply(make_ros1_bag(tmp_path / "in.bag", dive), tmp_path / "out", "--strength=0")
    assert restored(tmp_path / "out") == list(range(12))
    assert messages(tmp_path / "out", "/cam/image/ffmpeg")[0][1].img_width == 96


def test_foxglove_video_in_protobuf(tmp_path):
    files = descriptor_pb2.FileDescriptorSet()
    timestamp_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    file = files.file.add(name="v.proto", package="foxglove", dependency=[files.file[0].name])
    fields = file.message_type.add(name="CompressedVideo").field
    fields.add(name="timestamp", number=1, type=11, type_name=".google.protobuf.Timestamp")
    for number, (name, kind) in enumerate({"frame_id": 9, "data": 12, "format": 9}.items(), 2):
        fields.add(name=name, number=number, type=kind)
    video = message_factory.GetMessages(files.file)[name := "foxglove.CompressedVideo"]

    def record(writer):
        schema = writer.register_schema(name, "protobuf", files.SerializeToString())
        channel = writer.register_channel("/1st/video", "protobuf", schema)
        for n, data in packets(PICTURES):
            message = video(timestamp={"seconds": n}, data=data, format="h264")
            writer.add_message(channel, n, message.SerializeToString(), n)

    told = apply(make_mcap(tmp_path / "in.mcap", [], more=record), tmp_path / "out.mcap")
    assert "Restored 12 frames of /1st/video to /n1st/restored/image/compressed" in told


@pytest.mark.parametrize(
    ("kind", "ending"), [(FOXGLOVE, "foxglove"), (FFMPEG, "ffmpeg"), (None, "h264")]
)
def test_a_longer_video_is_stored_as_video_within_three_times(tmp_path, kind, ending):
    pictures = [textured(360, 480, index) for index in range(40)]
    coded = packets(pictures, key_interval=10, crf=18)
    source = make_mcap(tmp_path / "in.mcap", video_dive(coded, kind))
    output = tmp_path / "out.mcap"
    assert "picture is H.264" in apply(source, output, "--strength=0")
    assert output.stat().st_size < max(3 * source.stat().st_size, source.stat().st_size + 550_000)
    stored = [message for _, message in messages(output, f"/cam/restored/image/{ending}")]
    assert stored[0].__msgtype__ == messages(output, "/cam/video")[0][1].__msgtype__
    decoder = av.CodecContext.create("h264", "r")
    for index in range(30, 40):  # a player may start at any key frame
        [frame] = decoder.decode(av.Packet(stored[index].data.tobytes()))
        assert np.abs(frame.to_ndarray(format="bgr24") - pictures[index].astype(int)).mean() < 4
