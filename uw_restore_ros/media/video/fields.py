"""Deinterlacing."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import av
import av.filter

from uw_restore_ros.media.video.clock import exact


class Deinterlacer:
    """Makes whole frames of those marked as interlaced, and passes the others on.

    With `fields` at 2, each field becomes a frame, and takes half of the duration.
    """

    def __init__(self, fields: int) -> None:
        self._fields = fields
        self._graph: av.filter.Graph | None = None
        self._layout: tuple[int, int, str] | None = None
        self._times: deque[tuple[int, int]] = deque()  # of the frames that are still to come out

    def push(self, frame: av.VideoFrame) -> Iterator[av.VideoFrame]:
        layout = (frame.width, frame.height, frame.format.name) if frame.interlaced_frame else None
        if layout != self._layout:
            yield from self.flush()
        if layout is None:
            yield frame
            return
        if self._graph is None:
            self._graph, self._layout = self._open(frame), layout
        step = frame.duration // self._fields
        self._times += [((frame.pts or 0) + field * step, step) for field in range(self._fields)]
        yield from self._through(frame)

    def flush(self) -> Iterator[av.VideoFrame]:
        yield from self._through(None)
        self._graph = self._layout = None
        self._times.clear()

    def _open(self, frame: av.VideoFrame) -> av.filter.Graph:
        graph = av.filter.Graph()
        source = graph.add(
            "buffer",
            video_size=f"{frame.width}x{frame.height}",
            pix_fmt=frame.format.name,
            time_base=str(exact(frame.time_base)),
            colorspace=str(int(frame.colorspace)),
            range=str(int(frame.color_range)),
        )
        mode = "send_field" if self._fields == 2 else "send_frame"
        graph.link_nodes(source, graph.add("bwdif", mode=mode), graph.add("buffersink")).configure()
        return graph

    def _through(self, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
        if self._graph is not None:
            self._graph.vpush(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while self._times:
                    whole = self._graph.vpull()
                    whole.pts, whole.duration = self._times.popleft()
                    yield whole
