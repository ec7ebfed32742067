"""Writing a ROS 2 bag that Humble and later releases play.

Storage is SQLite, since Humble's MCAP plugin is a separate install. Metadata is version 8, the
last whose QoS is a string of numbered policies: Humble reads no other kind, and Jazzy reads both.
rosbags' own writer is not used because it needs every type's definition, and takes `#`, `?` and
`%` in a path for parts of an address.
"""

import sqlite3
from collections import Counter
from pathlib import Path

import yaml
from rosbags.rosbag2.metadata import dump_qos_v8
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Writer
from rosbags.typesys import Stores, get_typestore

from uw_restore_ros.media.bags.topics import Topic, describe

_VERSION = 8
_HUMBLE = get_typestore(Stores.ROS2_HUMBLE)  # the last release to record no definitions
# No journal, as an unfinished bag is thrown away. Large pages suit images.
_SETTINGS = "PRAGMA page_size = 65536; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"


def bag_file_names(name: str) -> tuple[str, str]:
    """Return the files that make up a bag called `name`."""
    return f"{name}_0.db3", "metadata.yaml"


class BagWriter:
    """Writes the bag `name` into an existing folder."""

    def __init__(self, folder: Path, name: str) -> None:
        self._storage, self._metadata = (folder / file for file in bag_file_names(name))
        self._database = sqlite3.connect(self._storage)
        self._database.executescript(_SETTINGS + Sqlite3Writer.SQLITE_SCHEMA)
        self._ids: dict[Topic, int] = {}
        self._entries: dict[int, dict[str, str]] = {}
        self._counts: Counter[int] = Counter()

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if not failure:
                self._finish()
        finally:
            self._database.close()

    def add(self, topic: Topic) -> int:
        """List a topic, even if no message follows."""
        if topic in self._ids:
            return self._ids[topic]
        definition, digest = topic.definition, topic.digest
        if not definition and topic.type in _HUMBLE.fielddefs:
            definition, digest = describe(_HUMBLE, topic.type)
        if definition and all(other.type != topic.type for other in self._ids):
            encoding = "ros2idl" if "\nIDL: " in definition else "ros2msg"
            row = (topic.type, encoding, definition, digest)
            self._database.execute("INSERT INTO message_definitions VALUES (NULL,?,?,?,?)", row)
        key = self._ids[topic] = len(self._ids) + 1
        entry = self._entries[key] = {
            "name": topic.name,
            "type": topic.type,
            "serialization_format": topic.serialization,
            "offered_qos_profiles": dump_qos_v8(topic.qos),
            "type_description_hash": digest,
        }
        self._database.execute("INSERT INTO topics VALUES (?,?,?,?,?,?)", (key, *entry.values()))
        return key

    def write(self, topic: Topic, nanoseconds: int, data: bytes | memoryview) -> None:
        key = self.add(topic)
        self._database.execute("INSERT INTO messages VALUES (NULL,?,?,?)", (key, nanoseconds, data))
        self._counts[key] += 1

    def _finish(self) -> None:
        start, end = (
            self._database.execute(f"SELECT {edge}(timestamp) FROM messages").fetchone()[0] or 0
            for edge in ("min", "max")
        )

        def span() -> dict[str, object]:  # made anew, or YAML would write an alias
            return {
                "starting_time": {"nanoseconds_since_epoch": start},
                "duration": {"nanoseconds": end - start},
                "message_count": self._counts.total(),
            }

        metadata = {
            "version": _VERSION,
            "storage_identifier": "sqlite3",
            **span(),
            "topics_with_message_count": [
                {"topic_metadata": entry, "message_count": self._counts[key]}
                for key, entry in self._entries.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._storage.name],
            "files": [{"path": self._storage.name, **span()}],
            "custom_data": {},
            "ros_distro": "",
        }
        row = (_VERSION, _yaml(metadata))
        self._database.execute("INSERT INTO metadata VALUES (NULL,?,?)", row)
        self._database.commit()
        self._metadata.write_text(_yaml({"rosbag2_bagfile_information": metadata}), "utf-8")


def _yaml(value: dict[str, object]) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True)
