"""ROS 1 messages in their ROS 2 form."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.msg import normalize_msgtype

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags.topics import Stored, Topic
from uw_restore_ros.media.bags.types import TYPES, described


class Conversion:
    """Converts the ROS 1 topics of one file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._names: dict[int, str] = {}
        self._to_cdr: dict[int, Callable[[bytes], Any]] = {}

    def topic(self, key: int, name: str, kind: str, definition: bytes, latched: bool) -> Topic:
        from rosbags.convert.converter import LATCH

        self._names[key] = name
        topic = Topic(name, normalize_msgtype(kind), qos=list(LATCH) if latched else [])
        with suppress(TypesysError, KeyError):  # `messages` reports what that costs
            new, self._to_cdr[key] = _in_ros2(topic.type, definition.decode(errors="replace"))
            topic.type, topic.digest = new.type, new.digest
            topic.definition, topic.language = new.definition, new.language
        return topic

    def messages(self, stored: Iterator[Stored]) -> Iterator[Stored]:
        """Convert the messages of `topic`'s topics, and pass on any others."""
        unfit: Counter[str] = Counter()
        for key, time, data, sent, sequence in stored:
            try:
                cdr = self._to_cdr[key](data) if key in self._names else data
            except Exception:  # the generated converters raise many kinds
                unfit[self._names[key]] += 1
            else:
                yield key, time, cdr, sent, sequence
        if unfit:
            raise RestoreError(
                f"{unfit.total()} message(s) on {', '.join(unfit)} in {self._path} do not fit "
                "their recorded definition, so they have no ROS 2 form and are left out."
            )


@cache
def _in_ros2(name: str, definition: str) -> tuple[Topic, Callable[[bytes], Any]]:
    """Return a nameless topic of the ROS 2 type, and the converter of its messages.

    Standard types take their ROS 2 layout; the user's own keep theirs.
    """
    from rosbags.convert.converter import STATIC_MSGTYPE_RENAMES, is_same_wireformat, migrate_bytes

    noetic = _noetic()
    new_name = STATIC_MSGTYPE_RENAMES.get(name, name)
    old, new = get_typestore(Stores.EMPTY), get_typestore(Stores.EMPTY)
    # rosserial records standard types without their definitions.
    known = not definition.strip() and name in noetic
    old.register({**noetic, **({} if known else get_types_from_msg(definition, name))})
    new.register({**old.fielddefs, **TYPES.fielddefs})
    convert: Callable[[bytes], Any] = partial(new.ros1_to_cdr, typename=new_name)
    if not is_same_wireformat(old, new, name, new_name):
        convert = partial(migrate_bytes, old, new, name, new_name, {}, src_is2=False, dst_is2=True)
    return described(Topic("", new_name), new), convert


@cache
def _noetic() -> dict[str, Any]:
    return get_typestore(Stores.ROS1_NOETIC).fielddefs
