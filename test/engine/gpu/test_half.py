from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
from pictures import dive

from uw_restore_ros import Restorer
from uw_restore_ros.engine.gpu.half import with_half_backbone
from uw_restore_ros.engine.model import load_model, shipped_models


@pytest.mark.parametrize("name", shipped_models())
def test_a_model_without_a_backbone_stays_as_it_is(name):
    graph = load_model(name).graph
    assert with_half_backbone(graph) == graph


def test_the_backbone_alone_is_halved_and_the_picture_stays(hybrur_hq):
    model = load_model(hybrur_hq)
    halved = replace(model, graph=with_half_backbone(model.graph))
    graph = onnx.shape_inference.infer_shapes(halved.graph, True, True).graph
    kinds = {each.name: each.type.tensor_type.elem_type for each in graph.value_info}
    steps = [n.op_type for n in graph.node if kinds.get(n.output[0]) == onnx.TensorProto.FLOAT16]
    assert steps.count("Softmax") == 12  # DINOv2's layers, and not the head's
    assert not {"Exp", "Log", "ReduceMean", "ReduceSum"}.intersection(steps)
    full, half = (Restorer(each, "cpu").restore(dive(480, 640)) for each in (model, halved))
    assert cv2.absdiff(full.image, half.image).max() <= 2
    assert np.allclose(full.depth, half.depth, rtol=0.02)
