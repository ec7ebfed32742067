"""Time each of `Restorer`'s features on a stream, at four sizes.

    python benchmarks/features.py [VIDEO] [--frames 30]

Each figure is the mean time a frame, over the opening frames played forward and back.
"""

import argparse
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.media.recording import Recording

SIZES = ((320, 240), (1237, 701), (1920, 1080), (3840, 2160))


def timings(frames: list[np.ndarray], model: str) -> dict[str, float]:
    plain, (height, width) = Restorer(model, "cpu"), frames[0].shape[:2]
    depth = plain.restore(frames[0]).depth
    assert depth is not None
    dense = cv2.resize(2 * depth, (width, height))
    points = dense * (np.random.default_rng(0).random(dense.shape) < 200 / dense.size)
    mask = np.ones((height, width), np.uint8)
    mask[-height // 5 :] = 0

    def timed(
        restorer: Restorer = plain,
        convert: Callable[[np.ndarray], np.ndarray] = np.asarray,
        known: np.ndarray | None = None,
    ) -> float:
        restorer.reset()
        total, stream = 0.0, frames + frames[::-1]
        for index, frame in enumerate(map(convert, stream)):
            start = time.perf_counter()
            result = restorer.restore(frame, index / 30, known=known)
            _ = result.depth, result.open_water, result.backscatter, result.metres
            total += time.perf_counter() - start
        return 1e3 * total / len(stream)

    timed()  # to warm up
    return {
        "Defaults": timed(),
        "`clarity` 1": timed(Restorer(model, "cpu", clarity=1)),
        "`mask`": timed(Restorer(model, "cpu", mask=mask)),
        "`smoothing` 0": timed(Restorer(model, "cpu", smoothing=0)),
        "16 bits": timed(convert=lambda frame: frame * np.uint16(257)),
        "Grey": timed(convert=lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)),
        "`known`: 200 points in a full-size map": timed(known=points),
        "`known`: a dense full-size map": timed(known=dense),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, nargs="?", help="default: the simulated dive")
    parser.add_argument("--frames", type=int, default=30)
    parser.add_argument("--model", default="hybrur-rt")
    options = parser.parse_args()
    columns = []
    for size in SIZES:
        pictures = islice(Recording(options.video).pictures(size), options.frames)
        columns.append(timings([np.ascontiguousarray(bgr) for _, bgr in pictures], options.model))
    print("| Mean ms a frame |", " | ".join("{}x{}".format(*size) for size in SIZES), "|")
    print("|---" * (1 + len(SIZES)) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1f}" for column in columns), "|")


if __name__ == "__main__":
    main()
