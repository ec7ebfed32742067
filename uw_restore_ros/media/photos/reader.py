"""Finding and reading image files."""

import os
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import TiffImageFile

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.light import linear
from uw_restore_ros.media.orientation import upright
from uw_restore_ros.media.photos.camera_formats import read_heic, read_raw
from uw_restore_ros.media.photos.exif import orientation_in
from uw_restore_ros.media.photos.extras import extras_of, metadata_of_tiff
from uw_restore_ros.media.photos.photo import TOO_LARGE, Photo, check_size
from uw_restore_ros.media.photos.profile import light_of
from uw_restore_ros.samples import BitDepth, to_bgr8

IMAGE_FORMATS = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
    ".bmp": "BMP",
}
# These need the extra named `photos`, and are read but not written.
RAW_ENDINGS = frozenset(
    {".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".orf", ".rw2"}
    | {".raf", ".pef", ".srw", ".rwl", ".3fr", ".fff", ".iiq"}
)
HEIC_ENDINGS = frozenset({".heic", ".heif", ".hif"})
PHOTO_ENDINGS = RAW_ENDINGS | HEIC_ENDINGS | set(IMAGE_FORMATS)
_SYSTEM_FOLDERS = ("lost+found", "System Volume Information", "$RECYCLE.BIN")


def is_image(path: Path, endings: Collection[str] = IMAGE_FORMATS) -> bool:
    """Go by the name. Hidden files, such as the `._a.jpg` that macOS leaves, are not images."""
    return path.suffix.lower() in endings and not path.name.startswith(".")


def list_files(folder: Path, _above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield every file under `folder` in name order, following links but not hidden folders."""
    if folder.resolve() in _above:
        return
    if not os.access(folder, os.R_OK | os.X_OK):
        raise RestoreError(f"Cannot read the folder {folder}. Check its name and permissions.")
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif not path.name.startswith(".") and path.name not in _SYSTEM_FOLDERS:
            yield from list_files(path, (*_above, folder.resolve()))


def list_images(folder: Path) -> list[Path]:
    """Return the images in `folder` and the folders below it, in name order."""
    return [path for path in list_files(folder) if is_image(path)]


def read_image(path: Path) -> np.ndarray:
    """Return any image file as upright 8-bit BGR."""
    photo = read_photo(path)
    pixels = BitDepth(16 * photo.full_scale).full_scale(photo.pixels)
    return to_bgr8(photo.light.twin(pixels) if photo.light else pixels)


def read_photo(path: Path) -> Photo:
    """Read an image file without losing bit depth, alpha or metadata."""
    ending = path.suffix.lower()
    try:
        # Pillow warns of faulty EXIF, which is common and is passed on as it is.
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")
            if ending in RAW_ENDINGS:
                return read_raw(file)
            if ending in HEIC_ENDINGS:
                return read_heic(file)
            return _photo(Image.open(file, formats=sorted(set(IMAGE_FORMATS.values()))), path)
    except Image.DecompressionBombError:
        cause = TOO_LARGE
    except UnidentifiedImageError:
        cause = "it is damaged, or is not a JPEG, PNG, TIFF, WebP or BMP image"
    except (OSError, ValueError, SyntaxError, EOFError, cv2.error) as error:
        cause = getattr(error, "strerror", None) or str(error).strip().rstrip(".")
    raise RestoreError(f"Cannot read {path}: {cause}.")


def _photo(image: Image.Image, path: Path) -> Photo:
    check_size(*image.size)
    if image.mode == "F" or (image.mode == "I" and image.format != "PNG"):
        raise ValueError("its pixels are signed or 32-bit; save it with 8 or 16 bits")
    if _is_stack(image):
        raise ValueError("it holds several pictures; save each as a file of its own")
    # Both decoders turn a TIFF upright themselves, and Pillow then changes its tags.
    tiff = metadata_of_tiff(image) if isinstance(image, TiffImageFile) else None
    pixels, alpha = _decode_16(image, path) if _has_16_bits(image) else _decode_8(image)
    exif, extras = tiff or (image.info.get("exif", b""), extras_of(image))
    orientation = orientation_in(exif)
    profile = image.info.get("icc_profile") if image.mode not in ("CMYK", "LAB") else None
    light = linear() if image.info.get("gamma") == 1 else None
    if profile:
        light = light_of(profile)
    if alpha is not None:
        alpha = upright(alpha, orientation)
    pixels = upright(pixels, orientation)
    return Photo(pixels, alpha, exif, orientation, profile or b"", extras, light, bool(light))


def _is_stack(image: Image.Image) -> bool:
    """A second picture that is smaller, or is in a camera's JPEG, is only a preview."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    size = image.size
    image.seek(1)
    same = image.size == size
    image.seek(0)
    return same


def _has_16_bits(image: Image.Image) -> bool:
    if image.format == "TIFF":
        return np.max(image.getexif().get(Base.BitsPerSample, 1)) > 8
    return image.format == "PNG" and ";16" in str(getattr(image, "tile", ""))


def _decode_8(image: Image.Image) -> tuple[np.ndarray, np.ndarray | None]:
    grey = image.mode in ("1", "L", "LA")
    mode = ("L" if grey else "RGB") + ("A" if image.has_transparency_data else "")
    samples = np.asarray(image if image.mode == mode else image.convert(mode))
    alpha = samples[..., -1].copy() if mode.endswith("A") else None
    if grey:
        return (samples if alpha is None else samples[..., 0].copy()), alpha
    return cv2.cvtColor(samples, cv2.COLOR_RGB2BGR), alpha


def _decode_16(image: Image.Image, path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Pillow would cut colour to 8 bits, so OpenCV decodes."""
    colour_tiff = len(image.getbands()) > 1 and image.format == "TIFF"
    if image.mode == "CMYK" or (colour_tiff and image.getexif().get(Base.PlanarConfiguration) == 2):
        raise ValueError("it is 16-bit CMYK or per-channel TIFF; save it as interleaved RGB")
    samples = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ValueError("it is damaged or cut short")
    if image.format == "PNG":
        image.load()  # EXIF and text may follow the pixels
    if samples.ndim == 3 and samples.shape[2] == 4:
        return cv2.cvtColor(samples, cv2.COLOR_BGRA2BGR), samples[..., 3].copy()
    return samples, None
