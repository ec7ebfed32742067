"""rosbag2's SQLite files."""

import os
import sqlite3
from collections.abc import Container, Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from uw_restore_ros.media.bags.topics import Storage, Stored, Topic


class SqliteFile(Storage):
    def _connect(self) -> closing[sqlite3.Connection]:
        # A recorder that lost power leaves its newest messages in the write-ahead log, which
        # `immutable` ignores. Without one, `immutable` keeps SQLite from adding files.
        path = self.path.resolve()
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        # Not `as_uri`, which makes a Windows share's server the host. SQLite refuses that.
        address = "file:///" + quote(os.fsencode(path.as_posix().removeprefix("/")), "/:")
        database = sqlite3.connect(f"{address}?{mode}", uri=True, check_same_thread=False)
        database.execute("PRAGMA writable_schema = ON")  # lets a truncated file be read
        return closing(database)

    def scan(self) -> None:
        with self._connect() as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            definitions = {}
            if "message_definitions" in tables:
                query = (
                    "SELECT topic_type, encoding, CAST(encoded_message_definition AS BLOB) "
                    "FROM message_definitions WHERE encoded_message_definition != ''"
                )
                definitions = {kind: rest for kind, *rest in database.execute(query)}
            rows = database.execute("SELECT * FROM topics")
            columns = [column[0] for column in rows.description]  # more with each release
            for row in (dict(zip(columns, values, strict=True)) for values in rows):
                language, definition = definitions.get(row["type"], ("", b""))
                self.offers[row["id"]] = row.get("offered_qos_profiles", "")
                self.topics[row["id"]] = Topic(
                    row["name"],
                    row["type"],
                    row["serialization_format"],
                    definition=definition,
                    language=language,
                    digest=row.get("type_description_hash", ""),
                )
            for (key,) in database.execute("SELECT topic_id FROM messages"):
                self.counts[key] += 1

    def messages(self, ids: Container[int]) -> Iterator[Stored]:
        wanted = ",".join(str(int(key)) for key in self.topics if key in ids)
        with self._connect() as database:
            yield from database.execute(
                "SELECT topic_id, timestamp, data, NULL, 0 FROM messages "
                f"WHERE topic_id IN ({wanted}) ORDER BY id"
            )
