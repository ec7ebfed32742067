import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from rig import PEER

from uw_restore_ros.ros.dds_profiles import LARGE, SMALL, profile
from uw_restore_ros.ros.environment import (
    ALLOCATOR,
    PROFILE_VARIABLES,
    TRANSPORT_VARIABLES,
    tuning,
)

OPEN = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": "0"}
SHOW_PROFILE = """
from uw_restore_ros.ros.environment import *
tune_this_process()
print(open(exported_profiles().pop()).read())
"""


def exporting(segment, **kind):
    return dict.fromkeys(PROFILE_VARIABLES, str(profile(segment, **kind)))


def segment(process):
    maps = psutil.Process(process.pid).memory_maps()
    return max((each.size for each in maps if "/shm/fast" in each.path), default=0)


@pytest.fixture(autouse=True)
def untuned(monkeypatch):
    for name in (*ALLOCATOR, *PROFILE_VARIABLES, *TRANSPORT_VARIABLES):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def container(rig):
    """How to run as in Docker, with 64 MiB of /dev/shm, but with no network except loopback."""
    unshare = ("unshare", "--net", "--mount")
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("needs root")
    prepare = 'ip link set lo up && mount -t tmpfs -o size=64m shm /dev/shm && exec "$@"'
    wait = "import signal; print('ready', flush=True); signal.pause()"
    holder = rig.run("-c", wait, prefix=(*unshare, "sh", "-c", prepare, "sh"))
    rig.until(lambda: "ready" in holder.log())
    return {"prefix": ("nsenter", "--net", "--mount", "--wd", "-t", str(holder.pid)), **OPEN}


def test_the_node_runs_with_the_shipped_profile(rig):
    node = rig.start()
    rig.status()
    assert segment(node) >= 64 << 20
    assert "deprecated" not in node.log()


@pytest.mark.parametrize("name", [*PROFILE_VARIABLES, *TRANSPORT_VARIABLES])
def test_the_users_own_settings_stand(monkeypatch, name):
    monkeypatch.setenv(name, "mine")
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "1")
    assert tuning().keys() == {"MALLOC_MMAP_THRESHOLD_", "MALLOC_ARENA_MAX"}


@pytest.mark.parametrize("exported", [{}, exporting(LARGE)], ids=["alone", "beside the profile"])
@pytest.mark.parametrize("transports", ["UDPv4", "SHM"])
def test_the_node_has_only_the_transports_that_the_user_chose(rig, container, transports, exported):
    node = rig.start(how=container | exported | {"FASTDDS_BUILTIN_TRANSPORTS": transports})
    rig.until(lambda: "self-check" in node.log())
    sockets = Path(f"/proc/{node.pid}/net/udp").read_text().splitlines()[1:]
    assert (bool(sockets), bool(segment(node))) == (transports == "UDPv4", transports == "SHM")


def test_a_camera_with_the_profile_opens_no_network_that_it_was_denied(rig, container):
    how = container | exporting(SMALL) | {"FASTDDS_BUILTIN_TRANSPORTS": "SHM"}
    camera = rig.run(PEER, "camera", 64, 48, 10, "reliable", **how)
    rig.until(lambda: "frame" in camera.log())
    assert Path(f"/proc/{camera.pid}/net/udp").read_text().splitlines()[1:] == []


@pytest.mark.parametrize("exported", [{}, exporting(LARGE), exporting(SMALL, tether=True)])
@pytest.mark.parametrize(
    ("settings", "kinds"),
    [
        ({}, {"SHM", "UDPv4"}),
        ({"ROS_LOCALHOST_ONLY": "1"}, {"SHM"}),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, {"SHM"}),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}, {"SHM"}),
    ],
)
def test_a_confined_node_leaves_the_network_to_ros(rig, settings, kinds, exported):
    """Humble adds its loopback transport to a profile's own, and takes none of them away."""
    shown = rig.run("-c", SHOW_PROFILE, **OPEN | exported | settings)
    assert shown.wait() == 0
    assert {
        each.text for each in ElementTree.fromstring(shown.log()).findall(".//{*}type")
    } == kinds


@pytest.mark.parametrize("tether", [False, True])
def test_small_and_large_profiles_differ_only_in_their_segments(tether):
    large, small = (
        ElementTree.canonicalize(from_file=profile(size, tether=tether)).replace(
            f">{size}<", ">size<"
        )
        for size in (LARGE, SMALL)
    )
    assert large == small and ">size<" in large


def test_doctors_advice_carries_best_effort_1080p_through_64_mib(rig, container):
    doctor = "from uw_restore_ros.tools.doctor.ros import check_dds; print(*check_dds())"
    advice = rig.run("-c", doctor, **container)
    assert advice.wait() == 0 and "warning" not in advice.log()
    advised = dict(re.findall(r"(FAST\w+_FILE)=([^ ']+)", advice.log()))
    processes = [
        rig.run(PEER, "camera", 1920, 1080, 3, "best_effort", **container | advised),
        rig.start(how=container),
        rig.run(PEER, "viewer", "restored/image", "best_effort", **container | advised),
    ]
    rig.until(lambda: processes[-1].log().count("frame") >= 10)
    assert all(segment(each) >= 16 << 20 and "Error" not in each.log() for each in processes)


def test_a_profile_too_large_for_the_machine_is_reported_and_the_node_does_without(rig, container):
    how = container | exporting(LARGE)
    doctor = "from uw_restore_ros.tools.doctor.ros import check_dds; print(*check_dds())"
    advice, node = rig.run("-c", doctor, **how), rig.start(how=how)
    assert advice.wait() == 0 and re.search(
        "more than /dev/shm has.*fastdds_small.xml", advice.log()
    )
    rig.until(lambda: "self-check" in node.log())
    assert 16 << 20 <= segment(node) < 32 << 20
