"""A bag as one stream of ROS 2 messages, whatever its storage, splitting and compression."""

import re
import tempfile
from collections import Counter
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any
from weakref import WeakSet

import yaml
import zstandard
from mcap.records import Attachment, Metadata

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags.copies import alike, mark, opening
from uw_restore_ros.media.bags.mcap import McapFile
from uw_restore_ros.media.bags.names import rename_forbidden
from uw_restore_ros.media.bags.qos import read_qos
from uw_restore_ros.media.bags.ros1 import Ros1File
from uw_restore_ros.media.bags.sqlite import SqliteFile
from uw_restore_ros.media.bags.topics import DAMAGE, Record, Storage, Topic
from uw_restore_ros.media.bags.types import deserialised
from uw_restore_ros.messages.deflated import ZSTD_MAGIC

_STORAGES: dict[str, type[Storage]] = {
    ".bag": Ros1File,
    ".bag.active": Ros1File,
    ".db3": SqliteFile,
    ".mcap": McapFile,
}
_ENDINGS = (*_STORAGES, ".db3.zstd", ".mcap.zstd")


def bag_files(path: Path) -> list[Path]:
    """Return the storage files that `path` is or holds, in order: none if it is no bag."""
    found = [
        file
        for file in (path.iterdir() if path.is_dir() else [path])
        if file.name.lower().endswith(_ENDINGS) and not file.name.startswith(".") and file.is_file()
    ]
    # A file that was being compressed when the power went is whole only in its plain form.
    found = [file for file in found if file.suffix != ".zstd" or file.with_suffix("") not in found]
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))


@contextmanager
def open_bag(path: Path, *, scratch: Path | None = None) -> Iterator["Bag"]:
    """Open a bag's folder or one of its files. Compressed files are unpacked under `scratch`."""
    if not (files := bag_files(path)):
        raise RestoreError(f"{path} is not a bag: expected .bag, .db3 or .mcap, or their folder.")
    with (
        tempfile.TemporaryDirectory(prefix=".unpacked-", dir=scratch) as folder,
        closing(Bag(path, files, Path(folder))) as bag,
    ):
        yield bag


@dataclass(eq=False)
class _Part:
    file: Path
    storage: Storage
    copies: "_Part | None" = None  # an earlier file that begins with the same messages
    adds_nothing: bool = False


class Bag:
    """Reading goes on past a damaged file, which `problems` then describes."""

    message = staticmethod(deserialised)

    def __init__(self, path: Path, files: list[Path], scratch: Path) -> None:
        self.path = path
        self.recorded: dict[str, Any] = {}  # what rosbag2 says of it
        self.compression = ""  # as MCAP names it
        self._problems: dict[tuple[Path, str], str] = {}
        self._notes: dict[str, None] = {}
        self._reading: WeakSet[Generator[Record, None, None]] = WeakSet()
        self._parts = [self._scanned(file, scratch) for file in files]
        self.profile = self._parts[0].storage.profile
        self._topics = self._merged_topics()  # by each as it was recorded
        self.topics = list(self._topics.values())
        self._find_copies()
        self._count()
        self._read_metadata(files)
        self._read_own_record()
        if self.problems and not any(topic.count for topic in self.topics):
            raise RestoreError(" ".join([*self.problems, "No message could be read."]))

    @property
    def problems(self) -> list[str]:
        spare = {part.file for part in self._parts if part.adds_nothing}
        return [text for (file, _), text in self._problems.items() if file not in spare]

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    def close(self) -> None:
        """Close the files that were left half read, which Windows would not let anyone remove."""
        for records in list(self._reading):
            records.close()

    def read(self, topics: Collection[Topic] | None = None) -> Generator[Record, None, None]:
        """Yield the messages of `topics`, or all, in the order recorded."""
        self._reading.add(records := self._read(topics))
        return records

    def records(self, topics: Collection[Topic] | None = None) -> Iterator[tuple[Topic, int, Any]]:
        """Yield only each message's topic, time and data."""
        return (record[:3] for record in self.read(topics))

    def extras(self) -> Iterator[Attachment | Metadata]:
        """Yield MCAP's attachments and metadata. What several files hold comes once."""
        earlier: set[int] = set()
        for part in self._parts:
            own = set()
            with self._surviving(part):
                for extra in part.storage.extras():
                    own.add(key := hash(tuple(map(_hashable, vars(extra).values()))))
                    if key not in earlier:
                        yield extra
            earlier |= own

    def _read(self, topics: Collection[Topic] | None) -> Generator[Record, None, None]:
        seen: dict[_Part, set[int]] = {part.copies: set() for part in self._parts if part.copies}
        for part in self._parts:
            if (earlier := seen.get(part.copies or part)) is None:
                yield from self._of(part, topics)
                continue
            new = set()
            for record in self._of(part, topics):
                if (key := mark(record)) not in earlier:
                    new.add(key)
                    yield record
            earlier |= new
            if topics is None:
                part.adds_nothing = not new

    def _of(self, part: _Part, topics: Collection[Topic] | None) -> Iterator[Record]:
        storage = part.storage
        wanted = {
            key: topic
            for key, found in storage.topics.items()
            if (topic := self._topics[found])
            and (topics is None or (topic in topics and storage.counts[key]))
        }
        with self._surviving(part):
            for key, time, data, sent, sequence in storage.messages(wanted) if wanted else ():
                topic = wanted[key]
                # rosbag2 can compress each message, and no CDR starts this way.
                if data[:4] == ZSTD_MAGIC and topic.serialization == "cdr":
                    data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
                    self.compression = "zstd"
                yield Record(topic, time, data, sent, sequence)

    def _scanned(self, file: Path, scratch: Path) -> _Part:
        plain = _unpacked(file, scratch) if file.suffix.lower() == ".zstd" else file
        kind = next(kind for end, kind in _STORAGES.items() if plain.name.lower().endswith(end))
        part = _Part(file, kind(plain))
        with self._surviving(part):
            part.storage.scan()
        self.compression = self.compression or part.storage.compression or "zstd" * (plain != file)
        return part

    def _merged_topics(self) -> dict[Topic, Topic]:
        topics: dict[Topic, Topic] = {}
        for storage in (part.storage for part in self._parts):
            for key, found in storage.topics.items():
                topic = topics.setdefault(found, replace(found, qos=[]))
                offers = read_qos(storage.offers.get(key))
                if offers is None:
                    self._notes[f"The QoS of {found.name} cannot be read, and is left out."] = None
                topic.qos += [offer for offer in offers or found.qos if offer not in topic.qos]
        for topic in rename_forbidden(topics.values()):
            note = f"{topic.former_name} is now {topic.name}, as ROS 2 forbids that name."
            self._notes[note] = None
        return topics

    def _find_copies(self) -> None:
        openings: dict[_Part, set[int]] = {}
        for part in self._parts if len(self._parts) > 1 else ():
            own = opening(self._of(part, None))
            part.copies = next((other for other in openings if alike(own, openings[other])), None)
            if part.copies:
                note = f"{part.file} repeats {part.copies.file.name}. Each message is kept once."
                self._notes[note] = None
            else:
                openings[part] = own

    def _count(self) -> None:
        counts: dict[_Part, Counter[Topic]] = {}
        for part in self._parts:
            own: Counter[Topic] = Counter()
            for key, found in part.storage.topics.items():
                own[self._topics[found]] += part.storage.counts[key]
            original = part.copies or part
            counts[original] = counts.get(original, own) | own
        for topic in self.topics:
            topic.count = sum(each[topic] for each in counts.values())

    def _read_metadata(self, files: list[Path]) -> None:
        """Take the QoS that a player would use. A recorder that lost power wrote none of this."""
        with suppress(OSError, yaml.YAMLError, LookupError, TypeError, ValueError):
            text = (self.path / "metadata.yaml").read_bytes()
            self.recorded = dict(yaml.safe_load(text)["rosbag2_bagfile_information"])
            present = {file.name.removesuffix(".zstd") for file in files}
            for listed in self.recorded["relative_file_paths"]:
                file = self.path / PureWindowsPath(listed).name  # which takes either slash
                if file.name.removesuffix(".zstd") not in present:
                    self._problems[file, "missing"] = f"{file} is missing from the bag."
            for each in self.recorded["topics_with_message_count"]:
                entry = each["topic_metadata"]
                topic = self._topics.get(Topic(entry["name"], entry["type"]))
                if topic and (offers := read_qos(entry["offered_qos_profiles"])):
                    topic.qos = offers

    def _read_own_record(self) -> None:
        """An MCAP file without metadata.yaml has a copy inside, with the user's custom data."""
        for part in () if self.recorded else self._parts:
            with suppress(yaml.YAMLError, TypeError, ValueError):
                self.recorded |= yaml.safe_load(part.storage.description)

    @contextmanager
    def _surviving(self, part: _Part) -> Iterator[None]:
        file = part.file
        damage: Exception | None = None
        try:
            yield
        except PermissionError as error:
            raise RestoreError(f"Cannot read {file}: {error.strerror}.") from None
        except OSError as error:
            self._problems[file, "disk"] = f"Cannot read all of {file}: {error.strerror}."
        except RestoreError as error:
            self._problems[file, str(error)] = str(error)
        except DAMAGE as error:
            damage = error
        if damage := part.storage.damage or damage:
            cause = str(damage).rstrip(".") or type(damage).__name__
            self._problems.setdefault((file, ""), f"{file} is damaged or cut short ({cause}).")


def _hashable(value: object) -> object:
    return frozenset(value.items()) if isinstance(value, dict) else value


def _unpacked(file: Path, scratch: Path) -> Path:
    """Unpack as much as there is. Reading it then finds out whether that is all."""
    plain = scratch / file.stem
    with file.open("rb") as source, plain.open("wb") as target, suppress(zstandard.ZstdError):
        zstandard.ZstdDecompressor().copy_stream(source, target)
    return plain
