"""data/ holds `recordings.picture()` as libheif codes it: in 10 bits, and marked as turned."""

import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from applying import apply, contents
from PIL import Image, ImageOps
from PIL.ExifTags import Base
from recordings import cut, picture

from uw_restore_ros import Restorer
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.reader import read_image, read_photo

pytest.importorskip("rawpy", reason="needs the extra `photos`")

DATA = Path(__file__).parent / "data"
XYZ_TO_SRGB = [3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.2040, 1.0570]


def light_of(bgr):
    coded = bgr / 255
    return np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)


def write_dng(path, bgr, orientation=1):
    """A 12-bit RGGB sensor with sRGB's primaries, a black level, and unequal gains."""
    neutral, black, white = np.array([0.5, 1, 0.75]), 256, 4095
    rgb = light_of(bgr)[..., ::-1] * neutral
    mosaic = rgb[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = rgb[::2, ::2, 0], rgb[1::2, 1::2, 2]

    def fractions(values):
        return [part for value in np.ravel(values) for part in (round(value * 10_000), 10_000)]

    tags = [
        (271, "s", 0, "Nikonos"),
        (272, "s", 0, "RS"),
        (274, "H", 1, orientation),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50714, "H", 1, black),
        (50717, "H", 1, white),
        (50721, "2i", 9, fractions(np.reshape(XYZ_TO_SRGB, (3, 3)) * neutral[:, None])),
        (50728, "2I", 3, fractions(neutral)),
        (50778, "H", 1, 21),
    ]
    samples = np.uint16(black + mosaic * (white - black) + 0.5)
    tifffile.imwrite(path, samples, photometric="cfa", extratags=tags, metadata=None)
    return path


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_raw_is_developed_upright_and_stored_as_the_sensor_saw_it(tmp_path, orientation):
    source = write_dng(tmp_path / "a.DNG", picture(), orientation)
    shown = np.rot90(picture(), {1: 0, 3: 2, 6: -1, 8: 1}[orientation])
    assert np.abs(read_image(source) - shown.astype(int)).mean() < 1.5
    apply(source, tmp_path)
    with tifffile.TiffFile(tmp_path / "a.DNG.tif") as file:
        page = file.pages[0]
        assert (page.shape, page.dtype) == ((48, 64, 3), np.uint16)
        assert (page.tags.valueof("Make"), page.tags.valueof(274, 1)) == ("Nikonos", orientation)
    expected = Restorer(backend="cpu").restore(shown).image
    assert np.abs(read_image(tmp_path / "a.DNG.tif") - expected.astype(int)).mean() < 5


def test_a_dark_raw_is_not_taken_for_fewer_bits(tmp_path):
    dark = picture() // 16
    apply(write_dng(tmp_path / "a.dng", dark), tmp_path / "b.tif", "--strength=0")
    assert np.abs(tifffile.imread(tmp_path / "b.tif")[..., ::-1] / 257 - dark).mean() < 1


def test_heic_keeps_its_turn_and_metadata(tmp_path):
    apply(DATA / "turned.heic", tmp_path, "--strength=0")
    with Image.open(tmp_path / "turned.heic.jpg") as written:
        assert written.getexif()[Base.Make] == "Nikonos"
        assert b'xmp:Rating="4"' in written.info["xmp"]
        shown = np.asarray(ImageOps.exif_transpose(written))[..., ::-1]
    assert np.abs(shown - np.rot90(picture(), -1).astype(int)).mean() < 3


def test_10_bit_heic_keeps_its_bits_or_says_so(tmp_path):
    assert "Left out the 16 bits" in apply(DATA / "deep.heic", tmp_path / "b.jpg")
    apply(DATA / "deep.heic", tmp_path, "--format=png", "--strength=0")
    pixels = read_photo(tmp_path / "deep.heic.png").pixels
    assert pixels.dtype == np.uint16
    assert np.abs(pixels / 257 - picture()).mean() < 3


@pytest.mark.parametrize("name", ["a.dng", "a.heic"])
@pytest.mark.parametrize("share", [0, 0.1, 0.8])
def test_a_cut_file_is_refused_by_name(tmp_path, name, share):
    write_dng(tmp_path / "a.dng", picture())
    (tmp_path / "a.heic").write_bytes((DATA / "deep.heic").read_bytes())
    cut(tmp_path / name, share)
    with pytest.raises(RestoreError, match=name):
        read_photo(tmp_path / name)


def test_without_the_extra_the_other_images_are_restored(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "rawpy", None)
    (tmp_path / "in").mkdir()
    cv2.imwrite(str(tmp_path / "in/a.jpg"), picture())
    for name in "ab":
        write_dng(tmp_path / f"in/{name}.dng", picture())
    told = apply(tmp_path / "in", tmp_path / "out", status=1)
    assert "1 of 3" in told and told.count(".[photos]") == 1
    assert list(contents(tmp_path / "out")) == ["a.jpg"]
