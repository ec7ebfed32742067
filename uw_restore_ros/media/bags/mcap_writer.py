"""Writing an MCAP file with all that the bag it comes from had beside its messages."""

from pathlib import Path
from typing import cast

from mcap.records import Attachment
from mcap.writer import CompressionType, Writer

from uw_restore_ros.media.bags.reader import Bag
from uw_restore_ros.media.bags.topics import Topic

_COMPRESSIONS = {"zstd": CompressionType.ZSTD, "lz4": CompressionType.LZ4}


class McapSink:
    identifier = "mcap"

    def __init__(self, path: Path, like: Bag) -> None:
        self._file, self._like = path.open("wb"), like
        self._schemas: dict[tuple[str, str, bytes], int] = {("", "", b""): 0}
        compression = _COMPRESSIONS.get(like.compression, CompressionType.NONE)
        # Like rosbag2, plain chunks go without checksums, which cost more than writing them.
        self._writer = Writer(
            self._file, compression=compression, enable_crcs=bool(like.compression)
        )
        all_cdr = all(topic.serialization == "cdr" for topic in like.topics)
        self._writer.start("ros2" if all_cdr else like.profile.replace("ros1", ""))

    def add(self, topic: Topic, offers: str) -> int:
        schema = topic.type, topic.language, topic.definition
        if schema not in self._schemas:
            self._schemas[schema] = self._writer.register_schema(*schema)
        metadata = dict(topic.metadata)
        if offers or "offered_qos_profiles" in metadata:
            metadata["offered_qos_profiles"] = offers
        if topic.digest:
            metadata["topic_type_hash"] = topic.digest
        return self._writer.register_channel(
            topic.name, topic.serialization, self._schemas[schema], metadata
        )

    def write(
        self, key: int, time: int, data: bytes | memoryview, sent: int, sequence: int
    ) -> None:
        self._writer.add_message(key, time, cast(bytes, data), sent, sequence)

    def finish(self, version: int, metadata: str) -> None:
        """rosbag2's own record describes the old file, so it gives way to `metadata`."""
        own: dict[str, str] = {}
        for extra in self._like.extras():
            if isinstance(extra, Attachment):
                self._writer.add_attachment(
                    extra.create_time, extra.log_time, extra.name, extra.media_type, extra.data
                )
            elif extra.name == "rosbag2":
                own |= extra.metadata
            else:
                self._writer.add_metadata(extra.name, extra.metadata)
        self._writer.add_metadata("rosbag2", own | {"serialized_metadata": metadata})
        self._writer.finish()

    def close(self) -> None:
        self._file.close()
