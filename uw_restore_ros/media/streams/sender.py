"""H.264 out, as RTP or pushed to an RTSP server, without ever holding up its caller."""

import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from queue import SimpleQueue

import av

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.streams import rtsp_push
from uw_restore_ros.media.streams.address import Address
from uw_restore_ros.media.streams.coded import CodedPicture
from uw_restore_ros.media.streams.muxer import Muxer

_BEHIND = 0.3  # seconds that a picture may wait before sending jumps to the next key frame
_MOST_WAITING = 60  # pictures
_RTSP_PORT = 554


class Sender:
    """Sends from a thread of its own. After a failure it tries again at each key frame."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.problem = ""
        self.last_skip = -float("inf")  # when the link was last too slow
        self._queue: SimpleQueue[tuple[CodedPicture, float] | None] = SimpleQueue()
        self._broken = self._closed = False
        self._thread = threading.Thread(target=self._run, name="send", daemon=True)
        self._thread.start()

    def put(self, picture: CodedPicture) -> None:
        self._broken = (self._broken and not picture.key) or self._queue.qsize() > _MOST_WAITING
        if not self._broken:
            self._queue.put((picture, time.monotonic()))

    def close(self) -> None:
        self._queue.put(None)
        self._thread.join(1)

    def _run(self) -> None:
        send = self._to_udp if self.address.scheme == "udp" else self._to_rtsp
        while not self._closed:
            try:
                if key := next(pictures := self._pictures(), None):
                    send(key, pictures)
            except RestoreError as error:
                self.problem = str(error)
            except Exception as error:
                self.problem = getattr(error, "strerror", None) or type(error).__name__

    def _pictures(self) -> Iterator[CodedPicture]:
        """Yield from a key frame on, and leave out what is stale as far as the next."""
        whole, steady = False, 0
        for picture, queued in iter(self._queue.get, None):
            now = time.monotonic()
            fresh = now - queued < _BEHIND
            if steady > 2 and not fresh:  # those before waited for the connection
                self.last_skip = now
            if whole := fresh and (whole or picture.key):
                steady += picture.key
                yield picture
        self._closed = True

    def _to_udp(self, key: CodedPicture, rest: Iterator[CodedPicture]) -> None:
        # Looked up here, since PyAV would keep every other thread waiting meanwhile.
        found = socket.getaddrinfo(self.address.bare_host, None, type=socket.SOCK_DGRAM)
        host = str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])
        place = f"[{host}]" if ":" in host else host
        url = f"udp://{place}:{self.address.port}?pkt_size={rtsp_push.PACKET_SIZE}"
        options = {"rtpflags": "skip_rtcp", "payload_type": "96"}
        with av.open(url, "w", format="rtp", container_options=options) as container:
            muxer = Muxer(container, key)
            for picture in chain([key], rest):
                muxer.write(picture)
                self.problem = ""

    def _to_rtsp(self, key: CodedPicture, rest: Iterator[CodedPicture]) -> None:
        place = self.address.bare_host, self.address.port or _RTSP_PORT
        socket.create_connection(place, rtsp_push.TIMEOUT).close()  # cheaper than a process
        command, pipe = [sys.executable, "-m", rtsp_push.__name__], subprocess.PIPE
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert child.stdin and child.stdout
        refusal = b""
        with suppress(OSError):  # it has ended
            pickle.dump((self.address.secret_url, key), child.stdin)
            child.stdin.flush()
            if not (refusal := child.stdout.readline().strip()):
                self.problem = ""
                for picture in rest:
                    pickle.dump(picture, child.stdin)
                    child.stdin.flush()
        with suppress(OSError):
            child.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            child.wait(rtsp_push.TIMEOUT)
        child.kill()
        child.stdout.close()
        child.wait()
        raise RestoreError(refusal.decode(errors="replace") or "the server hung up")
