"""Recognising a file that repeats another, as the `dive.orig.bag` that `rosbag reindex` leaves."""

import zlib
from collections.abc import Iterable

from uw_restore_ros.media.bags.topics import Record

_OPENING_RECORDS, _OPENING_BYTES = 500, 16 << 20


def mark(record: Record) -> int:
    """The same for a message in every file that holds it."""
    return hash((record.topic.name, record.time, zlib.crc32(record.data)))


def opening(records: Iterable[Record]) -> set[int]:
    """Mark enough of a file's first messages to know a copy that was sorted or filtered."""
    marks, size = set(), 0
    for record in records:
        marks.add(mark(record))
        size += len(record.data)
        if len(marks) >= _OPENING_RECORDS or size >= _OPENING_BYTES:
            break
    return marks


def alike(first: set[int], second: set[int]) -> bool:
    """Split files may share their latched messages, but not most of their openings."""
    return 2 * len(first & second) > min(len(first), len(second))
