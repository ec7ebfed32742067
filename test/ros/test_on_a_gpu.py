"""The real node on a real GPU, where there is one."""

import signal

import numpy as np
import pytest
from gpus import GPUS
from rig import OK, SCENE, image, pixels

from uw_restore_ros import Restorer


@pytest.mark.parametrize("backend", GPUS)
def test_the_node_restores_changes_models_and_stops(rig, backend):
    node = rig.start(backend=backend, model="hybrur-rt", smoothing=0.0)
    camera = rig.publisher()
    for model in ("hybrur-rt", "hybrur-paper", "hybrur-rt"):
        assert not rig.set(model=model)
        rig.status(lambda status, model=model: status.model == model)
        expected = Restorer(model, "cpu").restore(SCENE).image
        for _ in range(4):
            assert np.abs(pixels(rig.exchange(camera, image())).astype(int) - expected).max() <= 2
    assert rig.status(lambda status: status.level == OK).backend == backend
    node.send_signal(signal.SIGINT)
    assert node.wait(30) == 0, node.log()
