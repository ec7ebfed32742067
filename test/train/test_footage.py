import cv2
import numpy as np
import pytest
import recordings

from uw_restore_ros import RestoreError
from uw_restore_train.data.footage import Case, find_footage


def save(folder, *names):
    for index, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / name), np.full((8, 8, 3), index, np.uint8))
    return [folder / name for name in names]


def two_cameras():
    for topic, time, message in recordings.dive():
        yield topic, time, message
        if topic == "/cam/image_raw":
            yield (
                "/down/image_raw",
                time,
                recordings.image(recordings.ROS2, 0, recordings.picture(20, 30)),
            )


def test_it_is_spread_over_its_length(tmp_path):
    save(tmp_path, *(f"{index:02}.png" for index in range(50)))
    taken = [frame[0, 0, 0] for frame in find_footage(tmp_path).frames(10)]
    assert (len(taken), taken[0]) == (10, 0)
    assert np.diff([*taken, 50]).max() <= 8


def test_a_folder_of_videos_bags_and_stills(tmp_path):
    save(tmp_path, "stills/a.jpg", "runs/adapt/before-and-after.png")
    recordings.make_bag(tmp_path / "day 1", two_cameras())
    recordings.make_ros1_bag(tmp_path / "old.bag", recordings.dive(recordings.ROS1, size=(24, 32)))
    recordings.make_video(tmp_path / "GOPR0001.MP4", size=(32, 48))
    (tmp_path / "._GOPR0001.MP4").write_bytes(b"from macOS")
    heights = [len(frame) for frame in find_footage(tmp_path).frames(12)]
    assert heights == [8] + [24] * 3 + [48] * 3 + [32] * 3


def test_a_topic_chooses_the_camera(tmp_path):
    recordings.make_bag(tmp_path / "bag", two_cameras())
    assert len(find_footage(tmp_path, "/down/image_raw").frames(1)[0]) == 20
    with pytest.raises(RestoreError, match="Image topics: /cam/image_raw"):
        find_footage(tmp_path / "bag", "/up").frames(1)


def test_references_and_depth_are_never_taken_for_footage(tmp_path):
    names = "dive/Raw/a.JPG", "dive/Reference/a.png", "dive/depth/a_depth.png", "dive/mask/a.png"
    raw, reference, depth, _, loose = save(tmp_path, *names, "b.png")
    footage = find_footage(tmp_path)
    assert footage.stills == [Case(loose), Case(raw, reference, depth)]
    assert (len(footage.frames(9)), len(footage.pairs(9))) == (1, 1)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["input/a.png", "reference/a.png"], "no images in a raw/ beside it"),
        (["raw/a.png", "raw/a.jpg", "reference/a.png"], "would have one partner"),
        ([], "no images, no videos and no bag"),
    ],
)
def test_a_layout_that_is_not_clear_is_refused(tmp_path, names, cause):
    save(tmp_path, *names)
    with pytest.raises(RestoreError, match=cause):
        find_footage(tmp_path)


def test_a_real_bag(test_data):
    frames = find_footage(test_data / "bags/compressed.bag").frames(4)
    assert frames
    assert all(frame.dtype == np.uint8 and min(frame.shape[:2]) <= 256 for frame in frames)
