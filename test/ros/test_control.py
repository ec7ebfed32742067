"""Parameters, models and the lifecycle."""

import math
import re
from dataclasses import asdict, fields

import numpy as np
import plain_model
import pytest
import yaml
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters
from rig import COMMAND, OK, SCENE, WARN, difference, image, pixels
from waiting import DEADLINE

from uw_restore_ros.live.settings import Settings
from uw_restore_ros.messages.topics import TOPICS
from uw_restore_ros.paths import shipped

NAMES = [setting.name for setting in fields(Settings)]


def test_parameters_have_descriptions_and_ranges(running):
    reply = running.call(DescribeParameters, "describe_parameters", names=NAMES)
    for descriptor, default in zip(reply.descriptors, asdict(Settings()).values(), strict=True):
        assert descriptor.description
        assert bool(descriptor.floating_point_range) == (type(default) is float)
        assert bool(descriptor.integer_range) == (type(default) is int)


def test_the_shipped_file_and_the_reference_page_are_complete():
    file = yaml.safe_load((shipped("config") / "restore.yaml").read_text())
    assert file["/**"]["ros__parameters"] == asdict(Settings())
    page = (shipped("config").parent / "docs" / "node.md").read_text()
    assert {*NAMES, *TOPICS} <= set(re.findall(r"`([\w/]+)`", page))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("strength", 1.5),
        ("strength", 2),
        ("strength", math.nan),
        ("strength", "full"),
        ("strength", True),
        ("smoothing", -1.0),
        ("jpeg_quality", 0),
        ("jpeg_quality", 50.5),
        ("backend", "gpu"),
        ("model", 3),
        ("metric_depth", True),
    ],
)
def test_bad_values_are_refused(running, name, value):
    before = running.get(name)
    assert running.set(**{name: value})
    assert running.get(name) == before


def test_strength_changes_live(running):
    camera = running.publisher()
    full = difference(pixels(running.exchange(camera, image())), SCENE)
    running.change(strength=0.5)
    assert 0 < difference(pixels(running.exchange(camera, image())), SCENE) < full
    running.change(strength=0)
    assert np.array_equal(pixels(running.exchange(camera, image())), SCENE)


def test_smoothing_changes_live(running):
    camera, greener = running.publisher(), image(SCENE + np.uint8([0, 6, 0]))
    settled = pixels(running.exchange(camera, greener))
    running.exchange(camera, image())
    running.change(smoothing=60.0)
    assert difference(pixels(running.exchange(camera, greener)), settled) > 0


def test_a_model_that_fails_to_load_leaves_the_old_one(running, tmp_path):
    (tmp_path / "broken.onnx").write_bytes(b"not a model")
    camera = running.publisher()
    before = pixels(running.exchange(camera, image()))
    running.change(model=str(tmp_path / "broken.onnx"))
    status = running.says("broken.onnx is damaged")
    assert (status.level, status.model) == (WARN, "plain")
    running.until(lambda: running.get("model") == running.model)
    assert np.array_equal(pixels(running.exchange(camera, image())), before)

    running.change(model=plain_model.write(tmp_path, "no-depth", depth=False))
    running.status(lambda status: (status.model, status.level) == ("no-depth", OK))
    maps = [running.listen(topic) for topic in ("depth/relative", "backscatter/image")]
    assert running.says("no-depth gives no depth and no backscatter").level == WARN
    assert np.array_equal(pixels(running.exchange(camera, image())), before)
    assert maps == [[], []]


def test_the_lifecycle_by_hand(rig):
    def change(name):
        transition = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
        return rig.call(ChangeState, "change_state", transition=transition).success

    rig.start(autostart=False, model="missing")
    camera, restored = rig.publisher(), rig.listen("restored/image")
    assert rig.call(GetState, "get_state").current_state.label == "unconfigured"
    assert not change("ACTIVATE")
    assert not change("CONFIGURE")
    rig.says("no model 'missing'")
    assert not rig.set(model=rig.model)
    for _ in range(2):
        assert change("CONFIGURE")
        rig.says("Inactive", lambda: rig.send(camera, image()))
        assert not restored
        assert change("ACTIVATE")
        rig.exchange(camera, image())
        assert change("DEACTIVATE") and change("CLEANUP")
        rig.until(lambda: camera.get_subscription_count() == 0)
        assert rig.status().model == ""
        restored.clear()
    assert change("UNCONFIGURED_SHUTDOWN")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"jpeg_quality": 500}, "jpeg_quality"),
        ({"backend": "tensorrt"}, "tensorrt cannot run"),
        ({"calibration_file": "missing.yaml"}, "Cannot read the calibration"),
        ({"calibration_file": "package://nowhere/front.ini"}, "no package 'nowhere'"),
        ({"strenght": 0.5}, "Did you mean strength?"),
        ({"use_sim_time": 3}, "use_sim_time"),
        ({"frame_id": 7}, "frame_id must be text"),
    ],
)
def test_a_bad_start_ends_with_the_cause(rig, parameters, cause):
    node = rig.start(how={"CUDA_VISIBLE_DEVICES": ""}, **parameters)
    assert node.wait(90) == 1
    assert cause in node.log() and "Traceback" not in node.log()


@pytest.mark.parametrize(
    "arguments",
    [
        "--stream rtsp://a:hunter2@127.0.0.1/",
        "--ros-args stream:=rtsp://a:hunter2@127.0.0.1/",
        "--ros-args -p stream=rtsp://a:hunter2@127.0.0.1/",
        "--ros-args -p steam:=rtsp://a:hunter2@127.0.0.1/",
        "--ros-args -p stream:=[rtsp://a:hunter2@127.0.0.1/]",
    ],
)
def test_a_bad_command_line_ends_the_node_and_shows_no_password(rig, arguments):
    node = rig.run(*COMMAND, *arguments.split())
    assert node.wait(DEADLINE) == 1
    assert "error: " in node.log() and "Traceback" not in node.log()
    assert "hunter2" not in node.log()


def test_the_parameter_file_of_version_0_1_with_another_nodes_names_in_it(rig):
    parameters = {
        "model": "hybrur-rt",
        "backend": "auto",
        "threads": 0,
        "strength": 1.0,
        "smoothing": 1.0,
        "transport": "auto",
        "input_qos": "auto",
        "significant_bits": 16,
        "calibration_file": "",
        "stream": "",
        "stream_delay": 0.0,
        "frame_id": "lens",
        "jpeg_quality": 80,
        "jpeg_max_width": 0,
        "topside_max_rate": 0.0,
        "autostart": True,
        "metric_depth": False,
        "range_frame": "",
        "range_tolerance": 0.2,
        "fixed_range": 0.0,
    }
    node = rig.start(**parameters, frame_rate=30)
    assert pixels(rig.exchange(rig.publisher(), image())).shape == SCENE.shape
    assert "Not parameters of this node: frame_rate." in node.log()
