"""A topic's recorded QoS, which recorders other than rosbag2 give only in part."""

from typing import Any

import yaml
from rosbags.interfaces import Qos
from rosbags.rosbag2.metadata import parse_qos

_UNSET = {"sec": 0, "nsec": 0}
_DEFAULTS = {
    "history": "keep_last",
    "depth": 10,
    "reliability": "reliable",
    "durability": "volatile",
    **dict.fromkeys(("deadline", "lifespan", "liveliness_lease_duration"), _UNSET),
    "liveliness": "system_default",
    "avoid_ros_namespace_conventions": False,
}


def read_qos(recorded: object) -> list[Qos] | None:
    """Take ROS's defaults for the policies left out. None means that this is no QoS at all."""
    try:
        offers: Any = yaml.safe_load(recorded) if isinstance(recorded, str) else recorded
        offers = [offers] if isinstance(offers, dict) else offers or []
        return parse_qos([_DEFAULTS | offer for offer in offers])
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        return None
