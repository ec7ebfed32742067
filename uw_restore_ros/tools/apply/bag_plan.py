"""What to store of each frame of a bag's camera, and in which form.

By default a camera's new topics take at most twice its own bytes, so a bag at most triples.
"""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import cv2
import numpy as np

from uw_restore_ros.engine.result import SMALL_SIDE, fitted
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages import topics
from uw_restore_ros.samples import to_bgr8
from uw_restore_ros.tools.apply.job import Job

Form = Literal["raw", "compressed", "video"]

GROWTH = 1.9  # of the camera's own bytes; the rest of 2 is for the file's index and padding
OVERHEAD = 60  # bytes that a storage file spends on a message
_ALWAYS = 500_000  # bytes that any camera may add, however few its frames
_INFO = 450  # bytes of a CameraInfo
# What a picture needs. Restoring a JPEG makes it up to 1.3 times as large at the same quality.
_JPEG_GROWTH, _VIDEO_GROWTH, _PACKED_GROWTH = 1.3, 1.6, 1.2
_BEST_JPEG, _FAIR_JPEG = 0.4, 0.1  # bytes a pixel


class Map(NamedTuple):
    topic: str
    info: str = ""  # its CameraInfo
    transport: str = ""  # what image_transport adds to the name of its compressed form
    side: int = 0  # the longer one, at most
    raw: float = 0  # bytes a pixel
    compressed: float = 0  # the same, on real dives


MAPS = {
    "backscatter": Map(topics.BACKSCATTER, topics.BACKSCATTER_INFO, "compressed", 160, 3, 0.1),
    "preview": Map(topics.PREVIEW, topics.DEPTH_INFO, "compressed", SMALL_SIDE, 3, 0.1),
    "depth": Map(topics.RELATIVE, topics.DEPTH_INFO, "compressedDepth", SMALL_SIDE, 4, 1.1),
    "open_water": Map(topics.OPEN_WATER, topics.DEPTH_INFO, "compressed", SMALL_SIDE, 1, 0.03),
    "haze": Map(topics.HAZE),
    "metres": Map(topics.METRIC, topics.DEPTH_INFO),
    "cloud": Map(topics.POINTS),
    "visibility": Map(topics.VISIBILITY),
}
METRIC_MAPS = [name for name, each in MAPS.items() if each.topic in topics.IN_METRES]
_USUAL = ("backscatter", "preview", "depth")  # in the order in which they get room
_FORMS: dict[str, tuple[Form, ...]] = {
    "raw": ("raw",),
    "compressed": ("compressed",),
    "both": ("raw", "compressed"),
}


class Footage(NamedTuple):
    """What a camera recorded."""

    form: Form
    first: np.ndarray  # picture
    frames: int
    frame_bytes: float  # on average
    has_info: bool
    packing: float  # the share of raw pixels' bytes that the output's compression leaves

    @property
    def size(self) -> tuple[int, int]:
        return self.first.shape[1], self.first.shape[0]


@dataclass
class Plan:
    forms: tuple[Form, ...]  # of the restored picture
    compressed_maps: bool
    maps: list[str] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)  # those of `maps` that need not fit
    left_out: list[str] = field(default_factory=list)  # for lack of room
    least_room: float | None = None  # bytes for any frame; None if the size is not limited
    picture_bytes: float = 0  # left for a frame's picture, on average


def chosen_maps(text: str | None) -> list[str] | None:
    """Read `--maps`, which also takes the topics' names. None is the usual maps."""
    if text is None:
        return None
    names = {each.topic: name for name, each in MAPS.items()}
    words = re.findall(r"[^\s,;]+", text.lower().replace("-", "_"))
    if words in (["all"], ["none"]):
        return list(MAPS) if words == ["all"] else []
    chosen = [names.get(word.strip("/"), word) for word in words]
    if not chosen or not MAPS.keys() >= set(chosen):
        raise RestoreError(
            f"--maps takes all, none, or any of {', '.join(MAPS)} with commas between, "
            f"not {text!r}."
        )
    return list(dict.fromkeys(chosen))


def plan(job: Job, footage: Footage, *, scaled: bool) -> Plan:
    """`scaled` says that the bag holds known distances."""
    chosen = chosen_maps(job.bag_maps)
    metric = METRIC_MAPS if scaled and chosen is None else []
    asked = list(dict.fromkeys([*(chosen or metric), *job.map_files]))
    usual = [name for name in _USUAL if chosen is None and name not in asked]
    if forms := _FORMS.get(job.transport):
        return Plan(forms, footage.form != "raw" and "raw" not in forms, asked + usual, asked)

    least = _ALWAYS / footage.frames
    room = max(GROWTH * footage.frame_bytes * footage.packing, least) - _INFO * footage.has_info
    form, need = _picture(footage, room)
    made = Plan((form,), footage.form != "raw", list(asked), asked, least_room=least)
    for name in usual:
        cost = _map_bytes(MAPS[name], footage, made.compressed_maps)
        if need + cost <= room:
            made.maps.append(name)
            room -= cost
        else:
            made.left_out.append(name)
    made.picture_bytes = room - 2 * OVERHEAD
    return made


def _picture(footage: Footage, room: float) -> tuple[Form, float]:
    """Return the plainest form that fits, and the bytes that it needs."""
    pixels = footage.size[0] * footage.size[1]
    raw = 3 * pixels * min(1, _PACKED_GROWTH * footage.packing)
    if footage.form == "raw" and raw <= room:
        return "raw", raw
    if footage.form != "video":
        return "compressed", min(_JPEG_GROWTH * footage.frame_bytes, _BEST_JPEG * pixels)
    fair = cv2.imencode(".jpg", to_bgr8(footage.first), (cv2.IMWRITE_JPEG_QUALITY, 85))[1]
    need = max(_JPEG_GROWTH * fair.size, _FAIR_JPEG * pixels)  # the first frame may be black
    return ("compressed", need) if need <= room else ("video", _VIDEO_GROWTH * footage.frame_bytes)


def _map_bytes(kind: Map, footage: Footage, compressed: bool) -> float:
    width, height = fitted(footage.size, kind.side)
    headers = 2 * OVERHEAD + 600 * compressed + _INFO * footage.has_info
    return width * height * (kind.compressed if compressed else kind.raw) + headers
