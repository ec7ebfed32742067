"""`uw-restore node`."""

import json

import typer

from uw_restore_ros.live.settings import SETTINGS, Setting
from uw_restore_ros.ros.main import main

# Everything after the command's name belongs to ROS.
PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True}


def node(context: typer.Context) -> None:
    main(["uw-restore", *context.args])


def _entry(name: str, setting: Setting) -> str:
    allowed = f" It is {setting.allowed}." if setting.limits or setting.choices else ""
    default = json.dumps(setting.default)
    return f"{name}:={default}  {setting.about}{allowed}{'' if setting.live else ' (*)'}"


node.__doc__ = "\n\n".join(
    [
        "Run the ROS 2 node.",
        "uw-restore node --ros-args -r image_raw:=/camera/image_raw -p strength:=0.8",
        "The parameters, at their defaults. Those marked (*) are read at start-up only.",
        *(_entry(name, setting) for name, setting in SETTINGS.items()),
    ]
)
