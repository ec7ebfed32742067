"""Writing a photo with its bit depth, alpha and EXIF, as far as the format allows."""

import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import putchunk

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.orientation import as_stored
from uw_restore_ros.media.photos.exif import for_tiff
from uw_restore_ros.media.photos.reader import IMAGE_FORMATS, Photo

_EXIF_MARK = b"Exif\0\0"  # comes before the tags in a JPEG only
_PNG_HEADER_END = 33
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}
_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"quality": 95, "exact": True},
    "PNG": {"compress_level": 1},
}


def write_photo(path: Path, photo: Photo) -> None:
    """Write in the format that the ending names.

    Pixels go back to the layout that the EXIF describes, which is the sensor's: photogrammetry
    fits one lens model to all the photos of a camera, however it was held.
    """
    kind = IMAGE_FORMATS[path.suffix.lower()]
    pixels = photo.pixels
    if (limit := _LONGEST_SIDE.get(kind)) and max(pixels.shape) > limit:
        raise RestoreError(f"{path.name} cannot have a side over {limit} pixels. Write a PNG.")
    if photo.alpha is not None and kind not in ("JPEG", "BMP"):
        pixels = np.dstack([pixels, photo.alpha])
    if kind != "BMP":  # which holds no EXIF
        pixels = as_stored(pixels, photo.orientation)
    exif = photo.exif.removeprefix(_EXIF_MARK)
    if kind == "TIFF":
        _write_tiff(path, _rgb(pixels), exif, photo)
    elif kind == "PNG" and pixels.dtype == np.uint16:
        _write_deep_png(path, pixels, exif, photo.colour_profile)
    else:
        if pixels.dtype == np.uint16:
            pixels = cv2.convertScaleAbs(pixels, alpha=1 / 257)
        tags = {"exif": exif and _EXIF_MARK + exif, "icc_profile": photo.colour_profile}
        try:
            Image.fromarray(_rgb(pixels)).save(path, kind, **tags, **_OPTIONS.get(kind, {}))
        except ValueError as error:
            raise RestoreError(f"Cannot write {path.name}: {error}. Write a PNG.") from None


def _rgb(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2 or pixels.shape[2] == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


def _write_deep_png(path: Path, pixels: np.ndarray, exif: bytes, profile: bytes) -> None:
    """Pillow cannot write 16-bit colour, nor OpenCV 4.8 metadata, so the two share the work."""
    encoded = cv2.imencode(".png", pixels)[1].data
    with path.open("wb") as file:
        file.write(encoded[:_PNG_HEADER_END])
        if profile:
            putchunk(file, b"iCCP", b"ICC profile\0\0" + zlib.compress(profile))
        if exif:
            putchunk(file, b"eXIf", exif)
        file.write(encoded[_PNG_HEADER_END:])


def _write_tiff(path: Path, samples: np.ndarray, exif: bytes, photo: Photo) -> None:
    """One plain strip after Pillow's tags, as no library writes both 16-bit colour and EXIF."""
    height, width, channels = np.atleast_3d(samples).shape
    tags = for_tiff(exif)
    tags.endian = "<"
    tags.update(
        {
            Base.ImageWidth: width,
            Base.ImageLength: height,
            Base.BitsPerSample: (8 * samples.itemsize,) * channels,
            Base.SampleFormat: (3 if samples.dtype.kind == "f" else 1,) * channels,
            Base.SamplesPerPixel: channels,
            Base.PhotometricInterpretation: 2 if channels > 2 else 1,  # RGB, or grey
            Base.Compression: 1,
            Base.RowsPerStrip: height,
            Base.StripOffsets: 0,  # Pillow counts from the end of the tags
            Base.StripByteCounts: samples.nbytes,
        }
    )
    if photo.orientation in range(2, 9):
        tags[Base.Orientation] = photo.orientation
    if channels in (2, 4):
        tags[Base.ExtraSamples] = 2  # alpha, not premultiplied
    if photo.colour_profile:
        tags[Base.InterColorProfile] = photo.colour_profile
    with path.open("wb") as file:
        file.write(tags.tobytes().removeprefix(_EXIF_MARK))
        file.write(np.ascontiguousarray(samples).data)
