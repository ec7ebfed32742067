import re

import plain_model
import pytest
from benching import run

from uw_restore_ros.paths import shipped
from uw_restore_ros.ros.environment import PROFILE_VARIABLES
from uw_restore_ros.tools.doctor.libraries import check_backends, check_libraries
from uw_restore_ros.tools.doctor.ros import check_dds


def about(subject, findings):
    (finding,) = (each for each in findings if each.subject == subject)
    return finding


def test_a_working_machine_passes_and_every_problem_has_its_fix(tmp_path):
    model = f"--model={plain_model.write(tmp_path)}"
    text = run(tmp_path, "doctor", model, without=["numba.cuda"])
    for subject in ("NumPy", "OpenCV", "ROS 2", "Back end cpu"):
        assert re.search(f"ok +{subject}:", text)
    for backend in ("cuda", "tensorrt"):
        assert re.search(f"Back end {backend}: .*cannot run.*\n +Fix: ", text)


def test_it_runs_where_nothing_else_would(tmp_path):
    text = run(tmp_path, "doctor", without=["numpy", "cv2", "rclpy"], status=1)
    assert re.search("error +NumPy: .*\n +Fix: .*numpy>=1.24", text)
    assert re.search("error +ROS 2: .*\n +Fix: .*setup.bash", text)


@pytest.mark.parametrize(
    ("module", "version", "subject", "level"),
    [
        ("numpy", "1.21.5", "NumPy", "error"),
        ("numpy", "1.26.4", "NumPy", "ok"),
        ("numpy", "2.1.0", "NumPy", "warning"),
        ("cv2", "4.5.4", "OpenCV", "error"),
        ("cv2", "4.10.0", "OpenCV", "ok"),
    ],
)
def test_versions_beside_humbles_cv_bridge(monkeypatch, tmp_path, module, version, subject, level):
    list(check_libraries())  # imports them while their versions are true
    (tmp_path / "cv_bridge.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("ROS_DISTRO", "humble")
    monkeypatch.setattr(f"{module}.__version__", version)
    finding = about(subject, check_libraries())
    assert finding.level == level and bool(finding.fix) == (level != "ok")


@pytest.mark.parametrize(
    ("module", "build"), [("cv2", "opencv-contrib-python"), ("onnxruntime", "onnxruntime-gpu")]
)
def test_two_builds_of_one_library(monkeypatch, tmp_path, module, build):
    record = tmp_path / f"{build.replace('-', '_')}-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Name: {build}\nVersion: 1\n")
    (record / "top_level.txt").write_text(module)
    monkeypatch.syspath_prepend(tmp_path)
    assert [each.level for each in check_libraries() if build in each.fix] == ["warning"]


def test_a_bad_model_is_not_blamed_on_the_back_ends(tmp_path):
    (finding,) = check_backends(str(tmp_path / "gone.onnx"))
    assert (finding.level, finding.subject) == ("error", "Model")


@pytest.mark.parametrize(
    ("content", "level"),
    [
        (None, "error"),
        ("<dds>", "error"),
        ("<dds><segment_size> 524288 </segment_size></dds>", "warning"),
        ((shipped("config") / "fastdds.xml").read_text(), "ok"),
    ],
    ids=["missing", "broken", "small", "shipped"],
)
def test_dds_profiles(monkeypatch, tmp_path, content, level):
    if content:
        (tmp_path / "dds.xml").write_text(content)
    monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)
    for name in PROFILE_VARIABLES:
        monkeypatch.setenv(name, str(tmp_path / "dds.xml"))
    finding = about("DDS profile", check_dds())
    assert finding.level == level and ("fastdds.xml" in finding.fix) == (level != "ok")


@pytest.mark.parametrize(("file", "level"), [("fastdds", "ok"), ("fastdds_tether", "warning")])
def test_a_profile_that_defeats_localhost_only(monkeypatch, file, level):
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    for name in PROFILE_VARIABLES:
        monkeypatch.setenv(name, str(shipped("config") / f"{file}.xml"))
    assert about("DDS profile", check_dds()).level == level


@pytest.mark.parametrize(
    ("name", "value", "subject", "fix"),
    [
        ("ROS_DOMAIN_ID", "300", "Discovery", "from 0 to 101"),
        ("ROS_LOCALHOST_ONLY", "1", "Discovery", "unset ROS_LOCALHOST_ONLY"),
        ("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp", "Middleware", "rmw_fastrtps_cpp"),
    ],
)
def test_dds_variables(monkeypatch, name, value, subject, fix):
    monkeypatch.setenv(name, value)
    assert fix in about(subject, check_dds()).fix
