"""What a bag records about a topic, and what each kind of storage file has to provide."""

import sqlite3
import struct
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mcap.exceptions import McapError
from mcap.records import Attachment, Metadata
from rosbags.interfaces import Qos
from rosbags.rosbag1 import ReaderError
from zstandard import ZstdError

# What the parsers raise for bytes that are not as they should be. lz4's is RuntimeError, and
# a wild length gives the last two of Python's own.
DAMAGE = (
    *(EOFError, KeyError, ValueError, RuntimeError, struct.error, MemoryError, OverflowError),
    *(McapError, ReaderError, sqlite3.DatabaseError, ZstdError),
)


@dataclass(unsafe_hash=True)
class Topic:
    """Identified by name and type, however many publishers or files it has."""

    name: str
    type: str
    serialization: str = "cdr"
    variant: bytes = field(default=b"", repr=False)  # outside ROS, one name may have many schemas
    qos: list[Qos] = field(default_factory=list, compare=False)
    definition: bytes = field(default=b"", compare=False, repr=False)
    language: str = field(default="", compare=False)  # of the definition, such as ros2msg
    digest: str = field(default="", compare=False)
    metadata: dict[str, str] = field(default_factory=dict, compare=False)  # an MCAP channel's
    former_name: str = field(default="", compare=False)  # if ROS 2 forbids the recorded one
    count: int = field(default=0, compare=False)


class Record(NamedTuple):
    topic: Topic
    time: int  # when it was recorded, in nanoseconds
    data: bytes | memoryview
    sent: int | None = None  # MCAP also keeps when it was published, and a count
    sequence: int = 0


Stored = tuple[int, int, bytes, int | None, int]  # a Record, with the file's id for its topic


class Storage:
    """One file of a bag. `scan` and `messages` go as far as the file allows, and then raise."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.topics: dict[int, Topic] = {}  # by the file's own ids
        self.counts: Counter[int] = Counter()
        self.offers: dict[int, str] = {}  # each topic's QoS, where that is recorded as text
        self.compression = self.profile = ""  # as MCAP names them
        self.description = ""  # the file's own copy of metadata.yaml
        self.damage: Exception | None = None  # of a chunk that reading went past

    def scan(self) -> None:
        """Fill in the fields above."""
        raise NotImplementedError

    def messages(self, ids: Container[int]) -> Iterator[Stored]:
        """Yield these topics' messages in the order recorded, without loading an index."""
        raise NotImplementedError

    def extras(self) -> Iterator[Attachment | Metadata]:
        yield from ()
