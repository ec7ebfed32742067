"""`uw-restore live`: the pipeline between a source and the pilot's outputs, until it is stopped."""

import os
import signal
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live import health
from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.file_source import FileSource
from uw_restore_ros.live.inbox import Inbox
from uw_restore_ros.live.pipeline import Pipeline
from uw_restore_ros.live.settings import Adjustment, Settings
from uw_restore_ros.live.sources import open_source
from uw_restore_ros.live.supervisor import Choice, Supervisor
from uw_restore_ros.ros.environment import tune_allocator
from uw_restore_ros.tools.live.water import WaterKeeper
from uw_restore_ros.web.access import listen
from uw_restore_ros.web.station import open_station, say

_POLL = 0.1  # seconds
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # those that this system has
_PREFIXES = {Level.OK: "", Level.WARN: "warning: ", Level.ERROR: "error: "}


@dataclass
class Stamp:
    sec: int
    nanosec: int


@dataclass
class PlainHeader:
    stamp: Stamp
    frame_id: str

    @classmethod
    def aged(cls, age: float, frame_id: str) -> "PlainHeader":
        return cls(Stamp(*divmod(time.monotonic_ns() - round(age * 1e9), 10**9)), frame_id)


def free_port(usual: int) -> str:
    """Return the usual port or one soon after, so that a second camera gets a page too."""
    for port in map(str, range(usual, usual + 10)):
        with suppress(RestoreError), listen(port):
            return port
    return "0"


def run(settings: Settings, save_water: Path | None) -> None:
    tune_allocator()
    keeper = WaterKeeper(save_water) if save_water else None
    inbox, supervisor = Inbox(), Supervisor.with_files(lambda text: None, settings, Path)
    source = open_source(inbox, settings, None, PlainHeader.aged)
    pipeline = Pipeline(source, inbox, supervisor, [keeper] if keeper else [], settings)
    supervisor.load(Choice.of(settings)).wait()
    if not (restorer := supervisor.restorer):
        raise RestoreError(supervisor.load_failure)
    if keeper:
        keeper.check(restorer.model)

    def adjust(values: Mapping[str, Adjustment]) -> None:
        pipeline.settings = pipeline.settings.changed(values)

    stops: list[int] = []  # a signal's handler may take no lock
    for name in filter(lambda name: hasattr(signal, name), _STOP_SIGNALS):
        if name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as by nohup
            signal.signal(getattr(signal, name), lambda number, frame: stops.append(number))
    news, file = health.News(), source if isinstance(source, FileSource) else None
    with ExitStack() as stack:
        stack.enter_context(open_station(pipeline, adjust))
        stack.enter_context(closing(pipeline))
        say(f"Restoring {source.name} with {restorer.model.name}. Ctrl-C stops.")
        pipeline.active = True
        while not (stops or (file and file.ended and not inbox.tally.in_hand())):
            pipeline.poll(always=True)
            _tell(news.among(health.remarks(pipeline)))
            time.sleep(_POLL)
    last = [remark for output in pipeline.outputs for remark in output.remarks()]
    if file and file.problem:
        last.append(Remark(Level.ERROR, source.why_silent()))
    _tell(news.among(last))
    if keeper:
        say(keeper.save(supervisor.restorer or restorer))
    status = int(any(remark.level == Level.ERROR for remark in last))
    if threading.active_count() > 1:
        os._exit(status)  # a TensorRT build or a network read would abort a normal exit
    sys.exit(status)


def _tell(remarks: list[Remark]) -> None:
    for level, text in remarks:
        say(_PREFIXES[level] + text, err=level > Level.OK)
