"""ROS 1, SQLite and MCAP bags, read as one kind and written as ROS 2, without ROS."""

from uw_restore_ros.media.bags.cameras import find_cameras
from uw_restore_ros.media.bags.frames import camera_decoder
from uw_restore_ros.media.bags.reader import Bag, bag_files, open_bag
from uw_restore_ros.media.bags.topics import Record, Topic
from uw_restore_ros.media.bags.types import TYPES

__all__ = [
    "TYPES",
    "Bag",
    "Record",
    "Topic",
    "bag_files",
    "camera_decoder",
    "find_cameras",
    "open_bag",
]
