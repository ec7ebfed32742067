"""The options of `uw-restore bench`."""

import math
import os
import re
import tempfile
import time
from collections.abc import Iterable, Sequence
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.limits import MAX_PIXELS
from uw_restore_ros.ros.environment import tune_allocator
from uw_restore_ros.tools.doctor.ros import ros_problem

NODE, ENGINE = "Through the node", "The engine alone"


class Encoding(str, Enum):
    bgr8 = "bgr8"
    rgb8 = "rgb8"
    bayer_rggb8 = "bayer_rggb8"
    yuv422_yuy2 = "yuv422_yuy2"
    jpeg = "jpeg"


def _option(about: str, *names: str, panel: str | None = None, **settings: Any) -> Any:
    return Option(*names, help=about, rich_help_panel=panel, **settings)


def bench(
    source: Annotated[
        Path | None, Argument(metavar="INPUT", help="A bag or video. Default: a simulated dive.")
    ] = None,
    topic: Annotated[str | None, _option("A bag's camera. Default: the first in colour.")] = None,
    size: Annotated[list[str] | None, _option("Resize to WIDTHxHEIGHT; repeatable.")] = None,
    model: Annotated[list[str] | None, _option("A shipped name or a file; repeatable.")] = None,
    backend: Annotated[
        list[str] | None, _option("auto, tensorrt, cuda or cpu; repeatable.")
    ] = None,
    threads: Annotated[int, _option("CPU threads; 0 chooses.", min=0)] = 0,
    seconds: Annotated[float | None, _option("How long to time each case.", min=0.1)] = None,
    report: Annotated[
        Path | None, _option("Write REPORT.json and REPORT.png. Default: bench/DATE-TIME.")
    ] = None,
    rate: Annotated[
        float | None, _option("Frames a second. Default: as recorded.", panel=NODE, min=0.1)
    ] = None,
    loop: Annotated[
        bool, _option("Repeat the opening frames from memory.", "--loop", panel=NODE)
    ] = False,
    search: Annotated[
        bool, _option("Find the highest rate with under 5% loss.", "--search", panel=NODE)
    ] = False,
    encoding: Annotated[
        list[Encoding] | None, _option("What the camera sends; repeatable.", panel=NODE)
    ] = None,
    output: Annotated[
        list[str] | None, _option("A topic to listen to; repeatable.", panel=NODE)
    ] = None,
    param: Annotated[
        list[str] | None, _option("A node parameter, NAME:=VALUE; repeatable.", panel=NODE)
    ] = None,
    relay: Annotated[
        bool, _option("Also time a node that only passes frames on.", "--relay", panel=NODE)
    ] = False,
    engine: Annotated[
        bool, _option("Time the engine even if ROS is there.", "--engine", panel=ENGINE)
    ] = False,
    against: Annotated[
        list[Path] | None, _option("An image-to-image ONNX model; repeatable.", panel=ENGINE)
    ] = None,
) -> None:
    """Time the node on a replayed bag or video, or without ROS the engine alone."""
    sizes = [_size(text) for text in size or ()]
    if not all(math.isfinite(number) for number in (rate, seconds) if number):
        raise RestoreError("--rate and --seconds must be finite numbers.")
    needs_node = any((rate, loop, search, encoding, output, param, relay))
    engine = engine or bool(against)
    if engine and needs_node:
        raise RestoreError("--engine and --against time no node. Leave out the node's options.")
    if not engine and (problem := ros_problem()):
        if needs_node:
            raise RestoreError(f"These options time the node. {problem}")
        echo(f"Timing the engine alone. {problem}")
        engine = True
    if not engine:
        tune_allocator()  # before any thread starts, or its arena would map each 4K frame anew

    from uw_restore_ros.media.recording import Recording
    from uw_restore_ros.tools.bench.run import Bench

    job = Bench(
        Recording(source, topic), sizes, model or ["hybrur-rt"], backend or (), threads, seconds
    )
    stem = report or Path("bench", time.strftime("%Y%m%d-%H%M%S"))
    stem = stem.with_suffix("") if stem.suffix in (".json", ".png") else stem
    named = [each.partition(":=")[2].strip("'\"").removeprefix("file://") for each in param or ()]
    inputs = [source, *(model or ()), *(against or ()), *named]
    make_room([Path(f"{stem}.json"), Path(f"{stem}.png")], inputs, "--report")
    if engine:
        job.save(job.engines(against or ()), "engine", stem)
        return
    results = job.replays(
        encodings=[each.value for each in encoding or ()],
        topics=output or (),
        parameters=param or (),
        rate=rate,
        loop=loop,
        search=search,
        relay=relay,
    )
    job.save(results, "node", stem)


def make_room(outputs: Sequence[Path], inputs: Iterable[Path | str | None], option: str) -> None:
    """Find out before a long run that `outputs`, in one folder, can be kept and cost no input."""
    folder = outputs[0].parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise RestoreError(f"Cannot write in {folder}: {error.strerror}.") from None
    files = [file for each in inputs if each and os.path.exists(file := os.path.expanduser(each))]
    for output in filter(os.path.exists, outputs):
        if output.is_dir():
            raise RestoreError(f"{output} is a folder. Choose another {option}.")
        if any(map(output.samefile, files)):
            raise RestoreError(f"This would overwrite its input {output}. Choose another {option}.")


def _size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"(\d{1,5})\s*[x\u00d7]\s*(\d{1,5})", text.strip().lower())
    if not sides or not 0 < int(sides[1]) * int(sides[2]) <= MAX_PIXELS:
        raise RestoreError(
            f"--size takes WIDTHxHEIGHT, such as 1920x1080, up to {MAX_PIXELS // 10**6} "
            f"megapixels, not {text!r}."
        )
    return int(sides[1]), int(sides[2])
