import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
import yaml
from applying import apply, contents
from rclpy.validate_full_topic_name import validate_full_topic_name
from recordings import (
    ROS1,
    ROS2,
    START,
    as_records,
    cut,
    dive,
    header,
    image,
    jpeg,
    make_bag,
    make_ros1_bag,
    messages,
    picture,
    read_bag,
)

from uw_restore_ros import Restorer
from uw_restore_ros.media.recording import Recording

ADDED = {
    *("restored/image", "restored/camera_info", "backscatter/image", "backscatter/camera_info"),
    *("depth/relative", "depth/preview", "depth/camera_info"),
}


def restored_topics(path):
    return {name for name in read_bag(path)[0] if "/restored/image" in name}


@pytest.mark.parametrize("storage", ["ROS1", "SQLITE3", "MCAP"])
def test_every_message_is_kept_and_the_nodes_topics_are_added(tmp_path, storage):
    if storage == "ROS1":
        source = make_ros1_bag(tmp_path / "in.bag", dive(ROS1))
    else:
        source = make_bag(tmp_path / "in", dive(), storage)
    apply(source, tmp_path / "out")
    (before, _), (after, records) = read_bag(source), read_bag(tmp_path / "out")
    assert [record for record in records if record[0] in before] == as_records(dive())
    added = Counter(record[0] for record in records if record[0] not in before)
    assert added == {f"/cam/{name}": 6 for name in ADDED}
    assert messages(tmp_path / "out", "/pressure")[5][1].bar == 5
    assert after["/pressure"].ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"
    if storage != "ROS1":
        assert all(after[name].ext == before[name].ext for name in before)


def test_added_messages_hold_the_engines_result_with_the_cameras_stamps(tmp_path):
    apply(make_bag(tmp_path / "in", dive()), tmp_path / "out")
    restorer = Restorer(backend="cpu", threads=1)
    for index, (time, message) in enumerate(messages(tmp_path / "out", "/cam/restored/image")):
        result = restorer.restore(picture(shift=index), 1000 + index / 10)
        assert np.abs(message.data - result.image.ravel().astype(int)).max() <= 1
        assert time == START + index * 10**8
        assert message.header.stamp.nanosec == header(ROS2, index).stamp.nanosec
    depth = messages(tmp_path / "out", "/cam/depth/relative")[-1][1]
    info = messages(tmp_path / "out", "/cam/depth/camera_info")[-1][1]
    assert np.allclose(depth.data.view(np.float32), result.depth.ravel(), rtol=1e-3)
    assert info.k[0] == pytest.approx(50 * depth.width / 64)


def test_the_bag_has_what_humble_and_jazzy_read(tmp_path):
    """As in rosbag2's metadata_io.cpp, yaml.hpp, qos.cpp and sqlite_storage.cpp."""
    apply(make_bag(tmp_path / "in", dive(), version=9), tmp_path / "out")
    metadata = yaml.safe_load((tmp_path / "out/metadata.yaml").read_text())
    metadata = metadata["rosbag2_bagfile_information"]
    assert (metadata["version"], metadata["storage_identifier"]) == (8, "sqlite3")
    assert metadata["compression_format"] == metadata["compression_mode"] == ""
    assert metadata["ros_distro"] == "rosbags"
    assert metadata["custom_data"]["uw_restore.restoration_model"] == "hybrur-rt"
    assert metadata["starting_time"] == {"nanoseconds_since_epoch": START}
    assert metadata["duration"] == {"nanoseconds": 5 * 10**8 + 3}
    [file] = metadata["files"]
    assert file.keys() == {"path", "starting_time", "duration", "message_count"}
    assert metadata["relative_file_paths"] == [file["path"]]

    topics = [entry["topic_metadata"] for entry in metadata["topics_with_message_count"]]
    [offer] = yaml.safe_load(topics[0]["offered_qos_profiles"])
    policies = ("history", "depth", "reliability", "durability", "liveliness")
    assert [offer[policy] for policy in policies] == [1, 5, 2, 2, 1]
    with closing(sqlite3.connect(tmp_path / "out" / file["path"])) as database:
        columns = "name, type, serialization_format, offered_qos_profiles, type_description_hash"
        rows = database.execute(f"SELECT {columns} FROM topics ORDER BY id").fetchall()
        assert rows == [tuple(topic[key] for key in columns.split(", ")) for topic in topics]
        [(version, text)] = database.execute("SELECT metadata_version, metadata FROM metadata")
        assert (version, yaml.safe_load(text)) == (8, metadata)
        [(count,)] = database.execute("SELECT count(*) FROM messages")
        assert count == metadata["message_count"] == 6 * (4 + len(ADDED))


def test_a_humble_bag_without_definitions_at_an_awkward_path(tmp_path):
    source = make_bag(tmp_path / "in", dive(), version=8)
    with closing(sqlite3.connect(source / "in.db3")) as database:
        database.executescript(
            "DROP TABLE message_definitions; UPDATE schema SET schema_version = 3;"
            "ALTER TABLE topics DROP COLUMN type_description_hash;"
            "INSERT INTO topics VALUES (9, '/silent', 'rov/msg/Leak', 'cdr', '')"
        )
    folder = tmp_path / "plongée #3? 100%25"
    folder.mkdir()
    before = contents(source := source.rename(folder / "in"))
    apply(source / "metadata.yaml", folder / "out")
    assert contents(source) == before
    topics, records = read_bag((folder / "out").rename(tmp_path / "out"))
    assert set(as_records(dive())) < set(records)
    assert (topics["/pressure"].msgdef.data, topics["/silent"].msgcount) == ("", 0)
    assert messages(tmp_path / "out", "/cam/camera_info")[0][1].width == 64


def test_each_camera_gets_names_of_its_own_even_when_restored_again(tmp_path):
    frames = [
        ("/left/image_raw", 1, image(ROS2, 0, picture())),
        ("/left/image_rect", 2, image(ROS2, 0, picture())),
        ("/right/image_raw/compressed", 3, jpeg(ROS2, 0, picture())),
    ]
    apply(make_bag(tmp_path / "in", frames), tmp_path / "once")
    assert restored_topics(tmp_path / "once") == {
        "/left/restored/image",
        "/left/image_rect/restored/image",
        "/right/restored/image/compressed",
    }
    apply(tmp_path / "once", tmp_path / "twice", "--strength=0.5")
    assert len(restored_topics(tmp_path / "twice")) == 6
    assert {topic.msgcount for topic in read_bag(tmp_path / "twice")[0].values()} == {1}


def test_options_choose_the_topic_bits_transport_and_view(tmp_path):
    grey = image(ROS2, 0, np.full((48, 64), 4095, np.uint16), "mono16")
    source = make_bag(tmp_path / "in", [("/mono/image", 1, grey)])
    assert "/mono/image (grey). Name one with --topic" in apply(source, tmp_path / "out", status=1)
    options = ["--topic=/mono/image", "--bits=12", "--transport=both", "--side-by-side"]
    apply(source, tmp_path / "out", "--strength=0", *options)
    assert messages(tmp_path / "out", "/mono/restored/image")[0][1].data.min() == 255
    for topic in ("/mono/restored/image/compressed", "/mono/side_by_side/image/compressed"):
        assert messages(tmp_path / "out", topic)[0][1].data[:2].tobytes() == b"\xff\xd8"


def test_a_bad_frame_is_copied_counted_and_passed_over(tmp_path):
    frames = [image(ROS2, index, picture()) for index in range(3)]
    frames[1].data = frames[1].data[:100]
    source = make_bag(tmp_path / "in", [("/image_raw", *pair) for pair in enumerate(frames)])
    assert "1 frame(s) of /image_raw" in apply(source, tmp_path / "out", status=1)
    assert len(messages(tmp_path / "out", "/image_raw")) == 3
    assert [time for time, _ in messages(tmp_path / "out", "/restored/image")] == [0, 2]


def test_a_cut_bag_becomes_a_whole_one(tmp_path):
    source = make_ros1_bag(tmp_path / "in.bag", dive(ROS1))
    cut(source, 0.6)
    assert "cut short" in apply(source, tmp_path / "out", status=1)
    assert len(messages(tmp_path / "out", "/cam/restored/image")) == 3


@pytest.mark.parametrize(("name", "ending"), [("raw", ""), ("compressed", "/compressed")])
def test_real_bags_have_one_colour_camera(tmp_path, test_data, name, ending):
    source = test_data / f"bags/{name}.bag"
    apply(source, tmp_path / "out")
    assert restored_topics(tmp_path / "out") == {f"/spot/camera/hand_color/restored/image{ending}"}
    for topic in read_bag(source)[0]:
        [(time, before)], [(kept, after)] = (messages(p, topic) for p in (source, tmp_path / "out"))
        assert (kept, after.data.tobytes()) == (time, before.data.tobytes())


def test_a_real_bag_of_depth_has_no_camera(tmp_path, test_data):
    told = apply(test_data / "bags/compressedDepth.bag", tmp_path / "out", status=1)
    assert "no colour camera" in told
    assert not contents(tmp_path)


def test_a_12_bit_camera_that_starts_in_the_dark_has_one_depth_throughout(tmp_path):
    scenes = picture() // 8, picture(), picture() // 8
    frames = [image(ROS2, at, bgr.astype(np.uint16) * 16, "bgr16") for at, bgr in enumerate(scenes)]
    source = make_bag(tmp_path / "in", [("/image_raw", *pair) for pair in enumerate(frames)])
    assert "low 12 of 16" in apply(source, tmp_path / "out", "--strength=0")
    restored = [message.data for _, message in messages(tmp_path / "out", "/restored/image")]
    assert np.allclose(np.ravel(restored), np.ravel(scenes), atol=1)
    assert np.allclose([bgr for _, bgr in Recording(source).pictures()], scenes, atol=1)


def test_colour_lost_before_recording_is_reported(tmp_path):
    grey = jpeg(ROS2, 0, picture()[..., 1])
    grey.format = "yuv422_yuy2; jpeg compressed mono8"
    source = make_bag(tmp_path / "in", [("/image_raw/compressed", 1, grey)])
    assert "compressed to grey" in apply(source, tmp_path / "out")


def test_a_camera_whose_every_frame_is_refused_gives_the_cause(tmp_path):
    frame = image(ROS2, 0, picture())
    frame.step = 3
    source = make_bag(tmp_path / "in", [("/image_raw", 1, frame)])
    told = apply(source, tmp_path / "out", status=1)
    assert "step is 3" in told and "no colour camera" not in told


def test_a_refused_camera_beside_a_good_one_is_an_error_and_depth_is_not(tmp_path):
    bad = ("/rear/image_raw", START, image(ROS2, 0, picture(), "nonsense"))
    told = apply(make_bag(tmp_path / "in", [bad, *dive()]), tmp_path / "out", status=1)
    assert "error: No frame of /rear/image_raw can be read. Unknown encoding 'nonsense'" in told
    assert "/sonar/image (depth or other numbers)" in told
    assert len(messages(tmp_path / "out", "/cam/restored/image")) == 6


def test_names_that_ros2_forbids_are_changed_and_reported(tmp_path):
    names = "/sonar/3d_points", "/sonar/n3d_points", "/dvl-a50/data", "/a//b/", "/tiefe/größe"
    others = [(name, START, ROS1.types["std_msgs/msg/UInt8"](n)) for n, name in enumerate(names)]
    camera = "/4k/image_raw", START, image(ROS1, 0, picture())
    source = make_ros1_bag(tmp_path / "in.bag", [*others, camera])
    told = apply(source, tmp_path / "out", "--topic=/4k/image_raw")
    topics, records = read_bag(tmp_path / "out")
    for name in topics:
        validate_full_topic_name(name)
    kept = {name: data[-1] for name, _, data in records if len(data) == 5}
    assert kept == {
        "/sonar/n3d_points_2": 0,
        "/sonar/n3d_points": 1,
        "/dvl_a50/data": 2,
        "/a/b": 3,
        "/tiefe/gr__e": 4,
    }
    assert "/sonar/3d_points is now /sonar/n3d_points_2" in told
    assert "/n4k/restored/image" in topics
