"""Playing the dive, and putting together what the node published."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from typer import echo

from uw_restore_ros.engine.result import fitted
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside
from uw_restore_ros.media.panels import side_by_side
from uw_restore_ros.media.recording import Recording
from uw_restore_ros.media.video.writer import write_video
from uw_restore_ros.messages.decoding import decode
from uw_restore_ros.messages.kinds import Image, Message
from uw_restore_ros.messages.topics import BACKSCATTER, PREVIEW, RELATIVE, RESTORED
from uw_restore_ros.ros.replay.rig import Playback
from uw_restore_ros.tools.bench.replay import Replay, node_subject

SECONDS = 8.0  # of a long input; its panels are kept in memory
PANEL_SIDE = 640  # pixels, at most
LABELS = {RESTORED: "restored", PREVIEW: "depth (red is near)", BACKSCATTER: "backscatter"}

Panels = dict[int, dict[str, np.ndarray]]  # by stamp, then topic


def film(recording: Recording, model: str, backend: str, picture: Path, video: Path) -> None:
    echo(f"Loading {model}. The first run compiles its kernels, which takes a while.")
    subject = node_subject(model, backend)
    shown = [PREVIEW if topic == RELATIVE else topic for topic in subject.topics]
    panels: Panels = defaultdict(dict)

    def keep(topic: str, stamp: int, message: Message) -> None:
        panels[stamp][topic] = _shrunk(decode(cast(Image, message)))

    echo(f"Playing {recording.name} through the node, over DDS on loopback.")
    replay = Replay(recording, encoding="bgr8", seconds=SECONDS)
    figures, run = replay.measure(replace(subject, topics=shown), keep)
    if not figures["delivered"]:
        raise RestoreError("No frame came back from the node. Run `uw-restore doctor`.")
    rate = figures["sent_hz"] or 1.0
    echo(
        f"{figures['model']} on {figures['backend']} at {figures['size']}: "
        f"{figures['delivered']} of {figures['sent']} frames restored, "
        f"{rate * figures['delivered_percent'] / 100:.1f} frames a second; "
        f"latency {figures['p50_ms']:.0f} ms (median), {figures['p95_ms']:.0f} ms (p95)."
    )

    def saving_the_middle() -> Iterator[np.ndarray]:
        for index, view in enumerate(_views(recording, run, panels, shown)):
            if index == len(run.stamps) // 2:
                with written_aside(picture) as draft:
                    draft.write_bytes(cv2.imencode(".png", view)[1].tobytes())
            yield view

    with written_aside(video) as draft:
        write_video(draft, saving_the_middle(), rate)
    echo(f"Saved {picture} and {video}.")


def _views(
    recording: Recording, run: Playback, panels: Panels, topics: list[str]
) -> Iterator[np.ndarray]:
    """Yield a view for each frame sent. One that was not delivered leaves the last on show."""
    raw_label = "raw" if recording.path else "raw (simulated water)"
    owed, view = 0, None
    for stamp, delay, (_, raw) in zip(run.stamps, run.delays, recording.pictures(), strict=False):
        owed += 1
        if not np.isnan(delay):
            outputs = {LABELS[topic]: panels[stamp][topic] for topic in topics}
            view = side_by_side({raw_label: _shrunk(raw)} | outputs)
        if view is not None:
            yield from [view] * owed
            owed = 0


def _shrunk(bgr: np.ndarray) -> np.ndarray:
    return cv2.resize(bgr, fitted((bgr.shape[1], bgr.shape[0]), PANEL_SIDE))
