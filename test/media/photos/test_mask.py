import numpy as np
import pytest
from PIL import Image

from uw_restore_ros import RestoreError
from uw_restore_ros.media.photos.mask import read_mask

SCENE = np.ones((40, 60), bool)
SCENE[25:, 11:30] = False


@pytest.mark.parametrize(
    ("name", "mode", "white"),
    [
        ("a.png", "L", 255),
        ("a.png", "L", 1),
        ("a.png", "1", 255),
        ("a.png", "P", 255),
        ("a.png", "RGBA", 255),
        ("a.jpg", "RGB", 255),
        ("a.bmp", "RGB", 255),
        ("a.tif", "I;16", 255),
    ],
)
def test_a_mask_reads_the_same_however_it_was_saved(tmp_path, name, mode, white):
    Image.fromarray(SCENE * np.uint8(white)).convert(mode).save(tmp_path / name)
    assert np.array_equal(read_mask(tmp_path / name), SCENE)


def test_transparency_is_refused_as_it_could_mean_either_side(tmp_path):
    paint = np.zeros((40, 60, 4), np.uint8)
    paint[~SCENE, 3] = 255
    Image.fromarray(paint).save(tmp_path / "layer.png")
    with pytest.raises(RestoreError, match=r"layer\.png has transparent parts"):
        read_mask(tmp_path / "layer.png")
