"""MCAP files, whether from rosbag2 or from a recorder that knows no ROS."""

import io
import struct
from collections.abc import Container, Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

from mcap.records import (
    Attachment,
    AttachmentIndex,
    Channel,
    Chunk,
    ChunkIndex,
    Header,
    McapRecord,
    Message,
    Metadata,
    MetadataIndex,
    Schema,
    Statistics,
)
from mcap.stream_reader import StreamReader, breakup_chunk

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags.conversion import Conversion
from uw_restore_ros.media.bags.topics import DAMAGE, Storage, Stored, Topic

_FOOTER = struct.Struct("<9xQ12x8s")  # where the summary starts, and the closing magic
_MAGIC = b"\x89MCAP0\r\n"
_NO_SCHEMA = Schema(id=0, data=b"", encoding="", name="")


class _Whole(io.BufferedReader):
    """The library would pass off the first part of a cut message as the message."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))
        self._size = path.stat().st_size

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > self._size or len(data := super().read(size)) != size:
            raise EOFError("it ends without its index")
        return data


class McapFile(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._conversion = Conversion(path)
        self._extras: set[int] = set()  # where each attachment and metadata record starts

    def scan(self) -> None:
        if isinstance(header := self._record_at(0), Header):
            self.profile = header.profile
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - _FOOTER.size))
            summary, magic = _FOOTER.unpack(file.read().rjust(_FOOTER.size))
        with suppress(*DAMAGE):
            if magic == _MAGIC and summary and self._scan_from(summary):
                return
        self.counts.clear()
        self._extras.clear()
        self._scan_from(0)
        if not self._all_known():
            raise RestoreError(f"{self.path} has messages on no known topic, which are left out.")

    def _scan_from(self, offset: int) -> bool:
        """Return whether the records from here on told everything, as a full summary does."""
        schemas, stated, chunks = {0: _NO_SCHEMA}, None, 0
        for start, record in self._records(offset):
            match record:
                case Message():
                    self.counts[record.channel_id] += 1
                case Statistics() if offset:
                    stated = record
                    self.counts.update(record.channel_message_counts)
                case Schema():
                    schemas[record.id] = record
                case Channel() if record.schema_id in schemas:
                    self._add(record, schemas[record.schema_id])
                case Chunk() | ChunkIndex():
                    chunks += 1
                    self.compression = self.compression or record.compression
                case Attachment() | Metadata():
                    self._extras.add(start)
                    self._describe(record)
                case AttachmentIndex() | MetadataIndex() if offset:
                    self._extras.add(record.offset)
                    if record.name == "rosbag2":
                        self._describe(self._record_at(record.offset))
        return (
            stated is not None
            and bool(self.counts and self._all_known())
            and stated.chunk_count == chunks
            and stated.attachment_count + stated.metadata_count == len(self._extras)
        )

    def _describe(self, record: McapRecord) -> None:
        if isinstance(record, Metadata) and record.name == "rosbag2":
            self.description = record.metadata.get("serialized_metadata", "")

    def _all_known(self) -> bool:
        return (+self.counts).keys() <= self.topics.keys()

    def _add(self, channel: Channel, schema: Schema) -> None:
        key, metadata = channel.id, dict(channel.metadata)
        if channel.message_encoding == "ros1":
            latched = metadata.get("latching", "").lower() in ("1", "true")
            topic = self._conversion.topic(key, channel.topic, schema.name, schema.data, latched)
        else:
            self.offers[key] = metadata.get("offered_qos_profiles", "")
            topic = Topic(
                channel.topic,
                schema.name,
                channel.message_encoding,
                variant=b"" if channel.message_encoding == "cdr" else schema.data,
                definition=schema.data,
                language=schema.encoding,
                digest=metadata.get("topic_type_hash", ""),
                metadata=metadata,
            )
        self.topics[key] = topic

    def messages(self, ids: Container[int]) -> Iterator[Stored]:
        with closing(self._records(0)) as records:
            yield from self._conversion.messages(
                (each.channel_id, each.log_time, each.data, each.publish_time, each.sequence)
                for _, each in records
                if isinstance(each, Message) and each.channel_id in ids
            )

    def extras(self) -> Iterator[Attachment | Metadata]:
        records = map(self._record_at, sorted(self._extras))
        return (record for record in records if isinstance(record, Attachment | Metadata))

    def _record_at(self, offset: int) -> McapRecord:
        with closing(self._records(offset)) as records:
            return next(records)[1]

    def _records(self, offset: int) -> Generator[tuple[int, McapRecord], None, None]:
        """Yield each record with its start, and after a chunk those inside it."""
        with _Whole(self.path) as file:
            file.seek(start := offset)
            for record in StreamReader(file, skip_magic=offset > 0, emit_chunks=True).records:
                yield start, record
                if isinstance(record, Chunk):
                    yield from ((start, inner) for inner in self._inside(record))
                start = file.tell()

    def _inside(self, chunk: Chunk) -> list[McapRecord]:
        try:
            return breakup_chunk(chunk, validate_crc=True)
        except DAMAGE as error:
            self.damage = error
            return []
