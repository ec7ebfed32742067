"""Timing the engine alone, beside yardsticks and other models, in one run. Needs no ROS."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from statistics import fmean
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.engine.backends import BACKENDS
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.clahe import clahe
from uw_restore_ros.media.recording import Recording, Size

if TYPE_CHECKING:
    from uw_restore_ros.tools.bench.peer import Peer

Step = Callable[[], object]  # deals with one frame
Contender = tuple[str, str, Step]  # name, what it runs on, step

# Played forward and back, so that the view moves as it did, and no frame is in a cache.
FRAMES, FRAME_BYTES = 60, 256 << 20
ROUNDS = 3  # contenders take turns, so that a change in the machine's load touches them all


def open_restorers(
    models: Sequence[str], backends: Sequence[str], threads: int, note: Callable[[str], None]
) -> list[Restorer]:
    """Open each model on each back end. With none named, take all that run and `note` the rest."""
    restorers = []
    for model in models:
        for backend in backends or reversed(BACKENDS):
            try:
                restorers.append(Restorer(model, backend, threads=threads))
            except RestoreError as error:
                if backends or backend == "cpu":
                    raise
                note(str(error))
    return restorers


def measure(
    recording: Recording,
    size: Size | None,
    restorers: Sequence[Restorer],
    peers: Sequence["Peer"],
    seconds: float,
    note: Callable[[str], None],
) -> list[dict[str, Any]]:
    """Return a row for each contender, with its time as a multiple of the first restorer's."""
    frames: list[np.ndarray] = []
    for _, bgr in islice(recording.pictures(size), FRAMES):
        frames.append(np.ascontiguousarray(bgr))
        if len(frames) * bgr.nbytes > FRAME_BYTES:
            break
    frames += frames[-2:0:-1]
    height, width = frames[0].shape[:2]
    contenders = [
        (each.model.name + kind, each.backend, _restoring(each, frames, stills=bool(kind)))
        for each in restorers
        for kind in ("", " stills")
    ]
    contenders += _yardsticks(frames)
    for peer in peers:
        try:
            contenders.append((peer.name, peer.backend, peer.step(frames[0])))
        except RestoreError as error:
            note(str(error))
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(ROUNDS):
        for (_, _, step), taken in zip(contenders, times, strict=True):
            taken += _timings(step, seconds / ROUNDS)
    return [
        {
            "size": f"{width}x{height}",
            "name": name,
            "backend": backend,
            "runs": len(taken),
            "mean_ms": fmean(taken),
            "p50_ms": float(np.median(taken)),
            "p99_ms": float(np.percentile(taken, 99)),
            "fps": 1e3 / fmean(taken),
            "ratio": fmean(taken) / fmean(times[0]),
        }
        for (name, backend, _), taken in zip(contenders, times, strict=True)
    ]


def _restoring(restorer: Restorer, frames: list[np.ndarray], *, stills: bool) -> Step:
    stream = enumerate(cycle(frames))

    def step() -> object:
        index, frame = next(stream)
        result = restorer.restore(frame, None if stills else index / 30)
        return result.depth, result.open_water, result.backscatter

    return step


def _yardsticks(frames: list[np.ndarray]) -> list[Contender]:
    stream, size = cycle(frames), frames[0].shape[1::-1]
    gain, offset = np.random.default_rng(0).random((2, 64, 64, 3), np.float32)

    def enlarged() -> tuple[np.ndarray, np.ndarray]:
        return cv2.resize(1 + gain, size), cv2.resize(-60 * offset, size)

    def multiply_add(gain: np.ndarray, offset: np.ndarray) -> object:
        return np.clip(next(stream) * gain + offset, 0, 255).astype(np.uint8)

    ready = enlarged()
    return [
        ("frame copy", "cpu", lambda: next(stream).copy()),
        ("CLAHE on Lab", "cpu", lambda: clahe(next(stream))),
        ("NumPy multiply-add", "cpu", lambda: multiply_add(*ready)),
        ("NumPy with enlarging", "cpu", lambda: multiply_add(*enlarged())),
    ]


def _timings(step: Step, seconds: float) -> Iterator[float]:
    """Yield each call's milliseconds for about `seconds`, after one call to warm up."""
    step()
    began = time.perf_counter()
    end = began + seconds
    while began < end:
        step()
        yield 1e3 * (time.perf_counter() - began)
        began = time.perf_counter()
