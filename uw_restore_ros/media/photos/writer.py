"""Writing a photo with its bit depth, alpha and metadata, as far as the format allows."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import putchunk

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.orientation import as_stored
from uw_restore_ros.media.photos.exif import EXIF_MARK, for_tiff, without_thumbnail
from uw_restore_ros.media.photos.extras import for_jpeg, for_png, tiff_tags
from uw_restore_ros.media.photos.photo import Photo
from uw_restore_ros.media.photos.reader import IMAGE_FORMATS

_PNG_HEADER_END = 33
_LONGEST_SIDE = {"JPEG": 65500, "WEBP": 16383}
_JPEG_SEGMENT = 65_500  # bytes, after the longest of the marks
_HOLDS = {
    "JPEG": {"EXIF", "colour profile", "XMP", "IPTC", "comment"},
    "PNG": {"16 bits", "alpha", "EXIF", "colour profile", "XMP", "IPTC", "comment", "text"},
    "TIFF": {
        "16 bits",
        "alpha",
        "EXIF",
        "colour profile",
        "XMP",
        "IPTC",
        "comment",
        "GeoTIFF tags",
    },
    "WEBP": {"alpha", "EXIF", "colour profile", "XMP"},
    "BMP": set(),
}


def write_photo(path: Path, photo: Photo) -> list[str]:
    """Write in the format that the ending names. Return the names of what is left out.

    Pixels go back to the layout that the EXIF describes, which is the sensor's: photogrammetry
    fits one lens model to all the photos of a camera, however it was held.
    """
    kind = IMAGE_FORMATS[path.suffix.lower()]
    if (limit := _LONGEST_SIDE.get(kind)) and max(photo.pixels.shape) > limit:
        raise RestoreError(f"{path.name} cannot have a side over {limit} pixels. Write a PNG.")
    photo, left_out = _fitted(photo, kind)
    pixels = photo.pixels if photo.alpha is None else np.dstack([photo.pixels, photo.alpha])
    if "EXIF" in _HOLDS[kind]:
        pixels = as_stored(pixels, photo.orientation)
    exif = without_thumbnail(photo.exif).removeprefix(EXIF_MARK)
    if kind == "TIFF":
        _write_tiff(path, _rgb(pixels), exif, photo)
    elif kind == "PNG" and pixels.dtype == np.uint16:
        _write_deep_png(path, pixels, exif, photo)
    else:
        if pixels.dtype == np.uint16:
            pixels = cv2.convertScaleAbs(pixels, alpha=1 / 257)
        tags = {"exif": exif and EXIF_MARK + exif, "icc_profile": photo.colour_profile}
        try:
            Image.fromarray(_rgb(pixels)).save(path, kind, **tags, **_options(kind, photo))
        except ValueError as error:
            raise RestoreError(f"Cannot write {path.name}: {error}. Write a PNG.") from None
    return left_out


def _fitted(photo: Photo, kind: str) -> tuple[Photo, list[str]]:
    """Take off what the format cannot hold, and name that."""
    extras, holds = photo.extras, _HOLDS[kind]
    parts = {
        "16 bits": photo.pixels.dtype == np.uint16,
        "alpha": photo.alpha is not None,
        "EXIF": photo.exif,
        "colour profile": photo.colour_profile,
        "XMP": extras.xmp,
        "IPTC": extras.iptc,
        "comment": extras.comment,
        "text": extras.texts,
        "GeoTIFF tags": extras.geotags,
    }
    lost = [name for name, part in parts.items() if part and name not in holds]
    if kind == "JPEG":
        sizes = {"XMP": extras.xmp, "IPTC": extras.iptc, "comment": extras.comment}
        lost += [name for name, part in sizes.items() if len(part) > _JPEG_SEGMENT]
    if photo.light and "16 bits" in lost:  # 8 bits of linear light would band
        photo = replace(photo, pixels=photo.light.twin(photo.pixels), colour_profile=b"")
    extras = replace(
        extras,
        xmp=b"" if "XMP" in lost else extras.xmp,
        iptc=b"" if "IPTC" in lost else extras.iptc,
        comment=b"" if "comment" in lost else extras.comment,
    )
    alpha = None if "alpha" in lost else photo.alpha
    return replace(photo, alpha=alpha, extras=extras), [*extras.unread, *lost]


def _options(kind: str, photo: Photo) -> dict[str, Any]:
    dpi = {"dpi": photo.extras.dpi} if photo.extras.dpi else {}
    if kind == "JPEG":
        return {"quality": 95, "subsampling": 0, **for_jpeg(photo.extras), **dpi}
    if kind == "PNG":
        return {"compress_level": 1, "pnginfo": for_png(photo), **dpi}
    return {"quality": 95, "exact": True, "xmp": photo.extras.xmp} if kind == "WEBP" else dpi


def _rgb(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2 or pixels.shape[2] == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


def _write_deep_png(path: Path, pixels: np.ndarray, exif: bytes, photo: Photo) -> None:
    """Pillow cannot write 16-bit colour, nor OpenCV 4.8 metadata, so the two share the work."""
    encoded = cv2.imencode(".png", pixels)[1].data
    with path.open("wb") as file:
        file.write(encoded[:_PNG_HEADER_END])
        if photo.colour_profile:
            putchunk(file, b"iCCP", b"ICC profile\0\0" + zlib.compress(photo.colour_profile))
        if exif:
            putchunk(file, b"eXIf", exif)
        for name, data, _ in for_png(photo).chunks:
            putchunk(file, name, data)
        file.write(encoded[_PNG_HEADER_END:])


def _write_tiff(path: Path, samples: np.ndarray, exif: bytes, photo: Photo) -> None:
    """One plain strip after Pillow's tags, as no library writes both 16-bit colour and EXIF."""
    height, width, channels = np.atleast_3d(samples).shape
    tags = for_tiff(exif)
    tags.endian = "<"
    tags.update(tiff_tags(photo.extras, tags.get(Base.ImageDescription, "")))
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
        file.write(tags.tobytes().removeprefix(EXIF_MARK))
        file.write(np.ascontiguousarray(samples).data)
