"""What a still holds besides pixels, as ExifTool and tifffile write and read it."""

import json
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from applying import apply, tool
from pictures import dive
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo
from recordings import picture

from uw_restore_ros import Restorer
from uw_restore_ros.media.photos.reader import read_image, read_photo
from uw_restore_ros.media.photos.xmp import with_record


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tagged(name, *tags):
    cv2.imwrite(name, picture())
    tool("exiftool", "-q", "-overwrite_original", *tags, name)
    return name


def tags_of(name):
    return json.loads(tool("exiftool", "-j", "-G0", name))[0]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("jpg", "jpg"),
        ("jpg", "png"),
        ("jpg", "tif"),
        ("tif", "tif"),
        ("tif", "jpg"),
        ("png", "png"),
    ],
)
def test_xmp_iptc_and_comments_are_kept_and_the_settings_recorded(a, b):
    tags = (
        "-XMP-dc:Title=Épave <1>",
        "-IPTC:Keywords=wreck",
        "-IPTC:By-line=ROV 2",
        "-EXIF:Make=Nikonos",
    )
    source = tagged(f"a.{a}", *tags, *["-Comment=Dive 7"] * (a != "tif"))
    assert "Left out" not in apply(source, f"b.{b}", "--clarity=0.25")
    found = tags_of(f"b.{b}")
    assert (found["XMP:Title"], found["EXIF:Make"]) == ("Épave <1>", "Nikonos")
    assert (found["IPTC:Keywords"], found["IPTC:By-line"]) == ("wreck", "ROV 2")
    assert (found["XMP:Restoration_model"], found["XMP:Clarity"]) == ("hybrur-rt", 0.25)
    assert a == "tif" or "Dive 7" in found.values()
    assert "ExifTool:Warning" not in found or b == "png"


def test_what_a_format_cannot_hold_is_named():
    source = tagged("a.jpg", "-XMP-dc:Title=Wreck", "-IPTC:Keywords=wreck", "-Comment=Dive 7")
    told = apply(source, "b.webp")
    assert "the IPTC of a.jpg" in told and "the comment of a.jpg" in told
    assert tags_of("b.webp")["XMP:Title"] == "Wreck"
    assert "the XMP of a.jpg" in apply(source, "b.bmp")


def test_a_16_bit_png_keeps_its_text():
    cv2.imwrite("a.png", picture().astype(np.uint16) * 257)
    tool("exiftool", "-q", "-PNG:Author=ROV 2", "-XMP-dc:Title=Wreck", "a.png")
    apply("a.png", "b.png")
    assert (tags_of("b.png")["PNG:Author"], tags_of("b.png")["XMP:Title"]) == ("ROV 2", "Wreck")


@pytest.mark.parametrize("order", ["II", "MM"])
def test_the_stale_thumbnail_is_dropped_and_nothing_else_moves(order):
    cv2.imwrite("small.jpg", picture(12, 16))
    tagged("a.jpg", f"-ExifByteOrder={order}", "-Make=Nikonos", "-ThumbnailImage<=small.jpg")
    apply("a.jpg", "b.jpg")
    assert "EXIF:ThumbnailImage" in tags_of("a.jpg")
    assert "EXIF:ThumbnailImage" not in tags_of("b.jpg")
    assert Path("small.jpg").read_bytes()[-60:] not in Path("b.jpg").read_bytes()
    before, after = (read_photo(Path(name)).exif for name in ("a.jpg", "b.jpg"))
    assert (len(after), after.index(b"Nikonos")) == (len(before), before.index(b"Nikonos"))


def test_a_record_replaces_the_last_and_stays_text():
    hostile = '"/><a b="&'
    xmp = with_record(with_record(b"", {"model": "first"}), {"model": hostile})
    Image.new("RGB", (8, 8)).save("a.jpg", xmp=xmp)
    assert tags_of("a.jpg")["XMP:Model"] == hostile
    assert b"first" not in xmp


def test_a_turned_tiff_is_not_turned_again_by_its_xmp():
    tagged("a.tif", "-n", "-IFD0:Orientation=6", "-XMP-tiff:Orientation=6")
    apply("a.tif", "b.tif", "--strength=0")
    assert np.array_equal(read_image(Path("b.tif")), np.rot90(picture(), -1))


def test_a_geotiff_keeps_its_place_and_its_empty_margin():
    geotags = [
        (33550, "d", 3, (0.01, 0.01, 0.0)),
        (33922, "d", 6, (0.0, 0.0, 0.0, 500123.456789, 6543210.987654, 0.0)),
        (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)),
        (34736, "d", 1, (298.257223563,)),
        (34737, "s", 0, "WGS 84 / UTM zone 33N|"),
        (42113, "s", 0, "255"),
    ]
    rgb = picture()[..., ::-1].copy()
    rgb[:5] = 255
    tifffile.imwrite("a.tif", rgb, extratags=geotags, compression="zlib")
    apply("a.tif", "b.tif")
    with tifffile.TiffFile("a.tif") as a, tifffile.TiffFile("b.tif") as b:
        for code, *_ in geotags:
            before, after = (file.pages[0].tags[code] for file in (a, b))
            assert (after.value, after.dtype) == (before.value, before.dtype)
        assert (b.asarray()[:5] == 255).all()
    assert "the GeoTIFF tags of a.tif" in apply("a.tif", "b.png")


def linear_profile():
    """sRGB's, with the curve that its three channels share made a gamma of 1."""
    data = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    struct.pack_into(">4s4xH2xI", data, data.index(b"para"), b"para", 0, 1 << 16)
    return bytes(data)


def linear(bgr):
    coded = bgr / 255
    light = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    return np.uint16(light * 65535 + 0.5)


@pytest.mark.parametrize("told_by", ["profile", "option"])
def test_a_linear_tiff_is_restored_like_its_twin_and_stays_linear(told_by):
    profile = linear_profile() if told_by == "profile" else None
    options = ["--linear"] * (told_by == "option")
    tifffile.imwrite("a.tif", linear(dive())[..., ::-1], iccprofile=profile)
    twin = Restorer(backend="cpu").restore(dive()).image
    for output in ("b.tif", "b.png", "b.jpg"):
        apply("a.tif", output, *options)
    assert np.abs(tifffile.imread("b.tif")[..., ::-1] - linear(twin).astype(int)).mean() < 200
    assert read_photo(Path("b.tif")).colour_profile == (profile or b"")
    assert np.abs(read_image(Path("b.png")) - twin.astype(int)).mean() < 1
    assert np.abs(cv2.imread("b.jpg") - twin.astype(int)).mean() < 4
    apply("a.tif", "same.tif", "--strength=0", *options)
    assert np.array_equal(tifffile.imread("same.tif"), tifffile.imread("a.tif"))


def test_a_png_with_a_gamma_of_1_is_linear():
    chunks = PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    Image.new("L", (4, 4), 128).save("a.png", pnginfo=chunks)
    assert (read_image(Path("a.png")) == 188).all()
