"""The options of `uw-restore apply`."""

import os
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from uw_restore_ros.imports import uncollected


class Transport(str, Enum):
    same = "same"
    raw = "raw"
    compressed = "compressed"
    both = "both"


class StillFormat(str, Enum):
    jpg = "jpg"
    png = "png"
    tif = "tif"
    webp = "webp"


def _at_home(path: Path | None) -> Path | None:
    """Expand `~`, which shells leave in quotes and after `=`, and Windows's leave everywhere."""
    return path and Path(os.path.expanduser(path))


def apply(
    source: Annotated[
        Path, Argument(metavar="INPUT", help="An image, folder, video or bag.", callback=_at_home)
    ],
    output: Annotated[
        Path, Argument(metavar="OUTPUT", help="The file or folder to write.", callback=_at_home)
    ],
    depth: Annotated[bool, Option("--depth", help="Also write relative range.")] = False,
    backscatter: Annotated[
        bool, Option("--backscatter", help="Also write the light that the water scatters in.")
    ] = False,
    side_by_side: Annotated[
        bool, Option("--side-by-side", help="Write one labelled view of raw, restored and maps.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Replace existing outputs.")] = False,
    strength: Annotated[float, Option(min=0, max=1, help="0 gives the input back.")] = 1.0,
    clarity: Annotated[
        float, Option(min=0, max=1, help="More local contrast, and a lift for dark scenes.")
    ] = 0.0,
    mask: Annotated[
        Path | None,
        Option(
            help="A picture that is black on what to leave out of the estimates.", callback=_at_home
        ),
    ] = None,
    smoothing: Annotated[
        float, Option(min=0, help="Videos and bags: seconds over which the water is smoothed.")
    ] = 1.0,
    survey: Annotated[
        bool, Option("--survey", help="One water estimate for each dive, so that pictures match.")
    ] = False,
    grey_card: Annotated[
        str | None,
        Option(metavar="IMAGE:X,Y,W,H", help="A survey whose white makes this box grey."),
    ] = None,
    water: Annotated[
        Path | None, Option(help="Restore with the water in this file.", callback=_at_home)
    ] = None,
    save_water: Annotated[
        Path | None, Option(help="Save the water to this file, for --water.", callback=_at_home)
    ] = None,
    known: Annotated[
        Path | None,
        Option(
            help="Write metres, by a folder of the images' depth maps or these topics of a bag.",
            callback=_at_home,
        ),
    ] = None,
    known_frame: Annotated[str, Option(help="Bags: another name of the camera's frame.")] = "",
    mounts: Annotated[
        str, Option(help="Bags: sensors' poses, as 'FRAME X Y Z ROLL PITCH YAW; ...'.")
    ] = "",
    crf: Annotated[int, Option(min=1, max=51, help="Videos: lower is better and larger.")] = 18,
    every: Annotated[
        float | None,
        Option(min=0.001, max=1e6, help="Videos: write stills this many seconds apart instead."),
    ] = None,
    still_format: Annotated[
        StillFormat | None,
        Option("--format", help="For stills written into a folder. Default: the input's, or jpg."),
    ] = None,
    linear: Annotated[
        bool, Option("--linear", help="TIFFs and PNGs hold linear light, and do not say so.")
    ] = False,
    topic: Annotated[
        list[str] | None, Option(help="Bags: a topic to restore; repeat for more. Default: colour.")
    ] = None,
    transport: Annotated[
        Transport, Option(help="Bags: how restored images are stored; same is as the camera's.")
    ] = Transport.same,
    maps: Annotated[
        str | None, Option(help="Bags: the maps to store, with commas between, or all or none.")
    ] = None,
    bits: Annotated[
        int | None,
        Option(min=8, max=16, help="The low bits that a 16-bit camera uses. Default: recognised."),
    ] = None,
    model: Annotated[str, Option(help="A shipped model's name, or an ONNX file.")] = "hybrur-rt",
    backend: Annotated[str, Option(help="auto, tensorrt, cuda or cpu.")] = "auto",
    threads: Annotated[int, Option(min=0, help="Threads for restoring; 0 chooses.")] = 0,
) -> None:
    """Restore an image, a video, a folder of them, or a bag. Needs no ROS."""
    with uncollected():
        from uw_restore_ros import Restorer
        from uw_restore_ros.media.photos.mask import read_mask
        from uw_restore_ros.tools.apply.job import Job
        from uw_restore_ros.tools.apply.run import Stopped, run

    job = Job(
        source,
        output,
        partial(
            Restorer,
            os.path.expanduser(model),
            backend,
            threads=threads,
            strength=strength,
            smoothing=smoothing,
            clarity=clarity,
            mask=read_mask(mask) if mask else None,
        ),
        force=force,
        maps=["depth"] * depth + ["backscatter"] * backscatter,
        side_by_side=side_by_side,
        survey=survey,
        crf=crf,
        topics=topic or (),
        transport=transport.value,
        bag_maps=maps,
        bits=bits or 0,
        linear=linear,
        water=water,
        save_water=save_water,
        grey_card=grey_card or "",
        known=known,
        known_frame=known_frame,
        mounts=mounts,
        every=every or 0,
        format=still_format.value if still_format else "",
    )
    try:
        run(job)
    except Stopped as stop:
        typer.echo("Interrupted. The unfinished output was removed.", err=True)
        raise typer.Exit(stop.status) from None
    for note in job.notes:
        typer.echo(note.encode(errors="replace").decode())  # a name need not be UTF-8
    for problem in dict.fromkeys(job.problems):
        typer.echo(f"error: {problem}", err=True)
    if job.problems:
        raise typer.Exit(1)
