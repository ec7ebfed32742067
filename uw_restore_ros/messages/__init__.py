"""ROS messages as plain data, with the classes of rclpy or of rosbags. Needs no ROS."""
