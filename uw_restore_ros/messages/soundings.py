"""What a depth image, a point cloud or a range reading says, kept small until a frame needs it."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from uw_restore_ros.engine.known import DENSE_SIDE, Known
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages.kinds import Image, Message, Payload

_DEPTHS = {"32FC1": ("f4", 1.0), "16UC1": ("u2", 1e-3), "mono16": ("u2", 1e-3)}  # REP 118
_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))
_MOST_POINTS = DENSE_SIDE * DENSE_SIDE


class PointField(Protocol):
    name: str
    offset: int
    datatype: int


class PointCloud2(Payload, Protocol):
    height: int
    width: int
    is_bigendian: bool
    point_step: int
    row_step: int

    @property
    def fields(self) -> Sequence[PointField]: ...


class Range(Message, Protocol):
    min_range: float
    max_range: float
    range: float


class Cloud(NamedTuple):
    points: np.ndarray  # (n, 3), metres in the sensor's frame
    organised: bool  # as a stereo pair's is


def read_depth(image: Image) -> Known:
    """Its metres are still along the optical axis."""
    if image.encoding not in _DEPTHS:
        raise RestoreError(f"A depth image must be 32FC1 or 16UC1, not {image.encoding!r}.")
    kind, unit = _DEPTHS[image.encoding]
    dtype = np.dtype("<>"[bool(image.is_bigendian)] + kind)
    steps = image.step or image.width * dtype.itemsize, dtype.itemsize
    depth = _viewed(image, (image.height, image.width), dtype, steps)
    return Known.of_map(depth * np.float32(unit) if unit != 1 else depth)


def read_cloud(cloud: PointCloud2) -> Cloud:
    """Reads x, y and z wherever they lie, and of a large cloud an even part."""
    fields = {field.name: field for field in cloud.fields}
    shape, order = (cloud.height, cloud.width), "<>"[bool(cloud.is_bigendian)]
    if not cloud.height * cloud.width:
        return Cloud(np.empty((0, 3), np.float32), organised=False)
    if any(name not in fields or fields[name].datatype not in _FIELD_TYPES for name in "xyz"):
        raise RestoreError("A point cloud needs the fields x, y and z, as numbers.")
    organised = min(shape) > 1
    steps = max(cloud.row_step, cloud.width * cloud.point_step), cloud.point_step
    down, across = (math.ceil(side / (DENSE_SIDE if organised else _MOST_POINTS)) for side in shape)
    axes = (
        _viewed(cloud, shape, np.dtype(order + _FIELD_TYPES[own.datatype]), steps, own.offset)
        for own in map(fields.__getitem__, "xyz")
    )
    planes = np.stack([axis[::down, ::across] for axis in axes]).reshape(3, -1)
    return Cloud(planes.compress(np.isfinite(planes).all(0), 1).T, organised)


def read_range(reading: Range) -> float:
    metres = reading.range
    if not (0 < metres < math.inf and reading.min_range <= metres <= reading.max_range):
        raise RestoreError("The range reading is outside its sensor's limits.")
    return metres


def _viewed(
    message: Payload, shape: tuple[int, int], dtype: np.dtype, steps: tuple[int, int], at: int = 0
) -> np.ndarray:
    try:
        if steps[0] < shape[1] * steps[1] or steps[1] < at + dtype.itemsize:
            raise ValueError
        return np.ndarray(shape, dtype, np.frombuffer(message.data, np.uint8), at, steps)
    except (TypeError, ValueError) as error:
        raise RestoreError(
            "Its data does not fit the size and the steps that it states."
        ) from error
