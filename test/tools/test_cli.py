from xml.etree import ElementTree

from benching import run

from uw_restore_ros.paths import shipped


def test_the_version_is_that_of_the_ros_package_and_needs_no_library(tmp_path):
    version = ElementTree.parse(shipped("config").parent / "package.xml").findtext("version")
    text = run(tmp_path, "--version", without=["numpy", "cv2", "numba", "rclpy"])
    assert text == f"uw-restore {version}\n"
