"""A bag's colour cameras, told from its other images."""

import re
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags.false_colour import is_false_colour
from uw_restore_ros.media.bags.frames import primed
from uw_restore_ros.media.bags.reader import Bag
from uw_restore_ros.media.bags.topics import Topic
from uw_restore_ros.media.bags.types import COMPRESSED, FFMPEG, FOXGLOVE, HEADER, IMAGE, ros_type
from uw_restore_ros.messages.deflated import Deflated
from uw_restore_ros.messages.packets import header_of, label_of
from uw_restore_ros.messages.topics import raw_topic

# Colour maps of depth are in colour too, and so is what an earlier restoration made.
_DERIVED = {"depth", "disparity", "restored", "backscatter", "side_by_side"}
_SONARS = "sonar|oculus|blueview|tritech|ping360|didson|side_?scan|multibeam|echogram|waterfall"
# Unless a camera is named after it, as in /sonar_rig/camera.
_SONAR = re.compile(rf"({_SONARS}|(?<![a-z])(fls|sss|mbes|msis|aris)(?![a-z]))(?!.*cam)", re.I)
_NUMBERS = re.compile(r"\d+[sf]c|(16|32)uc[12]|.*compresseddepth")  # encodings of measurements


@dataclass
class Sorted:
    """A bag's image topics, and what is to become of each."""

    cameras: list[Topic] = field(default_factory=list)
    others: dict[Topic, str] = field(default_factory=dict)  # with what each is instead
    unread: list[str] = field(default_factory=list)  # why no frame of a topic can be read


def find_cameras(bag: Bag, names: Sequence[str] = ()) -> list[Topic]:
    """Return the image topics in `names`, or else one topic for each colour camera."""
    return sort_images(bag, names).cameras


def sort_images(bag: Bag, names: Sequence[str] = ()) -> Sorted:
    """Raises RestoreError, with the cause, unless there is a camera."""
    kinds = IMAGE, COMPRESSED, FOXGLOVE, FFMPEG
    images = [topic for topic in bag.topics if ros_type(topic) in kinds and topic.count]
    if names:
        return Sorted(list(dict.fromkeys(_named(bag, images, name) for name in names)))
    found = Sorted()
    # Of a camera recorded both raw and compressed, take the fuller topic, or else the raw one.
    cameras: dict[str, Topic] = {}
    for topic in sorted(images, key=lambda topic: (-topic.count, topic.name)):
        base = raw_topic(topic.name)
        try:
            other = f"same as {cameras[base].name}" if base in cameras else _instead(bag, topic)
        except RestoreError as error:
            found.unread.append(str(error))
        else:
            if other:
                found.others[topic] = other
            else:
                cameras[base] = topic
    if not cameras:
        raise RestoreError(" ".join([*bag.problems, *(found.unread or [_no_camera(bag, found)])]))
    found.cameras = [cameras[base] for base in sorted(cameras)]
    return found


def listing(others: dict[Topic, str]) -> str:
    return ", ".join(f"{topic.name} ({what})" for topic, what in others.items())


def _no_camera(bag: Bag, found: Sorted) -> str:
    if not found.others:
        return f"{bag.path} has no colour camera, and no other images."
    return (
        f"{bag.path} has no colour camera. Image topics: {listing(found.others)}. "
        "Name one with --topic."
    )


def _named(bag: Bag, images: list[Topic], name: str) -> Topic:
    for topic in images:
        if name.strip("/") in (topic.name.strip("/"), topic.former_name.strip("/") or None):
            return topic
    names = ", ".join(topic.name for topic in images) or "none"
    raise RestoreError(f"{bag.path} has no images on {name}. Image topics: {names}.")


def _instead(bag: Bag, topic: Topic) -> str:
    """Return what the topic shows, if it is no colour camera. Raise if no frame can be read."""
    if derived := _DERIVED.intersection(topic.name.split("/")):
        return min(derived)
    frame_id = ""
    with closing(bag.read([topic])) as records, suppress(RestoreError, StopIteration):
        message = bag.message(topic, next(records).data)
        frame_id, label = header_of(message, HEADER).frame_id, label_of(message)
        if "zstd" in label:
            label = Deflated.read(message.data.tobytes()).encoding.lower()
        if _NUMBERS.match(label):
            return "depth or other numbers"
    if _SONAR.search(topic.name) or (_SONAR.search(frame_id) and "cam" not in topic.name.lower()):
        return "sonar"
    decoder, (_, pixels) = primed(bag, topic, bits=16)  # a stated depth spares reading on
    if pixels.ndim == 2:
        return "" if decoder.frames.lost_colour else "grey"
    return "a colour map" if is_false_colour(pixels) else ""
