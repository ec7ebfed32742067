"""Whether the user has named a topic, which the node then leaves as it is."""

from rclpy.node import Node


def is_remapped(node: Node, topic: str) -> bool:
    return node.resolve_topic_name(topic) != node.resolve_topic_name(topic, only_expand=True)
