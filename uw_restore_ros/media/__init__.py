"""Photos, video, bags and network streams, to and from arrays. Needs no ROS."""
