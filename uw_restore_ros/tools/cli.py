"""Entry point of `uw-restore`."""

import sys

import typer

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.imports import failed_import
from uw_restore_ros.tools.apply.command import apply
from uw_restore_ros.tools.bench.command import bench
from uw_restore_ros.tools.demo.command import demo
from uw_restore_ros.tools.doctor.command import doctor
from uw_restore_ros.tools.engine import engine
from uw_restore_ros.tools.node import PASS_THROUGH, node

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def about() -> None:
    """Take the water out of underwater images, video, bags and ROS 2 topics."""


app.command()(demo)
app.command()(apply)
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
