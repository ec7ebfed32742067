"""Topic names that ROS 2 allows. One that it forbids stops `ros2 bag play`."""

import re
from collections.abc import Collection, Iterator
from itertools import count

from uw_restore_ros.media.bags.topics import Topic

_LONGEST = 240  # rmw's limit, less room for a number


def legal_name(name: str) -> str:
    """Return the nearest that is allowed: `/sonar/3d-points` is `/sonar/n3d_points`."""
    words = (re.sub(r"[^A-Za-z0-9_]", "_", word) for word in name.split("/") if word)
    # An underscore in front would hide the topic.
    legal = "/".join("n" * word[0].isdigit() + word for word in words) or "unnamed"
    return ("/" * name.startswith("/") + legal)[:_LONGEST].rstrip("/")


def rename_forbidden(topics: Collection[Topic]) -> Iterator[Topic]:
    """Rename, and yield, each that needs it. What is not CDR is never played, and stays."""
    taken = {topic.name.strip("/") for topic in topics if topic.name == legal_name(topic.name)}
    for topic in topics:
        if topic.serialization == "cdr" and (legal := legal_name(topic.name)) != topic.name:
            names = (legal + f"_{number}" * (number > 1) for number in count(1))
            topic.former_name = topic.name
            topic.name = next(name for name in names if name.strip("/") not in taken)
            taken.add(topic.name.strip("/"))
            yield topic
