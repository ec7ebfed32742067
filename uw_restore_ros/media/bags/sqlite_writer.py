"""Writing rosbag2's SQLite file.

The tables are those of rosbags. Its writer needs every type's definition, and takes `#`, `?` and
`%` in a path for parts of an address.
"""

import sqlite3
from pathlib import Path

from rosbags.rosbag2.storage_sqlite3 import Sqlite3Writer

from uw_restore_ros.media.bags.topics import Topic

# No journal, as an unfinished bag is thrown away.
_SETTINGS = "PRAGMA page_size = {}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"


class SqliteSink:
    identifier = "sqlite3"

    def __init__(self, path: Path, *, large_pages: bool) -> None:
        """Large pages are quick for raw images, and waste room on compressed ones."""
        self._database = sqlite3.connect(path)
        settings = _SETTINGS.format(65536 if large_pages else 4096)
        self._database.executescript(settings + Sqlite3Writer.SQLITE_SCHEMA)
        self._defined: set[str] = set()

    def add(self, topic: Topic, offers: str) -> int:
        if topic.definition and topic.type not in self._defined:
            self._defined.add(topic.type)
            text = topic.definition.decode(errors="replace")
            definition = topic.type, topic.language, text, topic.digest
            self._database.execute(
                "INSERT INTO message_definitions VALUES (NULL,?,?,?,?)", definition
            )
        row = topic.name, topic.type, topic.serialization, offers, topic.digest
        cursor = self._database.execute("INSERT INTO topics VALUES (NULL,?,?,?,?,?)", row)
        return cursor.lastrowid or 0

    def write(
        self, key: int, time: int, data: bytes | memoryview, sent: int, sequence: int
    ) -> None:
        self._database.execute("INSERT INTO messages VALUES (NULL,?,?,?)", (key, time, data))

    def finish(self, version: int, metadata: str) -> None:
        self._database.execute("INSERT INTO metadata VALUES (NULL,?,?)", (version, metadata))
        self._database.commit()

    def close(self) -> None:
        self._database.close()
