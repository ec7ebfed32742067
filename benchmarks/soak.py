"""Run the node for a long time at 720p30, with bad frames and camera restarts mixed in.

One frame in 13 is short, empty, oversized, undecodable or of an unknown encoding. Every 10 s the
camera restarts: as reliable BGR, best-effort Bayer, then reliable JPEG. The soak fails if the node
dies or falls silent for a round, or if from the second quarter of the run to the last its memory
grows by 10 MB or its median delay by a fifth.
"""

from collections.abc import Iterator
from copy import deepcopy
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import typer
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from uw_restore_ros.media.recording import Recording
from uw_restore_ros.ros.replay.frames import Timed, messages, opening, paced
from uw_restore_ros.ros.replay.rig import Rig, open_rig
from uw_restore_ros.tools.bench.replay import Figures, node_subject, timed

SIZE, RATE = (1280, 720), 30
BAD_EVERY = 13  # frames
ROUND_SECONDS = 30
# A round restarts the camera as each of these in turn, so that all rounds are alike.
CAMERAS = (
    ("bgr8", ReliabilityPolicy.RELIABLE),
    ("bayer_rggb8", ReliabilityPolicy.BEST_EFFORT),
    ("jpeg", ReliabilityPolicy.RELIABLE),
)
COLUMNS = ("sent", "delivered", "rejected", "skipped", "lost_in", "p50_ms", "p99_ms", "memory_mb")
MEMORY_ROOM_MB, DELAY_ROOM = 10, 1.2  # what is taken for noise


def spoiled(good: Any) -> list[Any]:
    """Return a frame cut short, an empty one, and others of the same type that cannot be read."""
    short = deepcopy(good)
    del short.data[len(short.data) // 2 :]
    if isinstance(good, CompressedImage):
        return [short, CompressedImage(), CompressedImage(format="jpeg", data=b"not a picture")]
    oversized, unknown = deepcopy(good), deepcopy(good)
    oversized.width = oversized.height = 60_000
    unknown.encoding = "sonar"
    return [short, Image(), oversized, unknown]


def one_round(rig: Rig, clips: dict[str, list[Timed]], seconds: float) -> Iterator[Any]:
    for encoding, reliability in CAMERAS:
        rig.camera.restart(reliability)
        bad = cycle(spoiled(clips[encoding][0][1]))
        stream = paced(cycle(clips[encoding]), RATE, seconds / len(CAMERAS))
        for count, message in enumerate(stream, 1):
            yield message if count % BAD_EVERY else next(bad)


def judge(rounds: list[Figures]) -> bool:
    """Compare the last quarter of the rounds with the second. The first is warm-up."""
    quarter = len(rounds) // 4
    early, late = (
        {key: median(each.get(key, float("inf")) for each in part) for key in COLUMNS}
        for part in (rounds[quarter : 2 * quarter], rounds[-quarter:])
    )
    typer.echo(
        f"From the second quarter to the last: memory {early['memory_mb']:.0f} to "
        f"{late['memory_mb']:.0f} MB, delay {early['p50_ms']:.1f} to {late['p50_ms']:.1f} ms."
    )
    return (
        all(each["delivered"] for each in rounds)
        and late["memory_mb"] <= early["memory_mb"] + MEMORY_ROOM_MB
        and late["p50_ms"] <= early["p50_ms"] * DELAY_ROOM
    )


def soak(
    source: Annotated[Path | None, typer.Argument(help="Default: a simulated dive.")] = None,
    minutes: Annotated[float, typer.Option(min=0.1)] = 20,
    model: str = "hybrur-rt",
    backend: str = "auto",
) -> None:
    subject, recording = node_subject(model, backend), Recording(source)
    clips = {encoding: opening(messages(recording, SIZE, encoding)) for encoding, _ in CAMERAS}
    count = max(4, round(60 * minutes / ROUND_SECONDS))
    rounds = []
    with open_rig(subject.arguments, subject.topics) as rig:
        rig.warm_up(clips["bgr8"][0][1])
        typer.echo("".join(f"{name:>10}" for name in ("minutes", *COLUMNS)))
        for done in range(1, count + 1):
            figures, _ = timed(rig, one_round(rig, clips, 60 * minutes / count))
            rounds.append(figures)
            row = minutes * done / count, *(figures.get(key, float("nan")) for key in COLUMNS)
            typer.echo("".join(f"{round(value, 1):>10}" for value in row))
    steady = judge(rounds)
    typer.echo("Passed." if steady else "FAILED.")
    raise typer.Exit(0 if steady else 1)


if __name__ == "__main__":
    typer.run(soak)
