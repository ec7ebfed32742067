"""Entry point of `uw-restore`."""

import sys
from importlib import metadata
from typing import Annotated

import typer

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.imports import failed_import
from uw_restore_ros.tools.apply.command import apply
from uw_restore_ros.tools.bench.command import bench
from uw_restore_ros.tools.demo.command import demo
from uw_restore_ros.tools.doctor.command import doctor
from uw_restore_ros.tools.engine import engine
from uw_restore_ros.tools.live.command import live
from uw_restore_ros.tools.model import model
from uw_restore_ros.tools.node import PASS_THROUGH, node

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"uw-restore {metadata.version('uw_restore_ros')}")
        raise typer.Exit


@app.callback()
def about(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Take the water out of an underwater camera, and of images, video, bags and ROS 2 topics."""


app.command()(live)
app.command()(demo)
app.command()(apply)
app.command()(model)
app.command()(engine)
app.command()(bench)
app.command()(doctor)
app.command(context_settings=PASS_THROUGH)(node)


def main() -> None:
    try:
        app()
    except Exception as error:
        if failure := failed_import(error):
            sys.exit(f"error: {failure} `uw-restore doctor` prints the fix.")
        if isinstance(error, RestoreError):
            sys.exit(f"error: {error}")
        raise
