"""Every kind of packet, from the real GStreamer and FFmpeg."""

from io import BytesIO

import av
import cameras
import cv2
import numpy as np
import pytest
import senders
from hypothesis import given
from hypothesis import strategies as st
from piloting import BLUE, GREEN, is_colour, program
from senders import receiving
from waiting import until

from uw_restore_ros.media.streams import rtp_jpeg
from uw_restore_ros.media.streams.feed import Link
from uw_restore_ros.media.streams.sequence import Packet
from uw_restore_ros.media.streams.transport_stream import TS_SIZE, TransportStream, pictures_in

READABLE = ["h264", "h265", "mjpeg", "mjpeg as type 26", "ts", "ts of h265", "ts in rtp"]


@pytest.mark.parametrize("kind", READABLE)
def test_the_kind_is_recognised_from_the_packets(boat, kind):
    with receiving(boat.source) as (_, frames, counts):
        boat.camera(kind)
        until(lambda: len(frames) > 10)
    assert frames[-1].shape == (240, 320, 3) and is_colour(frames[-1], BLUE)
    assert not counts["packets_lost"] and not counts["damaged"]


@pytest.mark.parametrize("kind", ["h264", "h265", "mjpeg"])
def test_pictures_of_many_packets_are_whole(boat, kind):
    kept = []
    with receiving(boat.source, keep=kept.append) as (_, frames, counts):
        boat.camera(kind, size=(160, 120), pattern="snow")
        until(lambda: len(frames) > 5)
    assert max(len(each.data) for each in kept) > 3000 and not counts["damaged"]
    assert frames[-1][-16:].std() > 10


def test_codec_size_and_wrapping_may_change_at_any_time(boat):
    kinds = ["h265", "mjpeg", "ts", "ts of h265", "h264"]
    with receiving(boat.source) as (_, frames, _):
        for at, kind in enumerate(kinds):
            width, colour = 160 + 32 * at, (BLUE, GREEN)[at % 2]
            camera = boat.camera(kind, colour, (width, 120))
            until(lambda w=width: frames and frames[-1].shape[1] == w)
            assert is_colour(frames[-1], colour)
            camera.kill()


@pytest.mark.parametrize("codec", ["libx264 -tune zerolatency", "mpeg2video"])
def test_ffmpegs_transport_stream_is_read_though_cut_in_mid_packet(boat, codec):
    command = f"-v error -re -f lavfi -i testsrc2=s=320x176 -c:v {codec} -g 10 -f mpegts"
    boat.run(program("ffmpeg"), *command.split(), f"{boat.source}?localaddr=127.0.0.1")
    with receiving(boat.source) as (_, frames, counts):
        until(lambda: len(frames) > 15)
    assert frames[-1].shape == (176, 320, 3) and not counts["packets_lost"]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *((each, "payload type 96 arrive, but they are not H.264") for each in ("vp8", "vp9")),
        *((each, "payload type 96 arrive, but they are not H.264") for each in ("mpeg4", "raw")),
        ("bare h264", "video with no RTP or MPEG-TS round it"),
    ],
)
def test_video_that_cannot_be_read_is_named_as_such(boat, kind, name):
    with receiving(boat.source) as (receiver, frames, _):
        boat.camera(kind, size=(64, 48), pattern="snow")
        until(lambda: name in receiver.problem)
    assert not frames


@pytest.mark.parametrize(
    ("packet", "name"),
    [
        (b"\xfd\x09" + bytes(19), "MAVLink"),
        (b"\x80\x00" + bytes(170), "RTP of payload type 0"),
        (b"hello", "unknown data"),
    ],
)
def test_other_packets_are_named_too(boat, packet, name):
    with receiving(boat.source) as (receiver, _, _):
        until(lambda: name in receiver.problem, lambda: senders.send([packet], boat.port))


@pytest.mark.parametrize("restarts", [0, 2])
def test_a_jpeg_with_standard_tables_is_rebuilt_exactly(restarts):
    options = cv2.IMWRITE_JPEG_QUALITY, 70, cv2.IMWRITE_JPEG_RST_INTERVAL, restarts
    jpeg = cv2.imencode(".jpg", cameras.scene(), options)[1].tobytes()
    scan, restart = jpeg[jpeg.index(b"\xff\xda") + 14 :], bytes([0, restarts, 255, 255])
    head = bytes([65 if restarts else 1, 70, 64 // 8, 48 // 8]) + restart * bool(restarts)
    payloads = [at.to_bytes(4, "big") + head + scan[at : at + 50] for at in range(0, len(scan), 50)]
    decoder = av.CodecContext.create("mjpeg", "r")
    ours, theirs = (decoder.decode(av.Packet(each))[0] for each in (rtp_jpeg.join(payloads), jpeg))
    assert np.array_equal(ours.to_ndarray(format="bgr24"), theirs.to_ndarray(format="bgr24"))
    assert not rtp_jpeg.join(payloads[1:]) and not rtp_jpeg.join(payloads[:1] + payloads[2:])


def transport_stream(codec="mpeg2video", width=64, height=48, **options):
    with av.open(file := BytesIO(), "w", format="mpegts") as container:
        stream = container.add_stream(codec, 30, options, width=width, height=height)
        for noise in np.random.default_rng(0).integers(0, 255, (5, height, width, 3), np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noise, "bgr24")))
    return file.getvalue()


def datagrams(data):
    return (Packet(data[at : at + 7 * TS_SIZE], 0) for at in range(0, len(data), 7 * TS_SIZE))


def test_a_transport_streams_pictures_are_whole_at_the_size_of_a_4k_key_frame():
    data = transport_stream("libx264", 1280, 720, preset="ultrafast", tune="zerolatency", qp="10")
    sizes = [len(each.data) for each in pictures_in(datagrams(data), Link(lambda *_: None))]
    assert len(sizes) == 5 and min(sizes) > 1_000_000


def test_a_transport_streams_first_picture_does_not_wait_for_many_more():
    packets = datagrams(transport_stream("libx264", tune="zerolatency", qp="10"))
    assert next(pictures_in(packets, Link(lambda *_: None))).data
    assert len(list(packets)) > 2


@given(st.integers(TS_SIZE, 1500))
def test_a_transport_stream_may_be_cut_anywhere(size):
    data, stream = transport_stream(), TransportStream()
    assert b"".join(stream.push(data[at : at + size]) for at in range(0, len(data), size)) == data
    assert stream.lost == 0


def test_a_transport_streams_lost_packets_are_counted():
    data, stream = transport_stream(), TransportStream()
    stream.push(data[: 5 * TS_SIZE])
    stream.push(data[8 * TS_SIZE :])
    assert stream.lost == 3
