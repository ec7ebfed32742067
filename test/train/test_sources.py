import json
import shutil

import cv2
import numpy as np
import pytest
import yaml
from pictures import dive
from training import brief, recipe

from uw_restore_ros import RestoreError
from uw_restore_train.data.depth import load_depth
from uw_restore_train.data.library import Library
from uw_restore_train.recipes import hybrur_rt
from uw_restore_train.settings import resolve
from uw_restore_train.stages.stage import Run, train

RAMP = np.tile(np.linspace(1000, 4000, 300)[:, None], 400)  # millimetres; the top is nearest


def library(root, sources):
    layer = {"data": {"root": str(root), "sources": yaml.safe_load(sources)}}
    return Library(resolve("hybrur-rt", [layer]).data)


def survey(folder, count=1):
    """16-bit depth with a gap."""
    depth = RAMP.astype(np.uint16)
    depth[200:260, 100:200] = 0
    for side in ("raw", "depth"):
        (folder / side).mkdir(parents=True)
    for index in range(count):
        cv2.imwrite(str(folder / f"raw/{index}.jpg"), dive(90, 160)[:, 4 * index :][:, :120])
        cv2.imwrite(str(folder / f"depth/{index}.png"), depth)
    return folder


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("underwater/ruie: {kind: unpaired, role: varied, weight: 3}", 15 + 45),
        ("lsui/raw/: {kind: unpaired, weight: 0.2}", 15 + 3),
        ("2026: {kind: unpaired, folder: uieb}", 15 + 15),  # its references are left out
        ("[{folder: lsui/raw, kind: unpaired}]", 15 + 15),
        ("{underwater/uieb: {weight: 0}, lsui/raw: {kind: unpaired}}", 15),
    ],
)
def test_a_source_is_one_line_and_counts_by_its_weight(data_folder, line, count):
    assert len(library(data_folder, line).underwater) == count


def test_pairs_count_by_their_weight(data_folder):
    assert len(library(data_folder, "mine: {kind: pairs, folder: lsui, weight: 2}").pairs) == 60


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mine: {kind: pairs}", "mine has no folder"),
        ("mine: {weight: 2}", "mine.kind must be one of pairs, unpaired, rgbd, air"),
        ("mine: pairs", "FOLDER: {kind"),
        ("uieb: {wieght: 2}", "no setting 'data.sources.uieb.wieght'"),
        ("uieb: {weight: -1}", "from 0 to 100"),
        ("uieb: {role: turbid}", "role must be one of"),
        ("uieb: {depth: nyu_depth}", "depth is only for"),
        ("underwater/uieb: {weight: 0}", "kind unpaired in the role varied"),
    ],
)
def test_a_bad_source_is_named(data_folder, line, cause):
    with pytest.raises(RestoreError, match=cause):
        _ = library(data_folder, line).underwater


def test_the_first_releases_folder_settings_still_name_folders(data_folder):
    old = ["data.pairs=lsui", "data.underwater=[uieb/raw,lsui/raw]", "data.indoor_depth=air/bsds"]
    sources = Library(recipe("hybrur-rt", data_folder, *old).data).sources
    assert sources["uieb"].folder == str(data_folder / "lsui")
    assert sources["air/nyu"].depth == str(data_folder / "air/bsds")
    assert [each.role for each in sources.values()].count("varied") == 2


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.npy"])
def test_depth_keeps_its_levels_and_its_gaps(tmp_path, name):
    depth = RAMP.astype(np.uint16) if name == "a.png" else np.float32(RAMP / 1000)
    depth[100:200, 100:200] = 0 if name == "a.png" else np.nan
    (np.save if name == "a.npy" else cv2.imwrite)(str(tmp_path / name), depth)
    loaded = load_depth(tmp_path / name)
    assert len(np.unique(loaded[:, 0])) == 256
    assert (loaded[128, 128], loaded[loaded > 0].min()) == (0, pytest.approx(1, abs=0.01))


def test_a_colour_map_is_no_depth(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), dive())
    with pytest.raises(RestoreError, match="grey image of depth"):
        load_depth(tmp_path / "a.png")


def test_a_gap_in_a_rooms_depth_lies_as_far_as_what_is_round_it(data_folder, tmp_path):
    line = f"rooms: {{kind: air, role: indoor, folder: {survey(tmp_path / 'rooms')}}}"
    assert library(data_folder, line).indoor_depth[-1][196, 128] == pytest.approx(3.3, abs=0.35)


def test_measured_depth_teaches_both_scene_networks(
    data_folder, tiny_dinov2, tmp_path, monkeypatch
):
    """It is upside down, so nothing else could have taught it."""

    def first_two(name, *arguments):
        if name in ("teacher", "scene"):
            train(name, *arguments)

    monkeypatch.setattr(hybrur_rt, "train", first_two)
    root = shutil.copytree(
        data_folder,
        tmp_path / "data",
        ignore=lambda _, names: sorted(names)[9:] if "00.png" in names else [],
    )
    survey(root / "survey", 3)
    small = ["teacher.dives=1", "scene.dives=1", "scene.backbone=''", "teacher.bfloat16=false"]
    small += ["teacher.measured=1", "scene.measured=1", "scene.synthetic=0", "scene.air=0"]
    small += [f"teacher.backbone={tiny_dinov2}", "data.sources.survey={kind: rgbd}"]
    settings = recipe(
        "hybrur-rt", root, *small, *brief("teacher", steps=10), *brief("scene", steps=30)
    )
    settings.trained(Run(tmp_path, 0, settings.machine))
    for stage in ("teacher", "scene"):
        assert json.loads((tmp_path / f"{stage}.json").read_text())["measured_rank"] > 0.6
