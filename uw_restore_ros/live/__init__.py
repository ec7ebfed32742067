"""Restoring a live camera. Knows nothing of ROS."""
