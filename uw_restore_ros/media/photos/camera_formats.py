"""Camera RAW and HEIC, whose libraries are an extra. Each raises ValueError for a bad file."""

import importlib
import io
from contextlib import suppress
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.light import high_range
from uw_restore_ros.media.orientation import upright
from uw_restore_ros.media.photos.exif import from_tiff, orientation_in
from uw_restore_ros.media.photos.extras import xmp_in
from uw_restore_ros.media.photos.photo import Extras, Photo, check_size
from uw_restore_ros.media.photos.profile import srgb_profile
from uw_restore_ros.media.photos.xmp import without_orientation

_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's, by LibRaw's number


def read_raw(file: BinaryIO) -> Photo:
    """Develop the sensor's linear light into 16-bit sRGB, with the camera's white balance.

    There is no tone curve and no automatic exposure, so the photos of a survey stay comparable.
    """
    rawpy = _library("rawpy", "Camera RAW")
    try:
        with rawpy.imread(file) as raw:
            check_size(raw.sizes.width, raw.sizes.height)
            orientation = _ORIENTATIONS[raw.sizes.flip & 7]
            exif, xmp = _raw_metadata(file, raw, orientation)
            rgb = raw.postprocess(
                use_camera_wb=True,
                no_auto_bright=True,
                adjust_maximum_thr=0,
                gamma=(2.4, 12.92),
                output_bps=16,
                user_flip=0,
            )
    except rawpy.LibRawError:
        raise ValueError("it is damaged, or from a camera that LibRaw does not know") from None
    pixels = rgb[..., 0] if rgb.shape[2] == 1 else cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    profile = srgb_profile().tobytes() if pixels.ndim == 3 else b""
    extras = Extras(xmp, unread=() if exif else ("EXIF",))
    pixels = upright(pixels, orientation)
    return Photo(pixels, None, exif, orientation if exif else 1, profile, extras, full_scale=True)


def _raw_metadata(file: BinaryIO, raw: Any, orientation: int) -> tuple[bytes, bytes]:
    """Most RAW files are TIFFs. Others keep a copy of their EXIF in the preview."""
    with suppress(Exception):  # as for any EXIF
        file.seek(0)
        tags = Image.Exif()
        tags.load_from_fp(file)
        return from_tiff(tags, orientation), xmp_in(tags)
    with suppress(Exception):
        if tags := Image.open(io.BytesIO(raw.extract_thumb().data)).getexif():
            return from_tiff(tags, orientation), b""
    return b"", b""


def read_heic(file: BinaryIO) -> Photo:
    """Read the main picture, which comes upright. HLG and PQ come as their standard twin."""
    library = _library("pi_heif", "HEIC")
    try:
        heif = library.open_heif(file, convert_hdr_to_8bit=False, bgr_mode=True)
        check_size(*heif.size)
        samples, info = np.array(heif), heif.info
    except RuntimeError as error:
        raise ValueError(str(error)) from None
    alpha = None
    if heif.has_alpha:
        samples, alpha = samples[..., :-1].copy(), samples[..., -1].copy()
    colour = info.get("nclx_profile") or {}
    light = high_range(colour.get("transfer_characteristics"), colour.get("color_primaries"))
    if light:
        samples, alpha = light.twin(samples), None
    others = {
        "high dynamic range": light,
        "alpha": light and heif.has_alpha,
        "further embedded pictures": len(heif) > 1 or info.get("aux") or info.get("depth_images"),
    }
    unread = tuple(name for name, present in others.items() if present)
    extras = Extras(without_orientation(info.get("xmp") or b""), unread=unread)
    exif, profile = info.get("exif") or b"", b"" if light else info.get("icc_profile", b"")
    return Photo(samples, alpha, exif, orientation_in(exif), profile, extras, full_scale=True)


def _library(name: str, kind: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise RestoreError(
            f"{kind} needs the extra named photos. In the project's folder: pip install '.[photos]'"
        ) from None
