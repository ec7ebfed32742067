"""From trained weights to a model file, checked against PyTorch before it is given its name."""

import hashlib
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch
from onnx import ModelProto
from skimage import data
from torch import Tensor, nn

from uw_restore_ros import Restorer
from uw_restore_ros.engine.backbone import DIGEST, INPUT, SOURCE, assemble, backbone_file
from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_ros.engine.model import CHECK_SHAPE, metadata
from uw_restore_ros.engine.water import underwater
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.files import written_aside
from uw_restore_train.networks.estimator import Depth, Estimate, Estimator, Findings
from uw_restore_train.networks.scene import RANGE_SIZE
from uw_restore_train.physics import render
from uw_restore_train.tensors import to_image, to_tensor
from uw_restore_train.translations import TRANSLATIONS

OPSET = 18  # within TensorRT 10's range, and covered by ONNX Runtime's CUDA kernels
TOLERANCE = 2  # levels
INPUTS = ("thumbnail", "state", "control", "mask", "known")
OUTPUTS = ("maps", "colour", "next_state", *Depth._fields, *Findings._fields)


class Graph(nn.Module):
    """An estimator with its results laid out as the model format names them."""

    def __init__(self, estimator: Estimator, backbone: dict[str, Tensor]) -> None:
        super().__init__()
        self.estimator, self.backbone = estimator, backbone

    def forward(self, inputs: tuple[Tensor, ...], weights: list[Tensor]) -> tuple[Tensor, ...]:
        """`weights` stand in for the backbone's, which so become inputs of the graph."""
        own = dict(self.backbone)
        self.backbone.update(zip(own, weights, strict=True))
        grade, state, depth, findings = self.estimator(*inputs)
        self.backbone.update(own)
        maps = torch.cat([grade.gain, grade.offset], 1)[0]
        outputs = [maps, torch.cat([grade.matrix.flatten(), grade.curve.flatten()]), state]
        if depth is not None:
            light = depth.backscatter[0].permute(1, 2, 0)
            outputs += [depth.range[0, 0], depth.open_water[0, 0], light]
        if findings is not None:
            outputs += [findings.obstruction[0, 0], findings.status[0], findings.black[0]]
        return tuple(outputs)


def still_inputs(estimator: Estimator, bgr: np.ndarray) -> tuple[Tensor, ...]:
    thumbnail = torch.from_numpy(shrink(bgr, estimator.size))[None]
    state = torch.zeros(sum(estimator.layout.sizes))
    if estimator.format == 1:
        return thumbnail, state, torch.tensor([1.0, 0.0])
    mask, known = (
        torch.ones(1, 1, RANGE_SIZE, RANGE_SIZE),
        torch.zeros(1, 2, RANGE_SIZE, RANGE_SIZE),
    )
    return thumbnail, state, torch.tensor([1.0, 0.0, 0.0]), mask, known


@torch.no_grad()
def restore_in_torch(estimator: Estimator, bgr: np.ndarray) -> np.ndarray:
    """What `Restorer` should make of a still."""
    estimate: Estimate = estimator(*still_inputs(estimator, bgr))
    black = float(estimate.findings.black) if estimate.findings else 0
    return to_image(render(to_tensor(bgr)[None], estimate.grade, black)[0])


def photograph_under_water(height: int, width: int) -> np.ndarray:
    """A picture that a model does not pass unchanged, from nothing but installed packages."""
    scene = cv2.resize(data.coffee()[..., ::-1], (width, height), interpolation=cv2.INTER_AREA)
    z = np.linspace(3, 1, height)[:, None, None]
    factors = np.array([0.75, 0.8, 0.4])
    return underwater(scene, z, np.array([150, 140, 20]), factors, factors).astype(np.uint8)


def _graph(estimator: Estimator, picture: np.ndarray, backbone: dict[str, Tensor]) -> ModelProto:
    graph = Graph(estimator, backbone).eval()
    inputs, weights = still_inputs(estimator, picture), list(backbone.values())
    program = torch.onnx.export(
        graph,
        (inputs, weights),
        input_names=[*INPUTS[: len(inputs)], *(INPUT + name for name in backbone)],
        output_names=OUTPUTS[: len(graph(inputs, weights))],
        opset_version=OPSET,
        custom_translation_table=TRANSLATIONS,
        verbose=False,
    )
    assert program is not None
    proto = program.model_proto
    # The exporter's notes hold the paths of the machine that it ran on.
    parts = proto.graph
    for part in (parts, *parts.node, *parts.input, *parts.output, *parts.initializer):
        del part.metadata_props[:]
    del parts.value_info[:]
    return proto


def export(
    estimator: Estimator, path: Path, *, name: str, provenance: str, backbone: str = ""
) -> int:
    """Write `path`; return its worst difference from PyTorch on real, black and white frames.

    With the source of the estimator's `backbone`, the file is a head, which leaves it out.
    """
    picture = photograph_under_water(*CHECK_SHAPE[1:3])
    proto = _graph(estimator, picture, estimator.backbone)
    check = np.stack([picture, restore_in_torch(estimator, picture)])
    sizes = estimator.size, estimator.layout.water_size
    entries = metadata(estimator.format, name, provenance, *sizes, check)
    if backbone:
        digest = hashlib.sha256(backbone_file(backbone).read_bytes()).hexdigest()
        entries |= {SOURCE: backbone, DIGEST: digest}
    onnx.helper.set_model_props(proto, entries)
    content = proto.SerializeToString()
    with written_aside(path) as draft:
        draft.write_bytes(content)
        whole = draft.with_name("whole.onnx")
        whole.write_bytes(assemble(content) if backbone else content)
        restorer = Restorer(whole, "cpu")
        frames = (photograph_under_water(301, 403), data.chelsea()[..., ::-1])
        worst = max(
            cv2.absdiff(restorer.restore(frame).image, restore_in_torch(estimator, frame)).max()
            for frame in (*frames, np.zeros_like(picture), np.full_like(picture, 255))
        )
        if worst > TOLERANCE:
            raise RestoreError(f"The export is {worst} levels from PyTorch, so it was not kept.")
    return int(worst)
