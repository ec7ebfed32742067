"""The options of `uw-restore live`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.imports import uncollected
from uw_restore_ros.live.settings import SETTINGS, Settings
from uw_restore_ros.media.streams.address import SIMULATED

USUAL_PORT = 8700
_OUT, _PAGE, _LOOK = "Video out and recording", "The page", "Restoring"


def _option(setting: str, panel: str, *names: str, text: str = "") -> object:
    low, high = SETTINGS[setting].limits or (None, None)
    about = text or SETTINGS[setting].about
    return Option(*names, min=low, max=high, help=about, rich_help_panel=panel)


def live(
    source: Annotated[
        str,
        Argument(
            help="udp://0.0.0.0:PORT, rtsp://..., usb:0, or a file. Default: a simulated dive.",
            show_default=False,
        ),
    ] = SIMULATED,
    loop: Annotated[bool, Option("--loop", help=SETTINGS["stream_loop"].about)] = False,
    credentials: Annotated[
        Path | None, Option(help=SETTINGS["stream_credentials_file"].about)
    ] = None,
    to: Annotated[
        list[str] | None,
        Option(
            metavar="URL",
            help="udp://HOST:5600 for QGroundControl, or rtsp://... to push; repeat for more.",
            rich_help_panel=_OUT,
        ),
    ] = None,
    bitrate: Annotated[float, _option("stream_out_bitrate", _OUT)] = Settings.stream_out_bitrate,
    max_width: Annotated[int, _option("stream_out_max_width", _OUT)] = 0,
    record: Annotated[Path | None, _option("record_file", _OUT)] = None,
    record_folder: Annotated[Path, _option("record_folder", _OUT)] = Path(),
    web: Annotated[
        str | None,
        Option(
            metavar="[HOST:]PORT",
            help=f"Default: port {USUAL_PORT}, for this computer alone.",
            rich_help_panel=_PAGE,
        ),
    ] = None,
    no_web: Annotated[bool, Option("--no-web", help="No page.", rich_help_panel=_PAGE)] = False,
    web_max_width: Annotated[int, _option("web_max_width", _PAGE)] = Settings.web_max_width,
    strength: Annotated[float, _option("strength", _LOOK)] = Settings.strength,
    clarity: Annotated[float, _option("clarity", _LOOK)] = Settings.clarity,
    mask: Annotated[Path | None, _option("mask_file", _LOOK)] = None,
    smoothing: Annotated[float, _option("smoothing", _LOOK)] = Settings.smoothing,
    water: Annotated[Path | None, _option("water_file", _LOOK)] = None,
    save_water: Annotated[
        Path | None, Option(help="Save the water here, at the end.", rich_help_panel=_LOOK)
    ] = None,
    model: Annotated[str, _option("model", _LOOK)] = Settings.model,
    backend: Annotated[
        str, _option("backend", _LOOK, text="auto, tensorrt, cuda or cpu.")
    ] = Settings.backend,
    threads: Annotated[int, _option("threads", _LOOK)] = Settings.threads,
) -> None:
    """Restore a live camera for QGroundControl, Cockpit and a browser. Needs no ROS."""
    with uncollected():
        from uw_restore_ros.tools.live.run import free_port, run

    if web and no_web:
        raise RestoreError("Give --web or --no-web, not both.")
    settings = Settings(
        stream=source.strip() or SIMULATED,
        stream_loop=loop,
        stream_credentials_file=str(credentials or ""),
        stream_out=" ".join(to or ()),
        stream_out_bitrate=bitrate,
        stream_out_max_width=max_width,
        record_file=str(record or ""),
        record_folder=str(record_folder),
        web="" if no_web else web or free_port(USUAL_PORT),
        web_max_width=web_max_width,
        strength=strength,
        clarity=clarity,
        mask_file=str(mask or ""),
        smoothing=smoothing,
        water_file=str(water or ""),
        model=model,
        backend=backend,
        threads=threads,
    )
    run(settings, save_water)
