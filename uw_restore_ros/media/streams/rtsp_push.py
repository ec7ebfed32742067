"""The process that pushes to an RTSP server.

It reads pickles: the URL with a key frame, then each picture. It answers with one line, which is
empty if the server took the stream, or else says why not.

PyAV holds the interpreter's lock while it talks to the server, so a server that did not answer
would stop the pilot's picture if this ran in a thread.
"""

import pickle
import signal
import socket
import sys
from contextlib import suppress

import av

from uw_restore_ros.media.streams.muxer import Muxer

TIMEOUT = 3  # seconds for which a server may be silent
PACKET_SIZE = 1200  # bytes, which pass through a VPN and WebRTC in one piece
_DESCRIPTORS = 16  # more than this process opens


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when its input does
    options = {"rtsp_transport": "tcp", "timeout": f"{TIMEOUT}000000", "pkt_size": f"{PACKET_SIZE}"}
    try:
        url, picture = pickle.load(sys.stdin.buffer)
        with av.open(url, "w", format="rtsp", container_options=options) as container:
            muxer = Muxer(container, picture)
            muxer.write(picture)
            _send_at_once()
            print(flush=True)
            while True:
                muxer.write(pickle.load(sys.stdin.buffer))
    except av.FFmpegError as error:
        print(error.strerror)  # the whole message would show the password
    except EOFError:
        pass


def _send_at_once() -> None:
    """Or a frame's end can wait 40 ms. FFmpeg's RTSP has no such option, and hides its socket."""
    for descriptor in range(3, _DESCRIPTORS):
        with (
            suppress(OSError),
            socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as own,
        ):
            own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


if __name__ == "__main__":
    main()
