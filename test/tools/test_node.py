import pytest
from typer.testing import CliRunner

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.settings import SETTINGS
from uw_restore_ros.ros.arguments import refuse_strays
from uw_restore_ros.tools.cli import app


def test_help_lists_every_parameter_with_its_default():
    text = CliRunner().invoke(app, ["node", "--help"]).output
    assert all(f"{name}:=" in text for name in SETTINGS) and "jpeg_quality:=80" in text


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("--stream udp://127.0.0.1:5600", "-p stream:=VALUE"),
        ("--stream=rtsp://a:SECRET@camera", "-p stream:=VALUE"),
        ("--jpeg-quality 3", "-p jpeg_quality:=VALUE"),
        ("strength:=0", "-p strength:=VALUE"),
        ("rtsp://a:SECRET@camera", "-p NAME:=VALUE"),
        ("-p strength:=0", "--ros-args -p"),
        ("--ros-args -p strength:=0 -- --model x", "-p model:=VALUE"),
    ],
)
def test_what_ros_would_pass_over_is_refused_with_the_fix(arguments, fix):
    with pytest.raises(RestoreError, match=fix) as raised:
        refuse_strays(arguments.split())
    assert "SECRET" not in str(raised.value)
