import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import GPS, IFD, Base
from recordings import cut, picture

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.reader import Photo, list_images, read_image, read_photo
from uw_restore_ros.media.photos.writer import write_photo

BGR = picture()
RGB = Image.fromarray(BGR[..., ::-1])
DEEP = BGR.astype(np.uint16) * 256 + np.arange(64, dtype=np.uint16)[:, None]


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif[Base.Make], exif[Base.Orientation] = "Nikonos", orientation
    exif[IFD.Exif] = {Base.FocalLength: 15.0, Base.DateTimeOriginal: "2024:05:06 07:08:09"}
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (47.0, 36.0, 27.5)}
    return exif.tobytes()


def assert_camera_exif(exif):
    assert exif[Base.Make] == "Nikonos"
    assert exif.get_ifd(IFD.Exif)[Base.FocalLength] == 15
    assert exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] == (47, 36, 27.5)


def shown(path):
    with path.open("rb") as file:
        return np.asarray(ImageOps.exif_transpose(Image.open(file)).convert("RGB"))[..., ::-1]


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp"])
def test_pictures_are_upright_and_exif_survives_every_format(tmp_path, ending, orientation):
    source = tmp_path / f"in.{ending}"
    RGB.save(source, exif=camera_exif(orientation))
    photo = read_photo(source)
    assert np.array_equal(photo.pixels, shown(source))
    for output in (tmp_path / f"out.{other}" for other in ("jpg", "png", "tif", "webp")):
        write_photo(output, photo)
        assert distance(shown(output), photo.pixels) < 2
        with Image.open(output) as written:
            assert_camera_exif(written.getexif())


def test_a_jpeg_keeps_its_sensor_layout_exif_bytes_and_colour_profile(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    RGB.save(tmp_path / "a.jpg", exif=camera_exif(6), icc_profile=profile)
    write_photo(tmp_path / "b.jpg", read_photo(tmp_path / "a.jpg"))
    with Image.open(tmp_path / "b.jpg") as written:
        assert written.size == RGB.size
        assert (written.info["exif"], written.info["icc_profile"]) == (camera_exif(6), profile)


@pytest.mark.parametrize("ending", ["png", "tif"])
@pytest.mark.parametrize("kind", ["grey", "colour", "alpha"])
def test_16_bits_and_exif_are_kept_together(tmp_path, ending, kind):
    pixels = DEEP[..., 0].copy() if kind == "grey" else DEEP
    alpha = DEEP[..., 1].copy() if kind == "alpha" else None
    path = tmp_path / f"a.{ending}"
    write_photo(path, Photo(pixels, alpha, camera_exif(6), 6))
    photo = read_photo(path)
    assert photo.pixels.dtype == np.uint16
    assert np.array_equal(photo.pixels, pixels)
    assert np.array_equal(photo.alpha, alpha)
    with Image.open(path) as written:
        assert_camera_exif(written.getexif())


@pytest.mark.parametrize(
    "layout", [{"compression": "zlib"}, {"byteorder": ">"}, {"tile": (16, 16)}]
)
def test_16_bit_tiffs_of_other_programs(tmp_path, layout):
    rgb = DEEP[..., ::-1]
    tifffile.imwrite(tmp_path / "a.tif", rgb, photometric="rgb", **layout)
    write_photo(tmp_path / "b.tif", read_photo(tmp_path / "a.tif"))
    assert np.array_equal(tifffile.imread(tmp_path / "b.tif"), rgb)


def test_16_bits_are_scaled_where_the_format_has_8(tmp_path):
    write_photo(tmp_path / "a.jpg", Photo(DEEP, alpha=DEEP[..., 0]))
    assert distance(shown(tmp_path / "a.jpg"), BGR) < 2


@pytest.mark.parametrize(
    ("mode", "ending"),
    [(mode, "png") for mode in ("1", "L", "LA", "P", "RGBA")]
    + [("L", "jpg"), ("CMYK", "jpg"), ("RGBA", "webp"), ("LA", "tif"), ("RGBA", "tif")],
)
def test_grey_palette_and_alpha(tmp_path, mode, ending):
    source, output = tmp_path / f"a.{ending}", tmp_path / f"b.{ending}"
    original = RGB.convert(mode)
    if mode.endswith("A"):
        original.putalpha(RGB.getchannel("G"))
    original.save(source)
    assert np.array_equal(read_image(source), shown(source))
    write_photo(output, read_photo(source))
    assert distance(shown(output), shown(source)) < 2
    with Image.open(output) as written:
        assert written.mode == {"1": "L", "P": "RGB", "CMYK": "RGB"}.get(mode, mode)
        if mode.endswith("A"):
            assert np.array_equal(written.getchannel("A"), BGR[..., 1])


@pytest.mark.parametrize("ending", ["jpg", "tif", "png"])
def test_faulty_exif_does_not_cost_the_picture(tmp_path, ending):
    RGB.save(tmp_path / "a.jpg", exif=b"Exif\0\0not a tag")
    write_photo(tmp_path / f"b.{ending}", read_photo(tmp_path / "a.jpg"))
    assert distance(read_image(tmp_path / f"b.{ending}"), BGR) < 3


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "deep.png", "deep.tif"])
@pytest.mark.parametrize("share", [0, 0.02, 0.7])
def test_a_cut_file_is_refused_by_name(tmp_path, name, share):
    cv2.imwrite(str(tmp_path / name), DEEP if "deep" in name else BGR)
    cut(tmp_path / name, share)
    with pytest.raises(RestoreError, match=name):
        read_photo(tmp_path / name)


def test_what_would_be_misread_is_refused(tmp_path):
    Image.new("1", (13000, 13000)).save(tmp_path / "huge.png")
    Image.new("F", (8, 8)).save(tmp_path / "float.tif")
    RGB.save(tmp_path / "stack.tif", save_all=True, append_images=[RGB])
    tifffile.imwrite(tmp_path / "planes.tif", DEEP.T, photometric="rgb", planarconfig="separate")
    causes = {
        "huge.png": "megapixels",
        "float.tif": "32-bit",
        "stack.tif": "several pictures",
        "planes.tif": "interleaved",
    }
    for name, cause in causes.items():
        with pytest.raises(RestoreError, match=cause):
            read_photo(tmp_path / name)


def test_a_tiff_may_hold_a_preview(tmp_path):
    RGB.save(tmp_path / "a.tif", save_all=True, append_images=[RGB.resize((8, 6))])
    assert np.array_equal(read_image(tmp_path / "a.tif"), BGR)


def test_listing_follows_links_but_not_loops_or_hidden_names(tmp_path):
    for name in (
        "in/b.JPG",
        "in/day/a.png",
        "in/._b.JPG",
        "in/.trash/c.png",
        "in/x.txt",
        "far/d.tif",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in/linked").symlink_to(tmp_path / "far")
    (tmp_path / "in/day/loop").symlink_to(tmp_path / "in")
    found = [str(path.relative_to(tmp_path / "in")) for path in list_images(tmp_path / "in")]
    assert found == ["b.JPG", "day/a.png", "linked/d.tif"]
