"""ROS 1, SQLite and MCAP bags, read as one kind and written as ROS 2, without ROS."""

from uw_restore_ros.media.bags.cameras import camera_decoder, find_cameras
from uw_restore_ros.media.bags.reader import Bag, bag_files, open_bag
from uw_restore_ros.media.bags.topics import TYPES, Topic

__all__ = ["TYPES", "Bag", "Topic", "bag_files", "camera_decoder", "find_cameras", "open_bag"]
