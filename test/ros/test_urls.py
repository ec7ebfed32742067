import pytest

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.ros.urls import file_at


def test_each_way_to_name_a_file(tmp_path, monkeypatch):
    index = tmp_path / "share/ament_index/resource_index/packages"
    index.mkdir(parents=True)
    (index / "rov").touch()
    file = tmp_path / "share/rov/front camera.ini"
    file.parent.mkdir()
    for name in ("AMENT_PREFIX_PATH", "ROS_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    for location in (
        *(str(file), "~/share/rov/front camera.ini", file.as_uri(), f"file://{file}"),
        *("file://${ROS_HOME}/share/rov/front camera.ini", "package://rov/front camera.ini"),
    ):
        assert file_at(location) == file


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("package://no_such_package/front.yaml", "no package 'no_such_package'"),
        ("flash:///1", "not flash://"),
        ("file:///cameras/${NAME}.yaml", "camera's name"),
    ],
)
def test_what_names_no_file_is_refused(location, cause):
    with pytest.raises(RestoreError, match=cause):
        file_at(location)
