"""The options of `uw-restore demo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.tools.bench.command import make_room
from uw_restore_ros.tools.doctor.ros import ros_problem


def demo(
    source: Annotated[
        Path | None, Argument(metavar="INPUT", help="A video or bag. Default: a simulated dive.")
    ] = None,
    out: Annotated[Path, Option(help="The folder for demo.png and demo.mp4.")] = Path("demo"),
    topic: Annotated[
        str | None, Option(help="A bag's camera. Default: the first in colour.")
    ] = None,
    model: Annotated[str, Option(help="A shipped model's name, or an ONNX file.")] = "hybrur-rt",
    backend: Annotated[str, Option(help="auto, tensorrt, cuda or cpu.")] = "auto",
) -> None:
    """Send a dive through the real node, and save raw and restored side by side."""
    if problem := ros_problem():
        raise RestoreError(f"The demo runs the node. {problem}")
    picture, video = out / "demo.png", out / "demo.mp4"

    from uw_restore_ros.media.recording import Recording
    from uw_restore_ros.tools.demo.film import film

    recording = Recording(source, topic)
    make_room([picture, video], [source, model], "--out")
    film(recording, model, backend, picture, video)
