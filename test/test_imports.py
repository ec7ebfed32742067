"""The layout: imports point one way, and each class has a name of its own."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "uw_restore_ros"
SOURCES = {path: ast.parse(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))}
# Each may import those before it. "" is the modules at the top of the package.
LAYERS = ["", "engine", "messages", "media", "live", "web", "ros", "tools"]
ROS = {"rclpy", "ament_index_python", "rcl_interfaces", "launch", "launch_ros"}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def layer(name):
    """A folder that `LAYERS` does not list is an error."""
    return LAYERS.index(name if (PACKAGE / name).is_dir() else "")


def test_imports_point_one_way():
    for path, tree in SOURCES.items():
        own = layer(path.relative_to(PACKAGE).parts[0])
        for top, *rest in imports(tree):
            assert top not in ("uw_restore_train", "torch"), path
            if top in ROS or top.endswith("_msgs"):
                assert own >= layer("ros"), f"{path} imports {top}"
            elif top == PACKAGE.name and rest and path != PACKAGE / "__init__.py":
                assert layer(rest[0]) <= own, f"{path} imports {'.'.join(rest)}"


def test_no_two_classes_share_a_name():
    classes = (n for tree in SOURCES.values() for n in tree.body if isinstance(n, ast.ClassDef))
    assert not [name for name, count in Counter(n.name for n in classes).items() if count > 1]


@pytest.mark.parametrize(
    "module", ["live.settings", "ros.arguments", "tools.node", "tools.live.command"]
)
def test_launch_files_and_help_wait_for_no_large_library(module):
    code = f"import sys, uw_restore_ros.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "rclpy"} & set(loaded)
