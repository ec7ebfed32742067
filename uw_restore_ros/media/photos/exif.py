"""EXIF travels as the bytes that the camera wrote, except in a TIFF, where it is tags among others.

Pillow raises many kinds of error on faulty EXIF, which is common and leaves the pixels good.
"""

import struct
from contextlib import suppress

from PIL import Image
from PIL.ExifTags import IFD, Base

EXIF_MARK = b"Exif\0\0"  # comes before the tags in a JPEG only
_DESCRIPTIVE = (
    *(Base.ImageDescription, Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Artist),
    *(Base.Copyright, Base.XResolution, Base.YResolution, Base.ResolutionUnit),
)


def orientation_in(exif: bytes) -> int:
    with suppress(Exception):
        return int(_parsed(exif).get(Base.Orientation, 1))
    return 1


def from_tiff(tags: Image.Exif, orientation: int = 1) -> bytes:
    kept = _descriptive(tags)
    if orientation != 1:
        kept[Base.Orientation] = orientation
    return kept.tobytes() if kept else b""


def without_thumbnail(exif: bytes) -> bytes:
    """Blank the thumbnail and unlink it. Nothing moves, as makers' notes hold positions."""
    with suppress(Exception):
        tags, data = _parsed(exif), bytearray(exif.removeprefix(EXIF_MARK))
        if thumbnail := tags.get_ifd(IFD.IFD1):
            (first,) = struct.unpack_from(f"{tags.endian}I", data, 4)
            (entries,) = struct.unpack_from(f"{tags.endian}H", data, first)
            struct.pack_into("I", data, first + 2 + 12 * entries, 0)
            start = thumbnail.get(Base.JpegIFOffset, 0)
            end = min(len(data), start + thumbnail.get(Base.JpegIFByteCount, 0))
            if data.startswith(b"\xff\xd8", start):
                data[start:end] = bytes(end - start)
            return EXIF_MARK + data
    return exif


def for_tiff(exif: bytes) -> Image.Exif:
    with suppress(Exception):
        return _descriptive(_parsed(exif))
    return Image.Exif()


def _parsed(exif: bytes) -> Image.Exif:
    tags = Image.Exif()
    tags.load(exif)
    return tags


def _descriptive(tags: Image.Exif) -> Image.Exif:
    """Leave out the tags that lay out pixels, and any that cannot be written again."""
    kept = Image.Exif()
    kept.update({tag: tags[tag] for tag in _DESCRIPTIVE if _writable(tag, tags.get(tag))})
    for group in (IFD.Exif, IFD.GPSInfo):
        if group in tags:
            kept[group] = {
                tag: value
                for tag, value in tags.get_ifd(group).items()
                if tag != IFD.Interop and _writable(group, {tag: value})
            }
    return kept


def _writable(tag: int, value: object) -> bool:
    with suppress(Exception):
        trial = Image.Exif()
        trial[tag] = value
        return value is not None and bool(trial.tobytes())
    return False
