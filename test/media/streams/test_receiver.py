import itertools
import socket

import cameras
import numpy as np
import pytest
import senders
from senders import receiving
from waiting import until

SCENE = cameras.scene() + np.random.default_rng(0).integers(0, 30, (48, 64, 1), np.uint8)
PICTURES = senders.rtp_pictures([SCENE] * 100)


def sending(pictures, port):
    pictures = itertools.cycle(pictures)
    return lambda: senders.send(next(pictures), port)


def is_scene(bgr):
    return np.abs(bgr.astype(int) - SCENE).mean() < 3


def without_sets(packets):
    """Put a delimiter in place of the packet that holds SPS and PPS."""
    return [p[:12] + b"\x09\xf0" if p[12] & 0x1F in (7, 8, 24) else p for p in packets]


def test_a_port_in_use_is_left_alone_until_it_is_free():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as pilot:
        pilot.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        pilot.bind(("127.0.0.1", 0))
        port = pilot.getsockname()[1]
        with receiving(f"udp://127.0.0.1:{port}") as (receiver, frames, _):
            until(lambda: "in use" in receiver.problem)
            pilot.close()
            assert is_scene(until(lambda: frames, sending(PICTURES, port))[0])


def test_swapped_and_repeated_packets_lose_no_frame():
    packets = [packet for picture in PICTURES[:15] for packet in picture]
    for at in range(0, len(packets) - 1, 3):
        packets[at : at + 2] = packets[at + 1], packets[at]
    port = senders.free_port()
    with receiving(f"udp://127.0.0.1:{port}") as (_, frames, counts):
        until(lambda: senders.is_bound(port))
        senders.send([each for packet in packets for each in (packet, packet)], port)
        until(lambda: len(frames) == 15)
    assert all(map(is_scene, frames)) and counts == {"packets_received": len(packets)}


@pytest.mark.parametrize("gap", ["silence", "idle"])
def test_the_picture_returns_without_new_parameter_sets(gap):
    port = senders.free_port()
    with receiving(f"udp://127.0.0.1:{port}") as (receiver, frames, _):
        until(lambda: frames, sending(PICTURES, port))
        if gap == "silence":
            until(lambda: "nothing arrives" in receiver.problem)
        else:
            receiver.stop()
            until(lambda: not senders.is_bound(port))
            receiver.start()
        other = senders.rtp_pictures([SCENE[::-1].copy()] * 100)
        send = sending(map(without_sets, other[2:]), port)
        until(lambda: is_scene(frames[-1][::-1]), send)


def test_rtsp_keeps_parameter_sets_from_one_connection_to_the_next():
    other = [without_sets(each) for each in senders.rtp_pictures([SCENE[::-1].copy()] * 15)]
    with (
        senders.rtsp_server(itertools.chain([PICTURES[:10]], itertools.repeat(other))) as port,
        receiving(f"rtsp://127.0.0.1:{port}/video") as (_, frames, _),
    ):
        until(lambda: frames and is_scene(frames[-1][::-1]))


@pytest.mark.parametrize("password", ["a/b", "a#b?c", "p@ss:+ é", "12/34"])
@pytest.mark.parametrize("in_file", [False, True])
def test_the_camera_gets_the_password_as_it_was_typed(tmp_path, password, in_file):
    (file := tmp_path / "login").write_text(login := f"crew:{password}", "utf-8")
    with senders.rtsp_server(itertools.repeat(PICTURES[:10]), login) as port:
        text = f"rtsp://{'' if in_file else login + '@'}127.0.0.1:{port}/video"
        with receiving(text, str(file) * in_file) as (_, frames, _):
            assert is_scene(until(lambda: frames)[0])
