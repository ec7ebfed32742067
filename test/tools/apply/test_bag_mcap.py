"""MCAP in, MCAP out."""

import pytest
import yaml
from applying import apply, contents
from recordings import START, as_records, dive, make_bag, make_mcap, messages, read_bag, read_mcap


def beyond_ros(writer):
    """What BlueOS and other recorders put beside ROS's messages."""
    writer.add_attachment(1, 2, "front.yaml", "text/yaml", b"calibration")
    writer.add_metadata("dive", {"site": "Thistlegorm"})
    for number, schema in enumerate([b'{"type": "object"}', b'{"type": "array"}']):
        schema = writer.register_schema("mavlink.1.1.ATTITUDE", "jsonschema", schema)
        channel = writer.register_channel("mavlink/1/1/ATTITUDE", "json", schema, {"n": "1"})
        writer.add_message(channel, START + 10 + number, b"{}", START)
    schema = writer.register_schema("rov.Leak", "protobuf", b"\xff\xfe\0")
    writer.add_message(writer.register_channel("leak", "protobuf", schema), START + 20, b"\x08", 1)
    blobs = writer.register_channel("blob", "application/octet-stream", 0)
    writer.add_message(blobs, START + 30, b"\x28\xb5\x2f\xfd, as zstd begins", 2)


def described(mcap, topics=None):
    return [
        (
            schema and (schema.name, schema.encoding, schema.data),
            (channel.topic, channel.message_encoding, channel.metadata),
            (message.log_time, message.publish_time, message.sequence, message.data),
        )
        for schema, channel, message in mcap.messages
        if topics is None or channel.topic in topics
    ]


@pytest.mark.parametrize("compression", ["NONE", "LZ4", "ZSTD"])
def test_all_that_an_mcap_holds_is_kept(tmp_path, compression):
    source = make_mcap(tmp_path / "in.mcap", dive(), compression, more=beyond_ros)
    apply(source, tmp_path / "out")
    before, after = read_mcap(source), read_mcap(tmp_path / "out/out_0.mcap")
    topics = {channel.topic for _, channel, _ in before.messages}
    assert described(after, topics) == described(before)
    assert len(described(after, ["/cam/restored/image"])) == 6
    assert (after.attachments, after.compressions) == (before.attachments, before.compressions)
    assert after.metadata["dive"] == {"site": "Thistlegorm"}
    listed = yaml.safe_load((tmp_path / "out/metadata.yaml").read_text())
    entries = listed["rosbag2_bagfile_information"]["topics_with_message_count"]
    assert {entry["topic_metadata"]["serialization_format"] for entry in entries} == {"cdr"}


@pytest.mark.parametrize("compression", ["FILE", "MESSAGE", "STORAGE"])
def test_rosbag2s_compression_and_custom_data_are_kept(tmp_path, compression):
    source = make_bag(tmp_path / "in", dive(), "MCAP", compression)
    described = yaml.safe_load((source / "metadata.yaml").read_text())
    described["rosbag2_bagfile_information"]["custom_data"] = {"pilot": "A"}
    (source / "metadata.yaml").write_text(yaml.safe_dump(described))
    apply(source, tmp_path / "out")
    assert set(as_records(dive())) < set(read_bag(tmp_path / "out")[1])
    apply(tmp_path / "out/out_0.mcap", tmp_path / "again.mcap")
    after = read_mcap(tmp_path / "again.mcap")
    own = yaml.safe_load(after.metadata["rosbag2"]["serialized_metadata"])
    assert after.compressions == {"zstd"}
    assert (own["custom_data"]["pilot"], own["message_count"]) == ("A", len(after.messages))


def test_an_output_named_mcap_is_one_file_and_never_the_input(tmp_path):
    (tmp_path / "out").mkdir()
    apply(make_bag(tmp_path / "in", dive()), output := tmp_path / "out/dive.mcap")
    assert len(messages(output, "/cam/restored/image")) == 6
    before = contents(tmp_path / "out")
    assert before.keys() == {"dive.mcap"}
    assert "--force" in apply(tmp_path / "in", output, status=1)
    assert "is an input" in apply(output, output, "--force", status=1)
    assert contents(tmp_path / "out") == before
