"""Surveys, water files, the grey card and known depth."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from applying import apply, contents
from pictures import dive, dive_range
from PIL import Image
from PIL.ExifTags import Base
from recordings import dive as bag_dive
from recordings import make_bag, read_bag

from uw_restore_ros import Restorer
from uw_restore_ros.engine.rays import obliquity
from uw_restore_ros.engine.water_file import read_water
from uw_restore_ros.media.photos.reader import read_image
from uw_restore_ros.media.video.reader import read_frames
from uw_restore_ros.media.video.writer import write_video

BLUE = [dive()[:, shift : shift + 128] for shift in (0, 16, 32)]
GREEN = [cv2.transform(one, np.diag([0.5, 1.1, 1])) for one in BLUE]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


@pytest.fixture(scope="module")
def restorer():
    return Restorer(backend="cpu", threads=1)


def save(pictures, prefix=""):
    for index, pixels in enumerate(pictures):
        cv2.imwrite(f"in/{prefix}{index}.png", pixels)


def assert_restored_with(restorer, water, pictures, prefix=""):
    for index, pixels in enumerate(pictures):
        expected = restorer.restore(pixels, water=water).image
        assert cv2.absdiff(read_image(Path(f"out/{prefix}{index}.png")), expected).max() <= 1


def test_a_survey_shares_one_water_estimate(restorer):
    save(BLUE)
    Path("in/bad.png").touch()
    assert "waters" not in apply("in", "out", "--survey", status=1)
    assert_restored_with(restorer, restorer.survey(BLUE), BLUE)
    assert not np.array_equal(read_image(Path("out/0.png")), restorer.restore(BLUE[0]).image)


def test_two_dives_in_one_folder_keep_their_own_waters(restorer):
    save(BLUE[:2], "blue")
    save(GREEN, "green")
    told = apply("in", "out", "--survey", "--save-water=site.yaml")
    assert "2 waters" in told and "which alone is saved: in/green0.png" in told
    assert_restored_with(restorer, restorer.survey(BLUE[:2]), BLUE[:2], "blue")
    assert_restored_with(restorer, restorer.survey(GREEN), GREEN, "green")
    assert np.allclose(read_water("site.yaml", restorer.model), restorer.survey(GREEN))


def test_a_surveyed_video_changes_its_water_at_the_cut(restorer):
    write_video(Path("a.mp4"), [BLUE[0]] * 52 + [GREEN[0]] * 98)  # every third frame is surveyed
    assert "a.mp4 from 1.8 s" in apply("a.mp4", "b.mp4", "--survey", "--smoothing=10", "--crf=4")
    raw, written = ([bgr for _, bgr in read_frames(Path(name))] for name in ("a.mp4", "b.mp4"))
    for index in 51, 52, 53, 149:
        expected = restorer.restore(raw[index]).image
        assert np.abs(cv2.mean(written[index]) - np.array(cv2.mean(expected))).max() < 3


def test_saved_water_restores_every_kind_of_input(restorer):
    save(GREEN[:1], "green")
    apply("in/green0.png", "green.png", "--save-water", "site.yaml")
    water = restorer.survey(GREEN[:1])
    save(BLUE)
    apply("in", "out", "--water=site.yaml")
    assert_restored_with(restorer, water, BLUE)

    write_video(Path("a.mp4"), BLUE[:1])
    apply("a.mp4", "b.mp4", "--water=site.yaml")
    frame = next(read_frames(Path("a.mp4")))[1]
    held, own = (cv2.mean(restorer.restore(frame, water=one).image) for one in (water, None))
    written = np.array(cv2.mean(next(read_frames(Path("b.mp4")))[1]))
    assert np.abs(written - held).max() < 3 < np.abs(written - own).max()

    make_bag(Path("bag"), bag_dive())
    apply("bag", "own", "--save-water=bag.yaml")
    apply("bag", "held", "--water=site.yaml", "--save-water=again.yaml")
    assert read_bag(Path("own"))[1] != read_bag(Path("held"))[1]
    assert Path("again.yaml").read_text() == Path("site.yaml").read_text()
    assert not np.allclose(read_water("bag.yaml", restorer.model), water)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--save-water=mine.yaml"], "--force"),
        (["--save-water=in/0.png", "--force"], "named as a recording"),
        (["--water=mine.yaml"], "not written by --save-water"),
        (["--water=mine.yaml", "--save-water=mine.yaml", "--force"], "never overwritten"),
        (["--water=mine.yaml", "--survey"], "Leave one out"),
        (["--grey-card=0.png"], "IMAGE:X,Y,WIDTH,HEIGHT"),
        (["--grey-card=none.png:1,1,4,4"], "none.png"),
        (["--grey-card=0.png:120,1,40,4"], "does not lie within"),
        (["--known=in"], "folder of its own"),
        (["--known=."], "no depth map for any"),
        (["--known=none"], "Cannot read the folder"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(tmp_path, options, cause):
    save(BLUE[:1])
    Path("mine.yaml").write_text("mine")
    before = contents(tmp_path)
    assert cause in apply("in", "out", *options, status=1)
    assert contents(tmp_path) == before


def test_a_grey_card_sets_the_white_of_the_whole_survey():
    pictures = [one.copy() for one in BLUE]
    for one in pictures:
        one[90:110, 50:70] = 150, 140, 80
    save(pictures)
    apply("in", "plain", "--survey")
    apply("in", "out", "--grey-card", "1.png:54,94,12,12")
    for index in range(3):
        plain, card = (cv2.imread(f"{out}/{index}.png")[100, 60] for out in ("plain", "out"))
        assert np.ptp(card) <= (2 if index == 1 else 10) < np.ptp(plain)


@pytest.mark.parametrize(
    ("name", "share", "bound"),
    [("0.png", 0.02, 0.08), ("0.jpg.tif", 1, 0.01), ("0_depth.npy", 0.02, 0.08)],
)
@pytest.mark.parametrize("turned", [False, True])
def test_depth_maps_give_dense_metres_along_the_axis(name, share, bound, turned):
    depth = np.float32(3 * dive_range() / np.median(dive_range()) / obliquity(160, 120))
    rgb, exif = dive()[..., ::-1], Image.Exif()
    if turned:
        rgb, depth, exif[Base.Orientation] = np.rot90(rgb), np.rot90(depth), 6
    Image.fromarray(rgb).save("in/0.jpg", exif=exif, quality=95)
    cv2.imwrite("in/1.png", dive())
    sparse = depth * (np.random.default_rng(0).random(depth.shape) < share)
    Path("in/depth").mkdir()
    if name.endswith(".npy"):
        np.save(f"in/depth/{name}", np.where(sparse, sparse, np.nan))
    else:
        cv2.imwrite(f"in/depth/{name}", np.uint16(1000 * sparse) if ".png" in name else sparse)
    assert "no metres, for in/1.png" in apply("in", "out", "--known=in/depth")
    assert sorted(contents(Path("out"))) == ["0.jpg", "0.jpg.metres.tif", "1.png"]
    error = np.abs(tifffile.imread("out/0.jpg.metres.tif") / depth - 1)
    assert np.isfinite(error).mean() > 0.5
    assert np.nanmedian(error) < bound


@pytest.mark.parametrize(
    ("depth", "cause"),
    [(np.ones((120, 128), np.uint8), "is no depth map"), (np.ones((60, 128), np.uint16), "shape")],
)
def test_a_bad_depth_map_costs_only_the_metres(depth, cause):
    save(BLUE[:1])
    Path("maps").mkdir()
    cv2.imwrite("maps/0.png", depth)
    assert cause in apply("in", "out", "--known=maps", status=1)
    assert list(contents(Path("out"))) == ["0.png"]
