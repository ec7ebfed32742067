"""Nothing of the user's is lost, and nothing unfinished is left."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import cv2
import pytest
from applying import COMMAND, apply, contents
from recordings import dive, make_bag, make_video, picture

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.tools.apply.destination import staged

JOBS = [("a.png", "out.png"), ("photos", "out"), ("a.mp4", "out.mp4"), ("bag", "out")]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos/day").mkdir(parents=True)
    for shift, name in enumerate(("a.png", "photos/a.png", "photos/day/a.png")):
        cv2.imwrite(name, picture(shift=shift))
    make_video(Path("a.mp4"))
    make_bag(Path("bag"), dive())
    return tmp_path


def assert_refused(folder, cause, *arguments):
    before = contents(folder)
    assert cause in apply(*arguments, status=1)
    assert contents(folder) == before


@pytest.mark.parametrize(("source", "output"), JOBS)
def test_an_existing_output_is_replaced_only_by_force(here, source, output):
    apply(source, output, "--strength=0")
    assert_refused(here, "--force", source, output)
    before = contents(here)
    apply(source, output, "--force")
    after = contents(here)
    assert after.keys() == before.keys()
    changed = [name for name in after if after[name] != before[name]]
    assert changed
    assert all(name.startswith("out") for name in changed)


@pytest.mark.parametrize("source", ["a.png", "photos", "a.mp4", "bag"])
def test_the_input_is_never_the_output_under_any_name(here, source):
    link = Path("link").with_suffix(Path(source).suffix)
    link.symlink_to(source)
    pairs = [(source, source), (source, link), (link, source), (source, f"photos/../{source}")]
    if link.is_file():
        os.link(source, f"hard{link.suffix}")
        pairs += [(source, f"hard{link.suffix}"), (source, "."), (source, f"none/../{source}")]
    for pair in pairs:
        assert_refused(here, "other files" if source == "bag" else "never", *pair, "--force")


def test_a_restored_bag_is_not_restored_onto_itself(here):
    apply("bag", "out")
    for source in ("out", "out/out_0.db3"):
        assert_refused(here, "never", source, "out", "--force")


def test_force_on_a_folder_replaces_only_the_outputs(here):
    Path("out/day").mkdir(parents=True)
    for name in ("out/day/a.png", "out/day/mine.png"):
        Path(name).write_bytes(b"mine")
    apply("photos", "out", "--force")
    assert Path("out/day/mine.png").read_bytes() == b"mine"
    assert cv2.imread("out/day/a.png").shape == picture().shape


def test_force_never_turns_a_folder_of_the_users_into_a_bag(here):
    make_bag(Path("recorded"), dive(), "MCAP")
    for output in ("photos", "recorded", "."):
        assert_refused(here, "folder of its own", "bag", output, "--force")
    assert_refused(here, "is a file", "bag", "a.png", "--force")
    assert_refused(here, "Leave off the .bag", "bag", "out.bag")


def test_an_output_inside_the_input_must_be_new(here):
    assert_refused(here, "never", "photos", "photos/day", "--force")
    apply("photos", "photos/restored")
    assert sorted(contents(here / "photos/restored")) == ["a.png", "day", "day/a.png"]


def test_an_output_around_the_input_cannot_land_on_it(here):
    Path("photos/day/day").mkdir()
    cv2.imwrite("photos/day/day/a.png", picture())
    assert_refused(here, "never", "photos/day", "photos", "--force")


def test_links_in_the_output_cannot_lead_to_the_input(here):
    Path("out").mkdir()
    Path("out/day").symlink_to(here / "photos")
    assert_refused(here, "never", "photos", "out", "--force")


def test_maps_collide_with_nothing(here):
    cv2.imwrite("photos/a.png.depth.png", picture())
    assert_refused(here, "Two outputs", "photos", "out", "--depth")
    assert_refused(here, "never", "photos/a.png.depth.png", "photos/a.png", "--depth", "--force")
    Path("out.png.depth.tif").touch()
    assert_refused(here, "--force", "a.png", "out.png", "--depth")


def test_a_folder_in_the_place_of_a_file_is_kept(here):
    Path("out/a.png").mkdir(parents=True)
    assert_refused(here, "is a folder", "photos", "out", "--force")


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with (
        pytest.raises(RestoreError, match="exists"),
        staged(tmp_path, [Path("a")], inputs=[], force=False) as draft,
    ):
        (draft / "a").write_bytes(b"ours")
        (tmp_path / "a").write_bytes(b"theirs")
    assert contents(tmp_path) == {"a": b"theirs"}


@pytest.mark.parametrize(("source", "output"), JOBS)
def test_a_full_disk_keeps_the_old_output(here, source, output):
    """A limit on file size fails writes as a full disk does, and needs no privileges."""
    apply(source, output)
    before, limits = contents(here), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (600, limits[1]))
    try:
        told = apply(source, output, "--force", status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"Cannot write {output}" in told
    assert contents(here) == before


@pytest.mark.parametrize(
    ("source", "output", "stop"),
    [
        ("photos", "out", signal.SIGINT),
        ("long.mp4", "out.mp4", signal.SIGTERM),
        ("long", "out", signal.SIGHUP),
        ("long.mp4", "out.mp4", signal.SIGKILL),
    ],
)
def test_an_interrupted_run_leaves_nothing_that_looks_finished(here, source, output, stop):
    if source == "photos":
        for index in range(3000):
            os.link("a.png", f"photos/{index}.png")
    elif source == "long":
        make_bag(Path(source), dive(frames=range(2000), size=(8, 8)))
    else:
        make_video(Path(source), stamps=range(3000), size=(16, 16))
    before = contents(here)
    # A test run in the background inherits ignored signals, which the command would respect.
    command = ["env", "--default-signal", *COMMAND, source, output]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 180
            while not any(here.glob(".unfinished-*/*/*")):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            process.send_signal(stop)
            told = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    if stop == signal.SIGKILL:
        assert all(
            name.startswith(".unfinished-") for name in contents(here).keys() - before.keys()
        )
    else:
        assert (process.returncode, "Traceback" in told) == (128 + stop, False)
        assert contents(here) == before
