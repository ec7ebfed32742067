"""Each quick form, and each case beside it that takes the usual one, gives PyTorch's result."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import gelu, interpolate

from uw_restore_ros.engine.onnx_runtime import import_onnxruntime
from uw_restore_train.export import OPSET
from uw_restore_train.translations import TRANSLATIONS


class Cases(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolutions = nn.ModuleList(
            [
                nn.Conv2d(6, 3, 1),
                nn.Conv2d(6, 3, 1, bias=False),
                nn.Conv2d(6, 3, 1, stride=2),
                nn.Conv2d(6, 3, 1, groups=3),
                nn.Conv2d(6, 8, (3, 5), padding=(1, 4), dilation=(1, 2)),
            ]
        )

    def forward(self, many):
        results = [each(many) for each in self.convolutions] + [gelu(many), many**0.45]
        for x in many, many[:, :3], many[:, :3].repeat(1, 1, 1, 9):
            for reduce in x.amax, x.amin, x.mean:
                results += [reduce(1, keepdim=True), reduce(1), reduce((2, 3)), reduce()]
            for corners in False, True:
                for shape in {"size": (16, 7)}, {"scale_factor": (2, 3)}:
                    results.append(interpolate(x, mode="bilinear", align_corners=corners, **shape))
        return results


@torch.no_grad()
def test_the_graph_gives_what_pytorch_does():
    torch.manual_seed(0)
    cases, x = Cases().eval(), torch.rand(2, 6, 5, 9) + 0.01
    program = torch.onnx.export(
        cases,
        (x,),
        input_names=["x"],
        opset_version=OPSET,
        custom_translation_table=TRANSLATIONS,
        verbose=False,
    )
    session = import_onnxruntime().InferenceSession(program.model_proto.SerializeToString())
    for ours, theirs in zip(session.run(None, {"x": x.numpy()}), cases(x), strict=True):
        assert ours.shape == theirs.shape
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
