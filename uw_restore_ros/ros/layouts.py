"""Pointing an rviz layout at a node's namespace."""

from pathlib import Path, PurePosixPath

import yaml


def remappings(layout: Path, namespace: str) -> list[tuple[str, str]]:
    """Return the rules that lead rviz, itself in no namespace, to the topics in `namespace`.

    rviz cannot run there itself: compressed_image_transport cuts the length of its node's
    namespace off the topic's name, and throws where the name is the shorter.
    """
    displays = yaml.safe_load(layout.read_text())["Visualization Manager"]["Displays"]
    topics = (display["Topic"]["Value"] for display in displays)
    return [(topic, str(PurePosixPath("/", namespace, topic))) for topic in topics]
