import os

import cv2
import numpy as np
import pytest
import tifffile
from applying import apply, contents
from PIL import Image
from PIL.ExifTags import IFD, Base
from recordings import cut, make_video, picture

from uw_restore_ros import Restorer
from uw_restore_ros.media.photos.reader import read_image, read_photo


@pytest.fixture(scope="module")
def restorer():
    return Restorer(backend="cpu", threads=1)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels)[1])
    return path


def test_a_turned_photo_is_restored_upright_and_keeps_exif_and_alpha(tmp_path, restorer):
    exif = Image.Exif()
    exif[Base.Orientation], exif[Base.Model] = 6, "V"
    Image.fromarray(np.dstack([picture(), picture()[..., 0]])).save(tmp_path / "a.png", exif=exif)
    apply(tmp_path / "a.png", tmp_path / "new/b.png")
    before, after = read_photo(tmp_path / "a.png"), read_photo(tmp_path / "new/b.png")
    assert np.array_equal(after.pixels, restorer.restore(before.pixels).image)
    assert not np.array_equal(after.pixels, before.pixels)
    assert np.array_equal(after.alpha, before.alpha)
    assert after.exif == before.exif


@pytest.mark.parametrize("name", ["a.png", "a.TIF"])
@pytest.mark.parametrize("shape", [(31, 17, 3), (31, 17), (1, 1, 3)])
def test_strength_0_gives_16_bits_back_exactly(tmp_path, name, shape):
    pixels = np.random.default_rng(0).integers(0, 65536, shape, np.uint16)
    (tmp_path / "out").mkdir()
    apply(save(tmp_path / name, pixels), tmp_path / "out", "--strength=0")
    assert np.array_equal(read_photo(tmp_path / "out" / name).pixels, pixels)


def test_a_folder_is_mirrored_past_strays_and_bad_files(tmp_path):
    good = [
        "Plongée [red]1/IMG 01.JPG",
        "a.jpg",
        "a.png",
        "x/y/z.webp",
        os.fsdecode(b"caf\xe9.tif"),
    ]
    for name in [*good, "bad/cut.jpg"]:
        save(tmp_path / "in" / name, picture())
    cut(tmp_path / "in/bad/cut.jpg", 0.7)
    for stray in ("notes.txt", "._a.jpg", "log.bag"):
        (tmp_path / "in" / stray).write_text("stray")
    told = apply(tmp_path / "in", tmp_path / "out", status=1)
    written = [name for name, data in contents(tmp_path / "out").items() if data]
    assert sorted(written) == sorted(good)
    assert all(
        text in told
        for text in ("5 of 6", "Passed over 3", "notes.txt", "log.bag", "cut.jpg", "100%")
    )


@pytest.mark.parametrize("options", [["--depth"], ["--format=png"]])
def test_one_long_name_costs_no_other_file(tmp_path, options):
    for name in ("a.jpg", "b" * 250 + ".jpg", "c.jpg"):
        save(tmp_path / "in" / name, picture())
    make_video(tmp_path / "in" / ("d" * 250 + ".avi"))
    told = apply(tmp_path / "in", tmp_path / "out", *options, status=1)
    assert told.count("too long") == 2
    assert {name[0] for name in contents(tmp_path / "out")} >= {"a", "c"}


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    save(tmp_path / "home/a.png", picture())
    apply("~/a.png", "~/b.png", "--mask=~/a.png", "--save-water=~/site.yaml")
    assert sorted(contents(tmp_path)) == ["home", "home/a.png", "home/b.png", "home/site.yaml"]


@pytest.mark.parametrize("size", [(9248, 6944), (11648, 8736)])
def test_the_photos_of_phones_and_large_backs_are_read(tmp_path, size):
    Image.new("L", size).save(tmp_path / "a.jpg")
    assert read_photo(tmp_path / "a.jpg").pixels.shape == size[::-1]


def test_depth_and_backscatter_are_written_beside(tmp_path, restorer):
    apply(save(tmp_path / "a.png", picture()), tmp_path / "b.jpg", "--depth", "--backscatter")
    result = restorer.restore(picture())
    assert np.allclose(tifffile.imread(tmp_path / "b.jpg.depth.tif"), result.depth)
    assert np.array_equal(read_image(tmp_path / "b.jpg.backscatter.png"), result.backscatter)
    assert read_image(tmp_path / "b.jpg.depth.png").shape[:2] == result.depth.shape


@pytest.mark.parametrize(("maps", "rows"), [([], 1), (["--depth", "--backscatter"], 2)])
def test_side_by_side(tmp_path, restorer, maps, rows):
    apply(save(tmp_path / "a.png", picture()), tmp_path / "b.png", "--side-by-side", *maps)
    view = read_image(tmp_path / "b.png")
    assert view.shape == (48 * rows, 128, 3)
    pair = np.hstack([picture(), restorer.restore(picture()).image])
    assert np.array_equal(view[30:48], pair[30:])
    assert sorted(contents(tmp_path)) == ["a.png", "b.png"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.jpg", "b.jpg"], "does not exist"),
        (["notes.txt", "b.jpg"], "is not named as an image"),
        (["a.jpg", "b.mp4"], "must end in"),
        (["empty", "out"], "holds no images"),
        (["a.jpg", "b.jpg", "--survey"], "for a folder"),
        (["a.jpg", "b.jpg", "--every=1"], "a video"),
        (["a.jpg", "b.jpg", "--topic=/a"], "for a bag"),
        (["a.jpg", "new/b.jpg", "--model=nothing"], "nothing"),
        (["wide.png", "new/b.webp"], "side over"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.jpg", picture())
    save(tmp_path / "wide.png", picture(2, 17000))
    (tmp_path / "notes.txt").touch()
    (tmp_path / "empty").mkdir()
    before = contents(tmp_path)
    assert cause in apply(*arguments, status=1)
    assert contents(tmp_path) == before


def test_a_real_27_megapixel_still(tmp_path, test_data):
    apply(test_data / "large/seabed.jpg", tmp_path)
    with Image.open(test_data / "large/seabed.jpg") as a, Image.open(tmp_path / "seabed.jpg") as b:
        before, after = a.getexif(), b.getexif()
        assert (b.size, dict(after)) == (a.size, dict(before))
        assert after.get_ifd(IFD.Exif) == before.get_ifd(IFD.Exif)
        assert before.get_ifd(IFD.IFD1)  # the raw picture's thumbnail
        assert not after.get_ifd(IFD.IFD1)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("bits", [10, 12])
def test_low_bits_are_recognised_unless_stated(tmp_path, name, bits):
    source = save(tmp_path / name, np.uint16(picture() * ((2**bits - 1) / 255) + 0.5))
    assert f"low {bits} of 16" in apply(source, tmp_path / "seen.png", "--strength=0")
    assert np.array_equal(read_image(tmp_path / "seen.png"), picture())
    assert np.array_equal(read_image(source), picture())
    assert "of 16" not in apply(source, tmp_path / "stated.png", "--strength=0", "--bits=16")
    assert np.array_equal(read_photo(tmp_path / "stated.png").pixels, read_photo(source).pixels)


@pytest.mark.parametrize(("bits", "told"), [(12, "low 12 of 16"), (16, "taken for dark")])
def test_a_dark_photo_gets_the_depth_of_its_cameras_others(tmp_path, bits, told):
    save(tmp_path / "in/a.png", picture().astype(np.uint16))
    save(tmp_path / "in/b.png", picture().astype(np.uint16) << bits - 8)
    save(tmp_path / "in/other camera.png", picture(20, 30).astype(np.uint16) * 4)
    assert told in apply(tmp_path / "in", tmp_path / "out", "--strength=0", "--survey")
    dark, other = (read_photo(tmp_path / "out" / n).pixels for n in ("a.png", "other camera.png"))
    assert np.allclose(dark, picture() * (65535 / (2**bits - 1)), atol=1)
    assert np.allclose(other / 257, picture(20, 30), atol=1)


def test_clarity_and_a_mask_reach_the_restorer(tmp_path):
    mask = np.full((30, 40), 255, np.uint8)
    mask[:10] = 0
    options = "--clarity=0.7", "--mask", save(tmp_path / "mask.png", mask)
    apply(save(tmp_path / "a.png", picture()), tmp_path / "b.png", *options)
    expected = Restorer(clarity=0.7, mask=mask).restore(picture()).image
    assert np.array_equal(read_image(tmp_path / "b.png"), expected)
    assert not np.array_equal(expected, Restorer(clarity=0.7).restore(picture()).image)
