"""Settings for runs of a few steps."""

from uw_restore_train.settings import resolve

PYRAMID = ["network.size=16", "network.width=4", "network.scales=2"]


def brief(*stages, epochs=1, steps=2):
    values = (f"epochs={epochs}", f"steps={steps}", "batch=4")
    return [f"{stage}.{value}" for stage in stages for value in values]


def recipe(name, root, *overrides):
    return resolve(name, [{"data": {"root": str(root)}}], ["machine.accelerator=cpu", *overrides])


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
