"""A viewer behind a slow tether, between two private network namespaces."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from rig import PEER

from uw_restore_ros.paths import shipped
from uw_restore_ros.ros.environment import PROFILE_VARIABLES

IN_NAMESPACE = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_LOCALHOST_ONLY": "0"}
WATCH = """
import rclpy
rclpy.init()
node = rclpy.create_node("watcher")
node.create_timer(0.1, lambda: print(*node.get_node_names(), flush=True))
rclpy.spin(node)
"""


@pytest.fixture
def ends(rig):
    """Command prefixes for the vehicle and for topside, joined by 2 Mbit/s and nothing else."""
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip", "tc")))
    if not tools or subprocess.run(["unshare", "-n", "true"]).returncode:
        pytest.skip("needs root and iproute2")
    holders = [
        rig.run(
            "-c", "import signal; print('in', flush=True); signal.pause()", prefix=("unshare", "-n")
        )
        for _ in range(2)
    ]
    rig.until(lambda: all(holder.log() for holder in holders))
    prefixes = [("nsenter", "-n", "-t", str(holder.pid)) for holder in holders]

    def run(prefix, command):
        subprocess.run([*prefix, *command.split()], check=True)

    run(prefixes[0], f"ip link add tether type veth peer name tether netns {holders[1].pid}")
    for host, prefix in enumerate(prefixes, 1):
        run(prefix, "ip link set lo up")
        run(prefix, f"ip address add 10.77.0.{host}/24 dev tether")
        run(prefix, "ip link set tether up")
        run(prefix, "ip route add default dev tether")
    run(prefixes[0], "tc qdisc add dev tether root tbf rate 2mbit burst 32kb limit 4mb")
    return prefixes


def waiting_sockets(pid):
    """The open flags of each UDP socket of a process that has packets waiting to leave."""
    process = Path("/proc", str(pid))
    rows = [line.split() for line in (process / "net/udp").read_text().splitlines()[1:]]
    waiting = {f"socket:[{row[9]}]" for row in rows if int(row[4].split(":")[0], 16) > 100_000}
    return [
        int((process / "fdinfo" / file.name).read_text().split()[3], 8)
        for file in (process / "fd").iterdir()
        if os.path.basename(os.path.realpath(file)) in waiting
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        dict.fromkeys(PROFILE_VARIABLES, str(shipped("config") / "fastdds.xml")),
    ],
    ids=["as it comes", "with the camera's profile exported"],
)
def test_a_full_tether_never_makes_the_node_wait(rig, ends, settings):
    vehicle, topside = ({"prefix": prefix, **IN_NAMESPACE} for prefix in ends)
    node = rig.start(how=vehicle | settings)
    rig.run(PEER, "camera", 320, 240, 10, "reliable", **vehicle | settings)  # 18 Mbit/s
    aboard = rig.run(PEER, "viewer", "restored/image", "reliable", **vehicle | settings)
    rig.until(lambda: "frame" in aboard.log())
    # The two ends share this machine's memory, which must not carry the frames.
    rig.run(
        PEER, "viewer", "restored/image", "reliable", FASTDDS_BUILTIN_TRANSPORTS="UDPv4", **topside
    )
    assert all(flags & os.O_NONBLOCK for flags in rig.until(lambda: waiting_sockets(node.pid)))
    count = aboard.log().count("frame")
    rig.until(lambda: aboard.log().count("frame") >= count + 20)


@pytest.mark.skipif(os.environ.get("ROS_DISTRO") == "humble", reason="has no discovery range")
@pytest.mark.parametrize("reach", ["LOCALHOST", "OFF"])
def test_a_confined_node_stays_unseen_topside(rig, ends, reach):
    vehicle, topside = ({"prefix": prefix, **IN_NAMESPACE} for prefix in ends)
    confined = vehicle | {"ROS_AUTOMATIC_DISCOVERY_RANGE": reach}
    watcher = rig.run("-c", WATCH, FASTDDS_BUILTIN_TRANSPORTS="UDPv4", **topside)
    node = rig.start("-r", "__node:=confined", how=confined)
    rig.until(lambda: "self-check" in node.log())
    rig.start("-r", "__node:=later", how=vehicle)  # the proof that there was time to be seen
    rig.until(lambda: "later" in watcher.log())
    assert "confined" not in watcher.log()
