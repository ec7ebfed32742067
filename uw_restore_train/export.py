"""From trained weights to a model file, checked against PyTorch before it is given its name."""

from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from skimage import data
from torch import Tensor, nn

from uw_restore_ros import Restorer
from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_ros.engine.model import CHECK_SHAPE, metadata
from uw_restore_ros.engine.water import underwater
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside
from uw_restore_train.networks.estimator import Depth, Estimate, Estimator
from uw_restore_train.physics import render
from uw_restore_train.tensors import to_image, to_tensor

OPSET = 18  # within TensorRT 10's range, and covered by ONNX Runtime's CUDA kernels
TOLERANCE = 2  # levels


class Graph(nn.Module):
    """An estimator with its results laid out as the model format names them."""

    def __init__(self, estimator: Estimator) -> None:
        super().__init__()
        self.estimator = estimator

    def forward(self, thumbnail: Tensor, state: Tensor, control: Tensor) -> tuple[Tensor, ...]:
        grade, state, depth = self.estimator(thumbnail, state, control)
        maps = torch.cat([grade.gain, grade.offset], 1)[0]
        outputs = (maps, torch.cat([grade.matrix.flatten(), grade.curve.flatten()]), state)
        if depth is None:
            return outputs
        light = depth.backscatter[0].permute(1, 2, 0)
        return (*outputs, depth.range[0, 0], depth.open_water[0, 0], light)


def still_inputs(estimator: Estimator, bgr: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
    thumbnail = torch.from_numpy(shrink(bgr, estimator.size))[None]
    return thumbnail, torch.zeros(sum(estimator.steady.sizes)), torch.tensor([1.0, 0.0])


@torch.no_grad()
def restore_in_torch(estimator: Estimator, bgr: np.ndarray) -> np.ndarray:
    """What `Restorer` should make of a still."""
    estimate: Estimate = estimator(*still_inputs(estimator, bgr))
    return to_image(render(to_tensor(bgr)[None], estimate.grade)[0])


def photograph_under_water(height: int, width: int) -> np.ndarray:
    """A picture that a model does not pass unchanged, from nothing but installed packages."""
    scene = cv2.resize(data.coffee()[..., ::-1], (width, height), interpolation=cv2.INTER_AREA)
    z = np.linspace(3, 1, height)[:, None, None]
    factors = np.array([0.75, 0.8, 0.4])
    return underwater(scene, z, np.array([150, 140, 20]), factors, factors).astype(np.uint8)


def export(estimator: Estimator, path: Path, *, name: str, provenance: str) -> int:
    """Write `path`; return its worst difference from PyTorch on real, black and white frames."""
    picture = photograph_under_water(*CHECK_SHAPE[1:3])
    graph, inputs = Graph(estimator).eval(), still_inputs(estimator, picture)
    outputs = ["maps", "colour", "next_state", *Depth._fields][: len(graph(*inputs))]
    program = torch.onnx.export(
        graph,
        inputs,
        input_names=["thumbnail", "state", "control"],
        output_names=outputs,
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    proto = program.model_proto
    # The exporter's notes hold the paths of the machine that it ran on.
    parts = proto.graph
    for part in (parts, *parts.node, *parts.input, *parts.output, *parts.initializer):
        del part.metadata_props[:]
    del parts.value_info[:]
    check = np.stack([picture, restore_in_torch(estimator, picture)])
    entries = metadata(name, provenance, estimator.size, estimator.water_size, check)
    onnx.helper.set_model_props(proto, entries)
    with written_aside(path) as draft:
        draft.write_bytes(proto.SerializeToString())
        restorer = Restorer(draft, "cpu")
        frames = (photograph_under_water(301, 403), data.chelsea()[..., ::-1])
        worst = max(
            cv2.absdiff(restorer.restore(frame).image, restore_in_torch(estimator, frame)).max()
            for frame in (*frames, np.zeros_like(picture), np.full_like(picture, 255))
        )
        if worst > TOLERANCE:
            raise RestoreError(f"The export is {worst} levels from PyTorch, so it was not kept.")
    return int(worst)
