"""Timing the node, and the relay that it is compared with, on a replayed recording."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, cycle, islice
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header

from uw_restore_ros import Restorer
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.recording import Recording, Size
from uw_restore_ros.messages import topics as names
from uw_restore_ros.messages.kinds import Message
from uw_restore_ros.messages.packets import video_packet
from uw_restore_ros.ros.replay.frames import messages, opening, paced
from uw_restore_ros.ros.replay.rig import (
    RELAY,
    WARM_UP_FRAMES,
    Playback,
    Rig,
    open_rig,
    restore_node,
)
from uw_restore_ros.ros.replay.sink import Watcher
from uw_restore_ros.tools.bench.machine import Usage
from uw_restore_ros.tools.bench.search import search

Figures = dict[str, Any]


@dataclass(frozen=True)
class Subject:
    """A node to be timed."""

    model: str
    backend: str | None
    arguments: Sequence[str]
    topics: Sequence[str]  # empty for the relay, whose topic follows the camera's


RELAY_SUBJECT = Subject("relay", None, RELAY, ())


def node_subject(
    model: str,
    backend: str,
    threads: int = 0,
    topics: Sequence[str] = (),
    parameters: Sequence[str] = (),
) -> Subject:
    """Describe the real node. Without `topics`: the picture, and depth and backscatter if any."""
    if unknown := set(topics) - names.TOPICS.keys():
        raise RestoreError(f"There is no output {min(unknown)}. Use {', '.join(names.TOPICS)}.")
    # Loading here fills the caches.
    restorer = Restorer(model, backend, threads=threads)
    name, has_depth = restorer.model.name, restorer.model.has_depth
    if not has_depth and not names.SMALL.isdisjoint(topics):
        raise RestoreError(f"The model {name} gives no depth and no backscatter.")
    usual = [names.RESTORED, *([names.RELATIVE, names.BACKSCATTER] if has_depth else [])]
    # A GPU is asked for by name, or the node's first frames would be served from the CPU.
    asked = backend if restorer.backend == "cpu" else restorer.backend
    arguments = restore_node(model, asked, threads, parameters)
    return Subject(name, restorer.backend, arguments, list(dict.fromkeys(topics)) or usual)


@dataclass(frozen=True)
class Replay:
    recording: Recording
    size: Size | None = None
    encoding: str | None = None
    rate: float | None = None  # None is as recorded
    seconds: float = math.inf
    loop: bool = False  # repeat the opening frames from memory, in place of streaming
    search: bool = False

    def measure(self, subject: Subject, watcher: Watcher | None = None) -> tuple[Figures, Playback]:
        frames = messages(self.recording, self.size, self.encoding)
        kept = opening(frames) if self.loop else [next(frames)]
        first = kept[0][1]
        compressed = isinstance(first, CompressedImage)
        # One frame of a video, sent again and again, may never come out of its decoder.
        warming = 2 * WARM_UP_FRAMES if video_packet(first, Header) else 1
        kept += islice(frames, 0 if self.loop else warming - 1)
        topics = subject.topics or [names.COMPRESSED if compressed else names.RESTORED]
        with open_rig(subject.arguments, topics, watcher) as rig:
            start = rig.warm_up(*(message for _, message in kept[:warming]))

            def trial(rate: float | None) -> tuple[Figures, Playback]:
                source = cycle(kept) if self.loop else chain(kept, frames)
                figures, run = timed(rig, paced(source, rate, self.seconds))
                return {"asked_hz": rate} | figures, run

            figures, run = search(trial, self.rate) if self.search else trial(self.rate)
        height, width = next(self.recording.pictures(self.size))[1].shape[:2]
        return {
            "model": subject.model,
            "backend": subject.backend,
            "size": f"{width}x{height}",
            "encoding": first.format if compressed else first.encoding,
            "topics": list(topics),
            "start_s": start,
            **figures,
        }, run


def timed(rig: Rig, stream: Iterator[Message]) -> tuple[Figures, Playback]:
    """Play messages through a node that is warm, and sum up what happened."""
    usage = Usage(rig.process.pid)

    def watched() -> Iterator[Message]:
        with usage:
            yield from stream

    run = rig.play(watched())
    sent, delays = len(run.stamps), run.delays[~np.isnan(run.delays)]
    figures: Figures = {
        "sent": sent,
        "sent_hz": 1e9 * (sent - 1) / np.ptp(run.stamps) if sent > 1 else None,
        "delivered": len(delays),
        "delivered_percent": 100 * len(delays) / sent,
    }
    if run.fates is not None:
        figures |= {
            "lost_in": sent - run.fates["received"],
            "skipped": run.fates["skipped"],
            "rejected": run.fates["rejected"],
            "lost_out": run.fates["restored"] - len(delays),
        }
    if len(delays):
        ranks = {"p50_ms": 50, "p95_ms": 95, "p99_ms": 99, "worst_ms": 100}
        figures |= {name: float(np.percentile(delays, rank)) for name, rank in ranks.items()}
        figures |= {
            "jitter_ms": float(delays.std()),
            "cpu_ms_per_frame": 1e3 * usage.cpu_seconds / len(delays),
        }
    return figures | {
        "stage_ms": run.stage_ms,
        "cpu_percent": usage.cpu_percent,
        "memory_mb": usage.memory_mb,
        "shared_mb": usage.shared_mb,
        "gpu_percent": usage.gpu_percent,
        "gpu_memory_mb": usage.gpu_memory_mb,
    }, run
