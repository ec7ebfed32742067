"""The pilot's outputs, which `uw-restore live` and the node share: video, recording and page."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.pipeline import Pipeline
from uw_restore_ros.live.recorder import Recorder
from uw_restore_ros.live.settings import Adjustment
from uw_restore_ros.live.stream_output import StreamOutput
from uw_restore_ros.media.streams.address import (
    Address,
    is_address,
    is_loopback,
    parse_address,
    parse_destinations,
)


@contextmanager
def open_station(
    pipeline: Pipeline,
    adjust: Callable[[Mapping[str, Adjustment]], object],
) -> Iterator[None]:
    """Add the outputs that the settings ask for. The page changes settings through `adjust`."""
    settings = pipeline.settings
    with ExitStack() as stack:
        if addresses := parse_destinations(settings.stream_out):
            if is_address(settings.stream):
                _refuse_loop(
                    parse_address(settings.stream, settings.stream_credentials_file), addresses
                )
            stream = stack.enter_context(closing(StreamOutput(addresses, settings)))
            pipeline.outputs.append(stream)
            say(f"Sending H.264 to {', '.join(map(str, addresses))}")
        recorder = stack.enter_context(closing(Recorder(settings, say)))
        pipeline.outputs.append(recorder)
        pipeline.inbox.keep = recorder.keep
        if settings.web:
            from uw_restore_ros.web.desk import Desk
            from uw_restore_ros.web.server import PageServer  # loads aiohttp

            desk = Desk(pipeline, recorder, adjust)
            page = stack.enter_context(closing(PageServer(settings.web, desk)))
            pipeline.outputs.append(page.screen)
            for line in page.access.directions():
                say(line)
        yield


def say(text: str, *, err: bool = False) -> None:
    """Print, and never log: the page's address holds its token, and /rosout crosses the network."""
    with suppress(OSError, UnicodeError):  # the output may go to the disk that is full
        print(text.encode(errors="replace").decode(), file=sys.stderr if err else None, flush=True)


def _refuse_loop(source: Address, destinations: list[Address]) -> None:
    for each in destinations:
        here = each.host == source.host or is_loopback(each.bare_host)
        if here and (each.scheme, each.port, each.path) == (
            source.scheme,
            source.port,
            source.path,
        ):
            raise RestoreError(f"Video sent to {each} would come back as the camera's.")
