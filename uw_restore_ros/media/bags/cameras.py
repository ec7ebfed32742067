"""A bag's colour cameras, told from its other images, and their decoders."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.bags.reader import Bag
from uw_restore_ros.media.bags.topics import Topic
from uw_restore_ros.messages.decoding import Decoder
from uw_restore_ros.messages.topics import raw_topic

IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
# Colour maps of depth are in colour too, and so is what an earlier restoration made.
_DERIVED = {"depth", "disparity", "restored", "backscatter", "side_by_side"}
_FRAMES_TRIED = 30  # a camera's first frames may be empty or broken


def find_cameras(bag: Bag, names: Sequence[str] = ()) -> list[Topic]:
    """Return the image topics in `names`, or else one topic for each colour camera."""
    images = [topic for topic in bag.topics if topic.type in (IMAGE, COMPRESSED) and topic.count]
    listing = ", ".join(topic.name for topic in images) or "none"
    if names:
        by_name = {topic.name.strip("/"): topic for topic in images}
        if missing := [name for name in names if name.strip("/") not in by_name]:
            raise RestoreError(
                f"{bag.path} has no images on {missing[0]}. Image topics: {listing}."
            )
        return list(dict.fromkeys(by_name[name.strip("/")] for name in names))
    # Of a camera recorded both raw and compressed, take the fuller topic, or else the raw one.
    cameras: dict[str, Topic] = {}
    unread: list[str] = []
    for topic in sorted(images, key=lambda topic: (-topic.count, topic.name)):
        base = raw_topic(topic.name)
        try:
            if (
                base not in cameras
                and _DERIVED.isdisjoint(base.split("/"))
                and _is_colour(bag, topic)
            ):
                cameras[base] = topic
        except RestoreError as error:
            unread.append(f"No frame of {topic.name} can be read. {error}")
    if not cameras:
        advice = f"Image topics: {listing}." + " Name one with --topic." * bool(images)
        raise RestoreError(
            " ".join([*bag.problems, *unread, f"{bag.path} has no colour camera.", advice])
        )
    return [cameras[base] for base in sorted(cameras)]


def camera_decoder(bag: Bag, topic: Topic, bits: int = 0) -> Decoder:
    """Return a decoder that has seen enough of the camera to give all its frames one bit depth."""
    decoder = Decoder(bits)
    for _, _, data in bag.records([topic]):
        with suppress(RestoreError):
            if decoder.decode(bag.message(topic, data)).dtype == np.uint8 or decoder.depth.settled:
                break
    return decoder


def _is_colour(bag: Bag, topic: Topic) -> bool:
    """Go by the first frame that can be read, or raise why none can."""
    decoder, problem = Decoder(), RestoreError("Its messages are missing.")
    for _, _, data in islice(bag.records([topic]), min(topic.count, _FRAMES_TRIED)):
        try:
            return decoder.decode(bag.message(topic, data)).ndim == 3 or bool(decoder.lost_colour)
        except RestoreError as error:
            problem = error
    raise problem
