import cv2
import numpy as np
import pytest
import torch
from pictures import dive, dive_range
from skimage import data

from uw_restore_train.data.scenes import seabed


@pytest.fixture(scope="session")
def data_folder(tmp_path_factory):
    """A small data folder with the layout that the recipes expect."""
    root, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    dry = cv2.resize(data.stereo_motorcycle()[0][..., ::-1], (160, 120))
    depth = cv2.normalize(dive_range(), None, 30, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    layout = {
        "uieb/raw": dive(),
        "uieb/reference": dry,
        "lsui/raw": dive(),
        "lsui/reference": dry,
        "underwater/uieb": dive(),
        "underwater/ruie": dive(),
        "underwater/oceandark": dive() // 3,
        "air/bsds": dry,
        "air/nyu": dry,
        "nyu_depth": depth,
    }
    for index in range(20):
        top, left = rng.integers((72, 96))
        for folder, image in layout.items():
            (root / folder).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(root / folder / f"{index:02}.png"), image[top:, left:][:48, :64])
    return root


@pytest.fixture(scope="session")
def tiny_dinov2(tmp_path_factory):
    from transformers import Dinov2Config, Dinov2Model

    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=64, num_attention_heads=1, num_hidden_layers=4)
    Dinov2Model(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def scenes():
    stones = [np.dstack([each] * 3) for each in (data.gravel(), data.grass())]
    drawn = (seabed(np.random.default_rng(seed), stones, 256) for seed in range(16))
    return [scene for scene in drawn if (scene.z < 20).mean() > 0.5]
