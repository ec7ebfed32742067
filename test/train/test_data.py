import shutil

import cv2
import numpy as np
import pytest
from pictures import dive

from uw_restore_ros import RestoreError
from uw_restore_train.data.folders import scene_folds
from uw_restore_train.data.library import Folders, Library


def test_unmatched_and_unreadable_images_are_named(data_folder, tmp_path):
    pairs = shutil.copytree(data_folder / "uieb", tmp_path / "pairs")
    (pairs / "raw/03.png").write_bytes(b"not a picture")
    with pytest.raises(RestoreError, match=r"raw/03\.png"):
        scene_folds(pairs)
    (pairs / "reference/05.png").unlink()
    with pytest.raises(RestoreError, match=r"No partner for: .*raw/05\.png"):
        scene_folds(pairs)


def test_frames_of_one_scene_share_a_fold(tmp_path):
    for side in ("raw", "reference"):
        (tmp_path / side).mkdir()
        for index in range(12):
            cv2.imwrite(str(tmp_path / side / f"{index}.png"), dive()[:, index : index + 140])
    assert sorted(map(len, scene_folds(tmp_path))) == [0, 0, 0, 0, 12]


def test_the_parts_share_no_image_and_leave_none_out(data_folder):
    folders = Folders(str(data_folder), validation_fold=1)
    parts = [Library(folders, part) for part in ("training", "validation", "report")]
    assert sum(len(part.extra_pairs) for part in parts) == 20
    assert sum(len(part.outdoor) for part in parts) == 20
    assert parts[1].outdoor


def test_synthetic_dives_are_seeded_and_end_in_open_water(data_folder):
    library = Library(Folders(str(data_folder)))
    first, second = ([library.dive(np.random.default_rng(n), 48) for n in range(20)] for _ in "ab")
    assert all(np.array_equal(a.image, b.image) for a, b in zip(first, second, strict=True))
    assert any(each.open_water.any() for each in first)
    assert all((each.z[each.open_water] == each.z.max()).all() for each in first)
