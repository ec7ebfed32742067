"""What the default model adds to the node: haze, open water, clarity, a mask and fading."""

import cv2
import numpy as np
from pictures import dive
from rig import OK, WARN, image, pixels
from std_msgs.msg import Float32

from uw_restore_ros import Restorer

PARAMETERS = {"model": "hybrur-rt", "smoothing": 0.0}
SCENE = dive(360, 640)
SCENE[:90] = (150, 115, 15)


def test_the_topics_hold_what_the_library_gives(running):
    hazes, expected = running.listen("water/haze", kind=Float32), Restorer().restore(SCENE)
    topics = "depth/open_water", "depth/relative", "depth/preview", "backscatter/image"
    water, depth, *light = running.exchange(running.publisher(), image(SCENE), *topics)
    assert (water.encoding, water.width, water.height) == ("mono8", 256, 144)
    said = np.reshape(water.data, (144, 256))
    assert np.array_equal(said, 255 * expected.open_water)
    assert said[:30].mean() > 200
    assert np.median(pixels(depth)[said > 0]) >= np.quantile(pixels(depth)[said == 0], 0.99)
    assert [(each.width, each.height) for each in light] == [(160, 90)] * 2
    assert np.isclose(running.until(lambda: hazes)[-1].data, expected.haze)


def test_clarity_changes_live(running):
    camera = running.publisher()
    running.change(clarity=1.0)
    clear = pixels(running.exchange(camera, image(SCENE)))
    running.change(clarity=0.0)
    assert np.array_equal(clear, Restorer(clarity=1).restore(SCENE).image)
    assert not np.array_equal(clear, pixels(running.exchange(camera, image(SCENE))))


def test_diagnostics_say_when_and_why_restoration_has_faded(running):
    camera, empty = running.publisher(), image(np.full((90, 120, 3), (140, 120, 40), np.uint8))
    running.listen("restored/image")
    status = running.status(
        lambda status: "has faded, as too little is in sight" in status.message,
        lambda: running.send(camera, empty),
    )
    assert (status.level, float(status.amount)) == (OK, 0)


def test_a_mask_leaves_no_surface(rig, tmp_path):
    mask = np.full((90, 160), 255, np.uint8)
    mask[60:, :40] = 0
    cv2.imwrite(str(tmp_path / "mask.jpg"), mask)
    rig.start(model="hybrur-rt", mask_file=str(tmp_path / "mask.jpg"))
    preview = pixels(rig.exchange(rig.publisher(), image(SCENE), "depth/preview"))
    assert not preview[62:, :38].any()
    assert preview[62:, 50:].any(2).mean() > 0.95


def test_a_model_of_format_1_keeps_restoring_and_says_what_it_ignores(rig):
    rig.start(model="multiscale-k", clarity=0.5)
    rig.exchange(rig.publisher(), image(SCENE))
    status = rig.says("ignores clarity")
    assert (status.level, status.frames_passed_raw) == (WARN, 0)
