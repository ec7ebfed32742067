"""What an ICC profile says of a picture's light."""

import io
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageCms

from uw_restore_ros.media.light import Light, linear

_GREYS = {64: 137, 128: 188, 192: 225}  # linear, and the same light in sRGB


@cache
def srgb_profile() -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))


@lru_cache(maxsize=16)
def light_of(profile: bytes) -> Light | None:
    """Return the light of a linear profile, and None for any other or a faulty one."""
    with suppress(ImageCms.PyCMSError, OSError, ValueError):
        own = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        greys = Image.frombytes("L", (len(_GREYS), 1), bytes(_GREYS))
        greys = greys.convert("L" if own.profile.xcolor_space == "GRAY" else "RGB")
        shown = ImageCms.profileToProfile(greys, own, srgb_profile(), outputMode="RGB")
        if np.allclose(np.asarray(shown)[0, :, 1], list(_GREYS.values()), atol=3):
            if not own.profile.red_colorant:
                return linear()
            return linear(tuple(np.linalg.solve(_to_xyz(srgb_profile()), _to_xyz(own)).flat))
    return None


def _to_xyz(profile: ImageCms.ImageCmsProfile) -> np.ndarray:
    names = ("blue", "green", "red")
    return np.transpose([getattr(profile.profile, f"{name}_colorant")[0] for name in names])
