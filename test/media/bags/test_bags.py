import shutil
import sqlite3

import cv2
import numpy as np
import psutil
import pytest
from mcap.writer import IndexType, Writer
from recordings import (
    ROS1,
    ROS2,
    as_records,
    cut,
    dive,
    header,
    image,
    jpeg,
    make_bag,
    make_mcap,
    make_ros1_bag,
    picture,
    qos,
)
from rosbags import rosbag1

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags import bag_files, find_cameras, open_bag
from uw_restore_ros.media.bags.cameras import sort_images
from uw_restore_ros.media.bags.false_colour import is_false_colour

KINDS = [
    *(("ROS1", compression) for compression in (None, "BZ2", "LZ4")),
    *(("SQLITE3", compression) for compression in ("NONE", "FILE", "MESSAGE")),
    *(("MCAP", compression) for compression in ("NONE", "FILE", "MESSAGE", "STORAGE")),
]


def make(folder, storage, compression, **options):
    if storage == "ROS1":
        return make_ros1_bag(folder / "in.bag", dive(ROS1, **options), compression)
    return make_bag(folder / "in", dive(**options), storage, compression)


def read(path):
    with open_bag(path) as bag:
        return [(topic.name, ns, bytes(data)) for topic, ns, data in bag.records()], bag.problems


@pytest.mark.parametrize(("storage", "compression"), KINDS)
def test_every_kind_gives_the_same_ros2_records(tmp_path, storage, compression):
    path = make(tmp_path, storage, compression)
    assert read(path) == read(bag_files(path)[0]) == (as_records(dive()), [])
    with open_bag(path) as bag:
        assert [topic.count for topic in bag.topics] == [6] * 4
        assert [topic.name for topic in find_cameras(bag)] == ["/cam/image_raw"]
        assert bag.topics[3].qos[0].durability.name == "TRANSIENT_LOCAL"


@pytest.mark.parametrize(("storage", "compression"), KINDS)
def test_a_cut_bag_yields_its_start_and_says_so(tmp_path, storage, compression):
    options = {"frames": range(40), "size": (160, 200)}
    path = make(tmp_path, storage, compression, **options)
    cut(bag_files(path)[0], 0.8)
    if path.is_dir():
        (path / "metadata.yaml").unlink()
    records, problems = read(path)
    assert 60 < len(records) < 160
    assert records == as_records(dive(**options))[: len(records)]
    assert len(problems) == 1
    assert "cut short" in problems[0]


@pytest.mark.parametrize("name", ["a.bag", "a.db3", "a.mcap", "a.db3.zstd"])
@pytest.mark.parametrize("data", [b"", b"not a bag" * 500])
def test_a_file_with_no_message_is_refused(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(RestoreError, match=f"{name} is damaged"):
        read(tmp_path / name)


def test_messages_still_in_the_write_ahead_log_are_read(tmp_path):
    path = make_bag(tmp_path / "in", dive())
    database = sqlite3.connect(path / "in.db3")
    database.executescript("PRAGMA journal_mode=WAL; INSERT INTO messages VALUES (NULL,4,9,x'00')")
    shutil.copytree(path, tmp_path / "power lost")
    database.close()
    assert read(tmp_path / "power lost")[0] == [*as_records(dive()), ("/pressure", 9, b"\0")]


def test_an_mcap_without_chunks_index_or_known_definitions(tmp_path):
    path = tmp_path / "a.mcap"
    with path.open("wb") as file:
        writer = Writer(file, use_chunking=False, index_types=IndexType.NONE, use_statistics=False)
        writer.start("ros2")
        channel = writer.register_channel(
            "/a", "cdr", writer.register_schema("a/A", "unknown", b"")
        )
        for time in range(3):
            writer.add_message(channel, time, bytes(10_000), time)
        writer.finish()
    whole = [("/a", time, bytes(10_000)) for time in range(3)]
    assert read(path) == (whole, [])
    cut(path, 0.9)
    assert read(path)[0] == whole[:2]


@pytest.mark.parametrize("storage", ["ROS1", "SQLITE3", "MCAP"])
def test_split_files_are_read_in_numeric_order(tmp_path, storage):
    (tmp_path / "split").mkdir()
    for number, frames in {2: range(3), 10: range(3, 6)}.items():
        (tmp_path / str(number)).mkdir()
        [file] = bag_files(
            make(
                tmp_path / str(number),
                storage,
                None if storage == "ROS1" else "NONE",
                frames=frames,
            )
        )
        file.rename(tmp_path / f"split/dive_{number}{file.suffix}")
    assert read(tmp_path / "split") == (as_records(dive()), [])


def test_metadata_gives_the_qos_and_reveals_a_missing_file(tmp_path):
    path = make_bag(tmp_path / "in", dive())
    text = (path / "metadata.yaml").read_text().replace("best_effort", "reliable")
    (path / "metadata.yaml").write_text(text.replace("- in.db3", "- in.db3\n  - lost.db3"))
    with open_bag(path) as bag:
        assert bag.topics[0].qos == [qos("RELIABLE")]
        assert "lost.db3 is missing" in bag.problems[0]


def test_ros1_types_that_changed_take_their_ros2_layout(tmp_path):
    reading = ROS1.types["sensor_msgs/msg/Range"](header(ROS1, 1), 0, 0.5, 0.25, 30.0, 2.5)
    with open_bag(make_ros1_bag(tmp_path / "a.bag", [("/range", 1, reading)])) as bag:
        [(topic, _, data)] = bag.records()
        message = bag.message(topic, data)
    assert (message.range, message.variance, message.header.frame_id) == (2.5, 0, "camera")


def test_a_ros1_bag_cut_within_its_index_loses_nothing(tmp_path):
    path = make_ros1_bag(tmp_path / "a.bag", dive(ROS1))
    path.write_bytes(path.read_bytes()[:-150])
    records, problems = read(path)
    assert records == as_records(dive())
    assert "cut short" in problems[0]


def test_ros1_topics_with_missing_or_faulty_definitions(tmp_path):
    definitions = {"std_msgs/msg/UInt8": "", "rov/msg/Blank": "", "rov/msg/Odd": "? ! ?"}
    with rosbag1.Writer(tmp_path / "a.bag") as writer:
        for kind, text in definitions.items():
            topic = "/" + kind.split("/")[-1]
            writer.write(writer.add_connection(topic, kind, msgdef=text, md5sum="*"), 1, b"\7")
    records, [problem] = read(tmp_path / "a.bag")
    assert records == [("/UInt8", 1, b"\0\1\0\0\7")]
    assert "2 message(s) on /Blank, /Odd" in problem


def test_only_colour_cameras_are_found_and_each_once(tmp_path):
    colour, broken = picture(), image(ROS2, 0, picture(), "nonsense")
    messages = [
        ("/a/image_raw/compressed", jpeg(ROS2, 0, colour)),
        ("/a/image_raw", image(ROS2, 0, colour)),
        ("/b/image_raw/compressed", jpeg(ROS2, 0, colour)),
        ("/bayer/image_raw", broken),
        ("/bayer/image_raw", image(ROS2, 1, colour[..., 0], "bayer_rggb8")),
        ("/mono/image_raw", image(ROS2, 0, colour[..., 0], "mono8")),
        ("/range/image", image(ROS2, 0, np.ones((4, 4), np.float32), "32FC1")),
        ("/a/depth/preview", image(ROS2, 0, colour)),
        ("/a/restored/image", image(ROS2, 0, colour)),
    ]
    with open_bag(make_bag(tmp_path / "in", [(name, 1, m) for name, m in messages])) as bag:
        found = [topic.name for topic in find_cameras(bag)]
        assert found == ["/a/image_raw", "/b/image_raw/compressed", "/bayer/image_raw"]
        assert find_cameras(bag, ["mono/image_raw"])[0].name == "/mono/image_raw"
        with pytest.raises(RestoreError, match=r"no images on /typo.*/mono/image_raw"):
            find_cameras(bag, ["/typo"])


@pytest.mark.parametrize("copy", ["dive.orig.bag", "dive (1).bag", "dive.bag.orig.bag.active"])
def test_a_copy_beside_a_bag_doubles_nothing(tmp_path, copy):
    make_ros1_bag(tmp_path / "dive.bag", dive(ROS1), "LZ4")
    make_ros1_bag(tmp_path / copy, dive(ROS1))
    assert read(tmp_path) == (as_records(dive()), [])
    with open_bag(tmp_path) as bag:
        assert [topic.count for topic in bag.topics] == [6] * 4
        assert "Each message is kept once" in bag.notes[0]


def test_the_cut_original_of_a_repaired_bag_is_no_problem(tmp_path):
    make_ros1_bag(tmp_path / "dive.bag", dive(ROS1))
    cut(make_ros1_bag(tmp_path / "dive.orig.bag", dive(ROS1)), 0.7)
    assert read(tmp_path) == (as_records(dive()), [])


def test_what_only_the_second_copy_holds_is_kept(tmp_path):
    make_ros1_bag(tmp_path / "dive.bag", (each for each in dive(ROS1) if "cam" in each[0]))
    make_mcap(tmp_path / "dive.mcap", dive())
    assert sorted(read(tmp_path)[0]) == sorted(as_records(dive()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- history: 3\n  depth: 0\n  reliability: 2\n  durability: 1", ["BEST_EFFORT"]),
        ("- reliability: best_effort", ["BEST_EFFORT"]),
        ("{depth: 1}", ["RELIABLE"]),
        ("[]", []),
        ("reliable", None),
        ("- {", None),
    ],
)
def test_a_short_qos_is_completed_and_none_is_damage(tmp_path, text, expected):
    path = make_mcap(tmp_path / "a.mcap", dive(), metadata={"offered_qos_profiles": text})
    assert read(path) == (as_records(dive()), [])
    with open_bag(path) as bag:
        assert [offer.reliability.name for offer in bag.topics[0].qos] == (expected or [])
        assert any("QoS of /pressure" in note for note in bag.notes) == (expected is None)


@pytest.mark.parametrize("compression", ["NONE", "ZSTD", "LZ4", "BZ2"])
def test_reading_goes_on_after_a_damaged_chunk(tmp_path, compression):
    if compression == "BZ2":
        path = make_ros1_bag(tmp_path / "a.bag", dive(ROS1, range(30)), compression)
    else:
        path = make_mcap(tmp_path / "a.mcap", dive(frames=range(30)), compression)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 4] = b"junk"
    path.write_bytes(data)
    (records, [problem]), whole = read(path), as_records(dive(frames=range(30)))
    assert "damaged" in problem
    assert set(records) < set(whole) and len(records) > 100 and records[-1] == whole[-1]


def test_an_mcap_converted_from_ros1_is_read_as_ros2(tmp_path):
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start("ros1")
        for topic, time, message in dive(ROS1, [0]):
            kind = message.__msgtype__
            text = ROS1.generate_msgdef(kind)[0].encode()
            schema = writer.register_schema(kind.replace("/msg", ""), "ros1msg", text)
            data = bytes(ROS1.serialize_ros1(message, kind))
            writer.add_message(writer.register_channel(topic, "ros1", schema), time, data, time)
        writer.finish()
    assert read(tmp_path / "a.mcap") == (as_records(dive(frames=[0])), [])


def test_closing_a_bag_closes_what_was_half_read(tmp_path):
    with open_bag(make(tmp_path, "MCAP", "FILE"), scratch=tmp_path) as bag:
        next(records := bag.records())
    assert not [file for file in psutil.Process().open_files() if str(tmp_path) in file.path]
    assert next(records, None) is None


def fan(code):
    echoes = np.random.default_rng(0).exponential(40, (120, 160))
    echoes[50:70] += 120
    drawn = cv2.applyColorMap(cv2.convertScaleAbs(cv2.GaussianBlur(echoes, (0, 0), 3)), code)
    return drawn * cv2.ellipse(
        np.zeros_like(drawn), (80, 119), (115, 115), 0, 230, 310, [1] * 3, -1
    )


def test_sonars_are_known_by_name_or_by_their_colour_map(tmp_path):
    in_sonar_frame = image(ROS2, 0, picture())
    in_sonar_frame.header.frame_id = "fls_link"
    others = {
        "/oculus/drawn_sonar": image(ROS2, 0, picture()),
        "/m750d/image": in_sonar_frame,
        "/fan/image": image(ROS2, 0, fan(cv2.COLORMAP_INFERNO)[..., ::-1], "rgb8"),
        "/scan/image/compressed": jpeg(ROS2, 0, fan(cv2.COLORMAP_JET), 80),
    }
    cameras = dict.fromkeys(
        ["/polaris/image", "/sonar_rig/camera/image"], image(ROS2, 0, picture())
    )
    path = make_bag(tmp_path / "in", [(name, 1, m) for name, m in (others | cameras).items()])
    with open_bag(path) as bag:
        found = sort_images(bag)
        assert [topic.name for topic in found.cameras] == list(cameras)
        assert {topic.name for topic in found.others} == others.keys()
        assert find_cameras(bag, ["/fan/image"])[0].name == "/fan/image"


def test_no_real_photograph_is_taken_for_a_colour_map(test_data):
    files = [
        file for name in ("u45", "turbid", "open_water") for file in (test_data / name).rglob("*")
    ]
    photos = [cv2.imread(str(file)) for file in files if file.suffix in (".png", ".jpg")][:80]
    assert photos and not any(map(is_false_colour, photos))
