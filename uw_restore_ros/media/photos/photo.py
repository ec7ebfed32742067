"""A photo in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from uw_restore_ros.limits import MAX_STILL_PIXELS
from uw_restore_ros.media.light import Light

TOO_LARGE = f"it has more than {MAX_STILL_PIXELS // 10**6} megapixels; scale it down"


@dataclass(frozen=True)
class Extras:
    """What a file holds besides pixels, EXIF and a colour profile."""

    xmp: bytes = b""
    iptc: bytes = b""
    comment: bytes = b""
    texts: Mapping[str, str] = field(default_factory=dict)  # a PNG's others, by keyword
    geotags: Mapping[int, Any] = field(default_factory=dict)
    dpi: tuple[float, float] | None = None
    unread: tuple[str, ...] = ()  # the names of what else there was


@dataclass(frozen=True)
class Photo:
    """An upright picture, and what its file held besides."""

    pixels: np.ndarray  # HxWx3 BGR or HxW grey; uint8 or uint16
    alpha: np.ndarray | None = None
    exif: bytes = b""
    orientation: int = 1  # as `exif` states it
    colour_profile: bytes = b""
    extras: Extras = field(default_factory=Extras)
    light: Light | None = None  # None where the pixels are gamma-coded
    full_scale: bool = False  # white is known to be 65535, however dark the picture is

    def standard(self) -> np.ndarray:
        """Return the pixels gamma-coded, as the model takes them."""
        return self.light.twin(self.pixels) if self.light else self.pixels


def check_size(width: int, height: int) -> None:
    if width * height > MAX_STILL_PIXELS:
        raise ValueError(TOO_LARGE)
