"""A BlueROV's stream, straight into the node."""

import itertools
import time

import cameras
import pytest
import senders
from rcl_interfaces.msg import ParameterEvent
from rig import SCENE, WARN, difference, pixels
from sensor_msgs.msg import CameraInfo
from waiting import DEADLINE

from uw_restore_ros.messages.kinds import stamp_seconds

OTHER = cameras.scene(96, 128)[::-1].copy()


def test_rtp_is_restored_stamped_and_picked_up_again_after_a_drop(rig):
    port, calibration = senders.free_port(), rig.folder / "front.yaml"
    calibration.write_text(cameras.CALIBRATION_FILE)
    rig.start(
        stream=f"udp://127.0.0.1:{port}",
        stream_delay=5.0,
        strength=0.0,
        frame_id="front",
        calibration_file=str(calibration),
    )
    topics = "restored/image", "image_raw", "restored/camera_info"
    heard = [*map(rig.listen, topics), rig.listen("camera_info", kind=CameraInfo)]
    for scene in (SCENE, OTHER):
        assert rig.says("nothing arrives").level == WARN
        for messages in heard:
            messages.clear()
        pictures, began = itertools.cycle(senders.rtp_pictures([scene] * 5)), time.time()
        rig.until(lambda: all(heard), lambda p=pictures: senders.send(next(p), port))
        restored, raw, *infos = (messages[0] for messages in heard)
        assert difference(pixels(restored), scene) < 3 and difference(pixels(raw), scene) < 3
        assert began - 5.01 <= stamp_seconds(restored.header) <= time.time() - 5
        assert restored.header.frame_id == "front"
        assert {info.k[0] for info in infos} == {500 * restored.width / 640}


@pytest.mark.parametrize(
    "address",
    [
        "crew:hunter2/#@127.0.0.1:{port}/video",
        "127.0.0.1:{port}/user=crew_password=hunter2",
    ],
)
def test_rtsp_reconnects_and_shows_no_password(rig, address):
    events = rig.listen("/parameter_events", kind=ParameterEvent)
    clips = [senders.rtp_pictures([scene] * 15) for scene in (SCENE, OTHER)]
    with senders.rtsp_server(itertools.cycle(clips), "crew:hunter2/#") as port:
        node = rig.start(
            stream=f"rtsp://{address.format(port=port)}",
            strength=0.0,
            how={"UW_RESTORE_STREAM_CREDENTIALS": "crew:hunter2/#"},
        )
        restored = rig.listen("restored/image")
        rig.until(lambda: {each.width for each in restored} == {64, 128})
        assert difference(pixels(next(e for e in restored if e.width == 128)), OTHER) < 3
        assert rig.status().input == rig.get("stream") == f"rtsp://127.0.0.1:{port}"
        node.terminate()
        assert node.wait(DEADLINE) == 0
    assert "hunter2" not in node.log() + str(rig.reports) + str(events)
