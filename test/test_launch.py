"""The package as colcon and pip install it, and its launch files under the real `ros2 launch`."""

import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import cameras
import cv2
import numpy as np
import pytest
import recordings
import senders
from piloting import free_tcp_port
from rig import SCENE, image, open_rig, pixels
from waiting import DEADLINE

from uw_restore_ros import Restorer
from uw_restore_ros.engine.water_file import write_water
from uw_restore_ros.live.settings import SETTINGS

CHECKOUT = Path(__file__).parents[1]
ROS2 = shutil.which("ros2")
needs_ros2 = pytest.mark.skipif(not ROS2, reason="needs a sourced ROS 2, for the ros2 command")


def copy_source(target):
    others = shutil.ignore_patterns(".*", "*.egg-info", "build", "install", "log", "test", "docs")
    return shutil.copytree(CHECKOUT, target, ignore=others)


@pytest.fixture(scope="module")
def workspace(request, tmp_path_factory):
    """A built workspace, in which rviz2 is a script that prints its arguments."""
    if not importlib.util.find_spec("colcon_ros"):
        pytest.skip("needs colcon")
    folder = tmp_path_factory.mktemp("workspace")
    copy_source(folder / "src" / "uw_restore_ros")
    build = [sys.executable, "-m", "colcon", "build", *getattr(request, "param", "").split()]
    subprocess.run(build, cwd=folder, check=True)
    prefix = folder / "install" / "uw_restore_ros"
    (prefix / "share/ament_index/resource_index/packages/rviz2").touch()
    (prefix / "lib/rviz2").mkdir()
    (prefix / "lib/rviz2/rviz2").write_text('#!/bin/sh\necho "$@" > "$ROS_LOG_DIR/rviz"\n')
    (prefix / "lib/rviz2/rviz2").chmod(0o755)
    return folder


@pytest.fixture
def rig(tmp_path, workspace):
    """A rig whose `sourced` runs a Python script in the sourced workspace."""
    shell = ("bash", "-c", 'cd "$0" && . install/setup.bash && exec "$@"', workspace)
    with open_rig(tmp_path) as opened:
        opened.sourced = lambda *arguments: opened.run(*arguments, prefix=shell)
        yield opened


def launch(rig, name, *arguments):
    return rig.sourced(ROS2, "launch", "uw_restore_ros", f"{name}.launch.py", *arguments)


def rviz_arguments(rig):
    record = rig.folder / "rviz"
    arguments = rig.until(lambda: record.exists() and record.read_text()).split()
    assert Path(arguments[1]).is_file()
    return " ".join(arguments)


@pytest.mark.parametrize("workspace", ["", "--symlink-install"], indirect=True)
def test_colcon_puts_a_working_node_where_ros2_run_looks(rig, workspace):
    script = workspace / "install/uw_restore_ros/lib/uw_restore_ros/restore_node"
    assert os.access(script, os.X_OK) and os.access(script.with_name("uw-restore"), os.X_OK)
    rig.sourced(script)
    assert pixels(rig.exchange(rig.publisher(), image())).shape == SCENE.shape


def test_a_wheel_leaves_its_scripts_to_pip(tmp_path):
    build = "import setuptools.build_meta as backend; backend.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=copy_source(tmp_path / "source"), check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        (scripts,) = (name for name in wheel.namelist() if name.endswith("entry_points.txt"))
        assert b"uw-restore =" in wheel.read(scripts)
        assert not [name for name in wheel.namelist() if "/lib/" in name]


@needs_ros2
def test_restore_takes_arguments_and_respawns_a_crashed_node(rig):
    mine = rig.folder / "my dive.yaml"
    mine.write_text("/front/uw_restore:\n  ros__parameters: {strength: 0.5, backend: cpu}\n")
    arguments = "namespace:=front", "image:=/dwe/image", "strength:=0", "frame_id:=007"
    process = launch(rig, "restore", *arguments, f"params_file:={mine}", "rviz:=true")
    camera = rig.publisher("dwe/image")
    assert np.array_equal(pixels(rig.exchange(camera, image(), "front/restored/image")), SCENE)
    assert "asked for" in rig.status(node="/front/uw_restore").backend_reason
    assert re.search(
        "restore.rviz -f 007 .*__ns:=/front .*image_raw:=/dwe/image", rviz_arguments(rig)
    )

    os.kill(int(re.search(r"restore_node.*pid \[(\d+)\]", process.log())[1]), signal.SIGKILL)
    rig.until(lambda: "process has died" in process.log())
    rig.exchange(camera, image(), "front/restored/image")
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 0
    assert re.search("restore_node.*finished cleanly", process.log())


@needs_ros2
def test_a_respawned_node_stays_in_the_namespace_that_an_including_file_pushed(rig):
    (file := rig.folder / "vehicle.launch.xml").write_text(
        '<launch><group><push-ros-namespace namespace="rov"/>'
        '<include file="$(find-pkg-share uw_restore_ros)/launch/restore.launch.py"/>'
        "</group></launch>"
    )
    process, camera = (
        rig.sourced(ROS2, "launch", file, "strength:=0"),
        rig.publisher("rov/image_raw"),
    )
    for deaths in (1, 2):
        rig.exchange(camera, image(), "rov/restored/image")
        os.kill(int(re.findall(r"started with pid \[(\d+)\]", process.log())[-1]), signal.SIGKILL)
        rig.until(lambda count=deaths: process.log().count("process has died") == count)
    assert np.array_equal(pixels(rig.exchange(camera, image(), "rov/restored/image")), SCENE)


@needs_ros2
def test_every_parameter_is_an_argument(rig):
    (rig.folder / "front.ini").write_text(cameras.OST_FILE)
    cv2.imwrite(str(rig.folder / "mask.png"), np.full((8, 8), 255, np.uint8))
    restorer = Restorer(backend="cpu")
    write_water(rig.folder / "site.yaml", restorer.survey([SCENE]), restorer.model)
    values = {
        **{name: each.default for name, each in SETTINGS.items() if each.default != ""},
        **{name: each.limits[1] for name, each in SETTINGS.items() if each.limits},
        **{name: each.choices[-1] for name, each in SETTINGS.items() if each.choices},
        "mask_file": str(rig.folder / "mask.png"),
        "water_file": str(rig.folder / "site.yaml"),
        "stream_out": f"udp://127.0.0.1:{senders.free_port()}",
        "record_file": str(rig.folder / "dive.mkv"),
        "web": str(free_tcp_port()),
        "mounts": "sonar 0 0 -0.2 0 0 0; dvl 0 0 0 0 1.5 0",
        "known_frame": "cam0",
        "frame_id": "1",
        "range_frame": "true",
        "stream": "udp://127.0.0.1:9",
        "metric_depth": True,
        "autostart": False,
        "stream_credentials_file": "login",
        "calibration_file": (rig.folder / "front.ini").as_uri(),
        "calibration_camera": "front",
    }
    launch(rig, "restore", *(f"{name}:={values[name]}" for name in SETTINGS))
    assert {name: rig.get(name) for name in SETTINGS} == values


@needs_ros2
@pytest.mark.parametrize(
    ("name", "argument", "cause"),
    [
        ("restore", "strenght:=0", "Did you mean strength?"),
        ("restore", "strength:=2", "strength must be"),
        ("restore", "model:=missing", "no model 'missing'"),
        ("bluerov", "stream:=http://a:hunter2@127.0.0.1", "The stream must be"),
        ("replay", "calibration_file:=missing.ini", "Cannot read the calibration"),
    ],
)
def test_a_bad_setting_ends_the_launch_with_the_cause(rig, name, argument, cause):
    bag = recordings.make_bag(rig.folder / "dive", recordings.dive())
    process = launch(rig, name, argument, f"bag:={bag}")
    process.wait(DEADLINE)
    assert cause in process.log() and "hunter2" not in process.log()
    assert len(re.findall("restore_node.*process started", process.log())) <= 1


@needs_ros2
def test_bluerov(rig):
    port, calibration = senders.free_port(), rig.folder / "front camera.yaml"
    calibration.write_text(cameras.CALIBRATION_FILE)
    launch(rig, "bluerov", f"stream:=udp://127.0.0.1:{port}", f"calibration_file:={calibration}")
    infos, (picture,) = rig.listen("restored/camera_info"), senders.rtp_pictures([SCENE])
    assert rig.until(lambda: infos, lambda: senders.send(picture, port))[0].k[0] == 50


@needs_ros2
def test_stereo(rig):
    launch(rig, "stereo", "right:=starboard", "strength:=0")
    for side, scene in (("left", SCENE), ("starboard", SCENE[::-1])):
        camera = rig.publisher(f"{side}/image_raw")
        restored = rig.exchange(camera, image(scene), f"{side}/restored/image")
        assert np.array_equal(pixels(restored), scene)
    rig.until(lambda: rig.probe.count_subscribers("left/water/estimate"))


@needs_ros2
def test_topside(rig):
    launch(rig, "topside", "namespace:=bluerov2/front")
    arguments = rviz_arguments(rig)
    assert "depth/preview:=/bluerov2/front/depth/preview" in arguments and "__ns" not in arguments
