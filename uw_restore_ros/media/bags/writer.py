"""Writing a ROS 2 bag that Humble and later releases play.

Metadata is version 8, the last whose QoS is a string of numbered policies: Humble reads no other
kind, and Jazzy reads both.
"""

from collections import Counter
from functools import cache
from pathlib import Path

import yaml
from rosbags.rosbag2.metadata import dump_qos_v8
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from uw_restore_ros.media.bags.mcap_writer import McapSink
from uw_restore_ros.media.bags.reader import Bag
from uw_restore_ros.media.bags.sqlite_writer import SqliteSink
from uw_restore_ros.media.bags.topics import Topic
from uw_restore_ros.media.bags.types import described

METADATA = "metadata.yaml"
_VERSION = 8


class BagWriter:
    """Writes one storage file into an existing folder, and `METADATA` unless it is `alone`."""

    def __init__(
        self,
        folder: Path,
        name: str,
        *,
        like: Bag | None = None,
        alone: bool = False,
        large_pages: bool = True,
    ) -> None:
        """`name` ends in .mcap, which takes its compression and extras from `like`, or in .db3."""
        mcap = name.lower().endswith(".mcap")
        self._path = folder / (name if mcap or name.endswith(".db3") else f"{name}_0.db3")
        self._recorded, self._alone = like.recorded if like else {}, alone
        self._sink = (
            McapSink(self._path, like)
            if mcap and like
            else SqliteSink(self._path, large_pages=large_pages)
        )
        custom = self._recorded.get("custom_data")
        self.custom_data = dict(custom) if isinstance(custom, dict) else {}
        self._ids: dict[Topic, int] = {}
        self._entries: dict[int, dict[str, str]] = {}
        self._counts: Counter[int] = Counter()
        self._start, self._end = 1 << 64, 0

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if not failure:
                self._finish()
        finally:
            self._sink.close()

    def add(self, topic: Topic) -> int:
        """List a topic, even if no message follows."""
        if key := self._ids.get(topic):
            return key
        full, offers = topic, dump_qos_v8(topic.qos)
        if topic.serialization == "cdr" and not topic.definition and topic.type in _humble().types:
            full = described(topic, _humble())
        key = self._ids[topic] = self._sink.add(full, offers)
        # rosbag2 refuses a bag that lists more than one serialisation.
        if topic.serialization == "cdr":
            self._entries[key] = {
                "name": topic.name,
                "type": topic.type,
                "serialization_format": topic.serialization,
                "offered_qos_profiles": offers,
                "type_description_hash": full.digest,
            }
        return key

    def write(
        self,
        topic: Topic,
        time: int,
        data: bytes | memoryview,
        sent: int | None = None,
        sequence: int = 0,
    ) -> None:
        key = self.add(topic)
        self._sink.write(key, time, data, time if sent is None else sent, sequence)
        self._counts[key] += 1
        if time < self._start:
            self._start = time
        if time > self._end:
            self._end = time

    def _finish(self) -> None:
        start = min(self._start, self._end)

        def span() -> dict[str, object]:  # made anew, or YAML would write an alias
            return {
                "starting_time": {"nanoseconds_since_epoch": start},
                "duration": {"nanoseconds": self._end - start},
                "message_count": sum(self._counts[key] for key in self._entries),
            }

        metadata = {
            "version": _VERSION,
            "storage_identifier": self._sink.identifier,
            **span(),
            "topics_with_message_count": [
                {"topic_metadata": entry, "message_count": self._counts[key]}
                for key, entry in self._entries.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **span()}],
            "custom_data": self.custom_data,
            "ros_distro": self._recorded.get("ros_distro") or "",
        }
        self._sink.finish(_VERSION, _yaml(metadata))
        if not self._alone:
            text = _yaml({"rosbag2_bagfile_information": metadata})
            self._path.with_name(METADATA).write_text(text, "utf-8")


@cache
def _humble() -> Typestore:
    """The last release to record no definitions."""
    return get_typestore(Stores.ROS2_HUMBLE)


def _yaml(value: dict[str, object]) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True)
