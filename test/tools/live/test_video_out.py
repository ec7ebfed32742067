"""From GStreamer, through `uw-restore live`, to GStreamer and MediaMTX."""

import pickle
import socket
import subprocess
import sys

import numpy as np
import senders
from piloting import BLUE, GREEN, free_tcp_port, is_colour, is_marked, stop
from senders import receiving
from waiting import DEADLINE, until

from uw_restore_ros.media.streams.encoder import LiveEncoder, Quality

# Where the push would answer that it has begun, it tells TCP_NODELAY of each of its sockets.
PUSH_THAT_TELLS = """
import os, socket
from uw_restore_ros.media.streams import rtsp_push

def tell(*_, **__):
    for name in os.listdir("/proc/self/fd"):
        if "socket:" in os.path.realpath(f"/proc/self/fd/{name}"):
            own = socket.socket(fileno=os.dup(int(name)))
            print(own.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))

rtsp_push.print = tell
rtsp_push.main()
"""


def restored(colour):
    """By the plain model."""
    return tuple(0.7 * level for level in colour)


def test_the_player_follows_a_dropped_link_and_a_new_codec_and_size(boat):
    frames = boat.player(port := senders.free_port())
    live = boat.live(boat.source, "--to", f"udp://127.0.0.1:{port}", "--no-web")
    camera = boat.camera("h264", BLUE)
    until(lambda: frames and is_colour(frames[-1], restored(BLUE)))
    camera.kill()
    until(lambda: is_marked(frames[-1]) and "nothing arrives" in live.log())
    boat.camera("h265", GREEN, (640, 360))
    until(lambda: is_colour(frames[-1], restored(GREEN)) and not is_marked(frames[-1]))
    assert stop(live) == 0
    until(lambda: is_marked(frames[-1]))


def test_every_destination_gets_the_width_that_was_asked_for(boat):
    first, second = (f"udp://127.0.0.1:{senders.free_port()}" for _ in range(2))
    boat.live("--to", first, "--to", second, "--max-width", 321, "--bitrate", 0.5)
    for address in (first, second):  # each joins late
        with receiving(address) as (_, frames, _):
            assert until(lambda: frames)[0].shape == (180, 320, 3)


def test_rtsp_is_pushed_to_a_server_that_starts_late_and_restarts(boat):
    url = f"rtsp://127.0.0.1:{(port := free_tcp_port())}/restored"
    boat.camera()
    live = boat.live(boat.source, "--to", url.replace("//", "//pilot:hunter2@"))
    until(lambda: f"Cannot send to rtsp://127.0.0.1:{port}: Connection refused" in live.log())
    for _ in range(2):
        server = boat.mediamtx(port)
        until(lambda s=server: "is publishing" in s.log())
        frames = boat.player(url=url)
        until(lambda f=frames: f and is_colour(f[-1], restored(BLUE)))
        with receiving(url) as (_, ours, _):
            until(lambda: ours and is_colour(ours[-1], restored(BLUE)))
        server.kill()
        server.wait()
    assert stop(live) == 0 and "hunter2" not in live.log()


def test_a_push_does_not_hold_back_the_end_of_a_frame(boat):
    boat.mediamtx(port := free_tcp_port())
    picture = LiveEncoder().encode(np.zeros((64, 64, 3), np.uint8), 0, Quality(1_000_000, 20, 1))
    order = pickle.dumps((f"rtsp://pilot:hunter2@127.0.0.1:{port}/restored", picture))
    command = [sys.executable, "-c", PUSH_THAT_TELLS]
    assert set(subprocess.check_output(command, input=order, timeout=DEADLINE).split()) == {b"1"}


def test_a_refused_password_is_reported_and_not_shown(boat):
    boat.mediamtx(port := free_tcp_port())
    live = boat.live("--to", f"rtsp://pilot:SECRET@127.0.0.1:{port}/restored", "--max-width", 160)
    until(lambda: "401" in live.log())
    assert "SECRET" not in live.log()


def test_a_server_that_never_answers_holds_up_no_other_viewer(boat):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        frames = boat.player(port := senders.free_port())
        boat.camera()
        rtsp = f"rtsp://127.0.0.1:{mute.getsockname()[1]}/restored"
        boat.live(boat.source, "--to", rtsp, "--to", f"udp://127.0.0.1:{port}")
        while not (connection := mute.accept()[0]).recv(4096):
            connection.close()
        with connection:  # its first request is left waiting
            count = len(frames)
            until(lambda: len(frames) > count + 10)
            assert is_colour(frames[-1], restored(BLUE))
