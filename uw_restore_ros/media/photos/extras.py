"""Where each format keeps XMP, IPTC, comments and GeoTIFF tags."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.PngImagePlugin import PngInfo
from PIL.TiffImagePlugin import IPTC_NAA_CHUNK, XMP, TiffImageFile
from PIL.TiffTags import UNDEFINED

from uw_restore_ros.media.photos.exif import from_tiff
from uw_restore_ros.media.photos.photo import Extras, Photo
from uw_restore_ros.media.photos.xmp import without_orientation

_NO_DATA = 42113  # GDAL's tag for the value of pixels that lie outside the map
# GeoTIFF's scale, tie points, transformation and keys; then GDAL's metadata, and its camera model.
_GEOTAGS = (33550, 33922, 34264, 34735, 34736, 34737, 42112, _NO_DATA, 50844)
_PHOTOSHOP_IPTC = 0x0404
_PNG_XMP, _PNG_COMMENT = "XML:com.adobe.xmp", "Comment"
_EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/"


def extras_of(image: Image.Image) -> Extras:
    """For an image that is loaded, and is no TIFF."""
    info, texts = image.info, dict(getattr(image, "text", {}))
    texts.pop(_PNG_XMP, None)
    segments = getattr(image, "applist", ())
    others = {
        "further embedded pictures": image.format == "MPO",
        "motion photo's video": b"MotionPhoto" in (info.get("xmp") or b""),
        "extended XMP": any(data.startswith(_EXTENDED_XMP) for _, data in segments),
    }
    return Extras(
        xmp=info.get("xmp") or b"",
        iptc=info.get("photoshop", {}).get(_PHOTOSHOP_IPTC, b""),
        comment=_as_bytes(texts.pop(_PNG_COMMENT, "") or (not texts and info.get("comment")) or ""),
        texts=texts,
        # Pillow makes up a resolution for a JPEG that states none.
        dpi=info.get("dpi") if image.format == "PNG" or info.get("jfif_unit") else None,
        unread=tuple(name for name, present in others.items() if present),
    )


def metadata_of_tiff(image: TiffImageFile) -> tuple[bytes, Extras]:
    """Return EXIF and the rest, for pixels that are upright."""
    stored = image.tag_v2
    if IPTC_NAA_CHUNK in stored.tagtype:  # read as bytes, though Photoshop declares numbers
        stored.tagtype[IPTC_NAA_CHUNK] = UNDEFINED
    geotags = {tag: stored[tag] for tag in _GEOTAGS if tag in stored}
    turned = bool(geotags) and stored.get(Base.Orientation, 1) != 1
    return from_tiff(image.getexif()), Extras(
        xmp=xmp_in(stored),
        iptc=stored.get(IPTC_NAA_CHUNK, b""),
        geotags={} if turned else geotags,
        unread=("GeoTIFF tags",) * turned,
    )


def xmp_in(tags: Mapping[int, Any]) -> bytes:
    """Return the XMP among a TIFF's tags, whichever type its writer gave it."""
    xmp = tags.get(XMP, b"")
    return without_orientation(_as_bytes(xmp[0] if isinstance(xmp, tuple) else xmp, "latin-1"))


def outside_the_map(photo: Photo) -> np.ndarray | None:
    """Return True on the pixels that a GeoTIFF marks as holding no data."""
    with suppress(KeyError, ValueError):
        return (np.atleast_3d(photo.pixels) == float(photo.extras.geotags[_NO_DATA])).all(2)
    return None


def for_jpeg(extras: Extras) -> dict[str, bytes]:
    """Return options for Pillow's writer."""
    options = {"xmp": extras.xmp, "comment": extras.comment}
    if iptc := extras.iptc:
        resource = b"8BIM" + struct.pack(">HHI", _PHOTOSHOP_IPTC, 0, len(iptc)) + iptc
        segment = b"Photoshop 3.0\0" + resource + bytes(len(iptc) % 2)
        options["extra"] = b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment
    return options


def for_png(photo: Photo) -> PngInfo:
    extras, chunks = photo.extras, PngInfo()
    for keyword, text in extras.texts.items():
        chunks.add_text(keyword, text)
    if extras.comment:
        chunks.add_text(_PNG_COMMENT, extras.comment.decode(errors="replace"))
    if extras.iptc:  # as ImageMagick and ExifTool store it
        chunks.add_text(
            "Raw profile type iptc", f"\niptc\n{len(extras.iptc):8}\n{extras.iptc.hex()}\n"
        )
    if extras.xmp:
        chunks.add_itxt(_PNG_XMP, extras.xmp)
    if photo.light and not photo.colour_profile:
        chunks.add(b"gAMA", struct.pack(">I", 100_000))
    return chunks


def tiff_tags(extras: Extras, description: str) -> dict[int, Any]:
    """A TIFF has no place for a comment but its description."""
    lines = filter(None, (_as_bytes(description, "latin-1"), extras.comment))
    tags = {XMP: extras.xmp, IPTC_NAA_CHUNK: extras.iptc, Base.ImageDescription: b"\n".join(lines)}
    return {tag: value for tag, value in tags.items() if value} | dict(extras.geotags)


def _as_bytes(text: str | bytes, encoding: str = "utf-8") -> bytes:
    return text if isinstance(text, bytes) else text.encode(encoding, errors="replace")
