"""`uw-restore bench` on the engine alone."""

import numpy as np
import onnx
import plain_model
import pytest
import recordings
from benching import bench, run

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.tools.bench.peer import Peer

NO_ROS = ("rclpy", "sensor_msgs")


def peer_file(path, image="float[1,3,h,w]", step="Identity"):
    graph = f"peer ({image} x) => ({image.partition('[')[0]}[?,?,?,?] y) {{ y = {step} (x) }}"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}'), path)
    return path


def test_without_ros_the_engine_is_timed_beside_yardsticks_and_peers(tmp_path):
    halving = peer_file(tmp_path / "[red]even$_$.onnx", step="SpaceToDepth <blocksize = 2>")
    arguments = f"--model={plain_model.write(tmp_path)}", f"--against={halving}", "--seconds=0.1"
    text, report = bench(tmp_path, *arguments, "--size=64x48", "--size=33x21", without=NO_ROS)
    rows = report["engine"]
    names = ["plain", "plain stills", "frame copy", "CLAHE on Lab"]
    names += ["NumPy multiply-add", "NumPy with enlarging"]
    assert [row["name"] for row in rows] == [*names, halving.stem, *names]
    assert [row["size"] for row in rows] == ["64x48"] * 7 + ["33x21"] * 6
    for row in rows[:7]:
        assert row["ratio"] == pytest.approx(row["mean_ms"] / rows[0]["mean_ms"])
        assert row["runs"] >= 3
    assert f"{halving.stem} cannot run at 33x21" in text


def test_without_ros_a_video_is_timed_at_its_own_size_on_each_back_end_that_runs(tmp_path):
    video = recordings.make_video(tmp_path / "dive.mp4")
    model = f"--model={plain_model.write(tmp_path)}"
    text = run(tmp_path, "bench", video, model, "--seconds=0.1", without=(*NO_ROS, "numba.cuda"))
    assert "Timing the engine alone" in text and "64x48" in text and "cuda cannot run" in text
    assert sorted(path.suffix for path in tmp_path.glob("bench/*")) == [".json", ".png"]


def test_without_ros_the_nodes_options_are_refused(tmp_path):
    assert "setup.bash" in run(tmp_path, "bench", "--search", without=NO_ROS, status=1)


@pytest.mark.parametrize(
    ("image", "red"),
    [("float[1,3,h,w]", 1.0), ("float16[n,3,8,12]", 1.0), ("uint8[1,h,w,3]", 255)],
)
def test_a_peer_gets_rgb_in_its_own_layout(tmp_path, image, red):
    peer = Peer(peer_file(tmp_path / "peer.onnx", image), "cpu", 1)
    (tensor,) = peer.step(np.full((20, 30, 3), (0, 0, 255), np.uint8))()
    rgb = tensor[0] if "w,3" in image else tensor[0].transpose(1, 2, 0)
    assert (rgb == (red, 0, 0)).all()
    fixed = "8,12" in image
    assert rgb.shape[:2] == ((8, 12) if fixed else (20, 30))
    assert peer.name == "peer" + " (fixed at 12x8)" * fixed


def test_what_is_no_peer_is_refused(tmp_path):
    with pytest.raises(RestoreError, match="Cannot load"):
        Peer(tmp_path / "gone.onnx", "cpu", 1)
    with pytest.raises(RestoreError, match="must take one image"):
        Peer(peer_file(tmp_path / "flat.onnx", "float[3,h,w]", "Relu"), "cpu", 1)
