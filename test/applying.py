"""Running `uw-restore apply` as a user does."""

import json
import shlex
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.tools.cli import app

# In a process of its own, where importing ROS fails.
COMMAND = [
    sys.executable,
    "-c",
    "import sys; sys.modules['rclpy'] = sys.modules['sensor_msgs'] = None\n"
    "from uw_restore_ros.tools.cli import main; main()",
    "apply",
    "--backend=cpu",
]


def apply(*arguments, status=0):
    """Run in this process, check the exit status, and return all that the user is told."""
    command = ["apply", "--backend=cpu", "--threads=1", *map(str, arguments)]
    try:
        result = CliRunner().invoke(app, command, catch_exceptions=False)
    except RestoreError as error:
        result = SimpleNamespace(exit_code=1, output=str(error))
    assert result.exit_code == status, result.output
    return result.output


def contents(folder):
    """Every name under `folder`, hidden ones included, with each file's bytes."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def tool(name, *arguments):
    """Run ffmpeg, ffprobe or exiftool, which share no code with the product's writers."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *map(str, arguments)], capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def ffmpeg(arguments):
    return tool("ffmpeg", "-v", "error", "-y", *shlex.split(arguments))


def ffprobe(path, *more):
    shown = "-show_streams", "-show_format", "-show_chapters", *more
    return json.loads(tool("ffprobe", "-v", "error", "-of", "json", *shown, path))
