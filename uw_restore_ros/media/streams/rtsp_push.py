"""The process that pushes to an RTSP server.

It reads pickles: the URL with a key frame, then each picture. It answers with one line, which is
empty if the server took the stream, or else says why not.

PyAV holds the interpreter's lock while it talks to the server, so a server that did not answer
would stop the pilot's picture if this ran in a thread.
"""

import pickle
import signal
import sys

import av

from uw_restore_ros.media.streams.muxer import Muxer

TIMEOUT = 3  # seconds for which a server may be silent
PACKET_SIZE = 1200  # bytes, which pass through a VPN and WebRTC in one piece


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when its input does
    options = {"rtsp_transport": "tcp", "timeout": f"{TIMEOUT}000000", "pkt_size": f"{PACKET_SIZE}"}
    try:
        url, picture = pickle.load(sys.stdin.buffer)
        with av.open(url, "w", format="rtsp", container_options=options) as container:
            muxer = Muxer(container, picture)
            muxer.write(picture)
            print(flush=True)
            while True:
                muxer.write(pickle.load(sys.stdin.buffer))
    except av.FFmpegError as error:
        print(error.strerror)  # the whole message would show the password
    except EOFError:
        pass


if __name__ == "__main__":
    main()
