"""ROS 1 bags, read record by record so that neither the index nor its loss matters."""

import io
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags.conversion import Conversion
from uw_restore_ros.media.bags.topics import DAMAGE, Storage, Stored

_MAGIC = b"#ROSBAG V2.0\n"


class Ros1File(Storage):
    """Gives topics and messages in their ROS 2 form."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._conversion = Conversion(path)

    def scan(self) -> None:
        with self.path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise ValueError("it is not a ROS 1 bag of version 2.0")
            header = Header.read(file, RecordType.BAGHEADER)
            if header.get("encryptor"):
                raise RestoreError(f"{self.path} is encrypted. Run `rosbag decrypt` first.")
            if index := header.get_uint64("index_pos"):
                file.seek(index)
                with suppress(*DAMAGE):
                    listed = header.get_uint32("conn_count") + header.get_uint32("chunk_count")
                    if self._note_all(file) == listed:
                        return
            self.counts.clear()
            file.seek(len(_MAGIC))
            self._note_all(file)
        raise EOFError("it ends without its index")

    def _note_all(self, file: BinaryIO) -> int:
        count = 0
        for header, data in self._records(file):
            self._note(header, data)
            count += 1
        return count

    def _note(self, header: Header, data: bytes) -> None:
        kind = header.get_uint8("op")
        if kind == RecordType.MSGDATA:
            self.counts[header.get_uint32("conn")] += 1
        elif kind == RecordType.CHUNK_INFO:
            numbers = memoryview(data).cast("I")
            self.counts.update(dict(zip(numbers[::2], numbers[1::2], strict=True)))
        elif kind == RecordType.CONNECTION:
            key = header.get_uint32("conn")
            fields = Header.read(io.BytesIO(len(data).to_bytes(4, "little") + data))
            self.topics[key] = self._conversion.topic(
                key,
                header.get_string("topic"),
                fields.get_string("type"),
                fields["message_definition"],
                latched=fields.get("latching") == b"1",
            )

    def messages(self, ids: Container[int]) -> Iterator[Stored]:
        with self.path.open("rb") as file:
            file.seek(len(_MAGIC))
            yield from self._conversion.messages(
                (key, header.get_time("time"), data, None, 0)
                for header, data in self._records(file)
                if header.get_uint8("op") == RecordType.MSGDATA
                and (key := header.get_uint32("conn")) in ids
            )

    def _records(self, file: BinaryIO) -> Iterator[tuple[Header, bytes]]:
        """Yield the records from here to the end, those inside chunks included."""
        while file.read(1):
            file.seek(-1, io.SEEK_CUR)
            header, size = Header.read(file), read_uint32(file)
            if header.get_uint8("op") != RecordType.CHUNK:
                yield header, read_bytes(file, size)
            elif (compression := header.get_string("compression")) != "none":
                packed = read_bytes(file, size)
                try:
                    chunk = decompressors[compression](packed)
                except (*DAMAGE, OSError) as error:  # the last is bz2's
                    self.damage = error
                else:
                    yield from self._records(io.BytesIO(chunk))
            # The records of a plain chunk simply follow, even if it was never closed.
