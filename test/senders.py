"""H.264 over RTP and RTSP on loopback, packed by FFmpeg."""

import base64
import re
import socket
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from fractions import Fraction
from types import SimpleNamespace

import av

from uw_restore_ros.media.streams.address import parse_address
from uw_restore_ros.media.streams.receiver import Receiver
from uw_restore_ros.media.video.yuv import to_bgr


@contextmanager
def receiving(place, credentials_file="", keep=lambda picture: None):
    """Yield a receiver, the list of its frames, and its counts."""
    frames, counts = [], Counter()
    receiver = Receiver(
        parse_address(place, credentials_file) if isinstance(place, str) else place,
        lambda frame, _: frames.append(to_bgr(frame)),
        lambda what, number: counts.update({what: number}),
        keep,
    )
    receiver.start()
    try:
        yield receiver, frames, counts
    finally:
        receiver.stop()


def rtp_pictures(frames):
    """Return each BGR frame's list of RTP packets. Every fifth is a key frame."""
    pictures = []
    sink = SimpleNamespace(write=lambda packet: pictures[-1].append(bytes(packet)))
    options = {"rtpflags": "skip_rtcp", "packetsize": "300"}
    with av.open(sink, "w", format="rtp", container_options=options) as container:
        settings = {"tune": "zerolatency", "crf": "8", "g": "5", "sc_threshold": "0"}
        stream = container.add_stream("libx264", 30, options=settings)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        for at, bgr in enumerate(frames):
            pictures.append([])
            frame = av.VideoFrame.from_ndarray(bgr, "bgr24")
            frame.pts, frame.time_base = at, Fraction(1, 30)
            container.mux(stream.encode(frame))
    return pictures


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_bound(port):
    with open("/proc/self/net/udp") as sockets:
        return f"0100007F:{port:04X}" in sockets.read()


def send(packets, port):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for packet in packets:
            sender.sendto(packet, ("127.0.0.1", port))


_SDP = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=dive\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
    "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
)


@contextmanager
def rtsp_server(clips, login=None):
    """Yield the port of a server that plays one clip to each connection, and then hangs up."""
    clips, closed = iter(clips), threading.Event()

    def play(connection, pictures):
        requests, request = connection.makefile("r"), ""
        while not request.startswith("PLAY"):
            request = "".join(iter(lambda: requests.readline().strip(" \n") or None, None))
            body = _SDP * request.startswith("DESCRIBE")
            number = re.search(r"CSeq: (\d+)", request)[1]
            if login and base64.b64encode(login.encode()).decode() not in request:
                challenge = f'CSeq: {number}\r\nWWW-Authenticate: Basic realm="rov"\r\n\r\n'
                connection.sendall(f"RTSP/1.0 401 Unauthorized\r\n{challenge}".encode())
                continue
            connection.sendall(
                f"RTSP/1.0 200 OK\r\nCSeq: {number}\r\nSession: 1\r\n"
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
        for packets in pictures:
            connection.sendall(b"".join(b"$\0" + len(p).to_bytes(2, "big") + p for p in packets))
            closed.wait(1 / 30)

    def serve():
        with suppress(OSError):
            for pictures in clips:
                with server.accept()[0] as connection:
                    play(connection, pictures)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1]
        closed.set()
