"""A model small enough to work out by hand, for tests that the shipped weights must not sway.

It subtracts 0.8 of the smoothed mean colour from 1.5 times the frame. The top quarter of every
frame is open water, and the rest is all at one range.
"""

import numpy as np
import onnx

from uw_restore_ros.engine.model import CHECK_SHAPE, metadata
from uw_restore_ros.engine.pixels import COLOUR_SIZE, CURVE_TERMS

DEPTH_OUTPUTS = ", float[64,64] range, float[64,64] open_water, float[1,1,3] backscatter"
GRAPH = """
<ir_version: 8, opset_import: ["": 17]>
plain (float[1,3,16,16] thumbnail, float[3] state, float[2] control)
   => (float[3] next_state, float[6,1,1] maps, float[{colours}] colour{depth}) {{
    mean = ReduceMean <axes = [0, 2, 3], keepdims = 0> (thumbnail)
    blend, hold = Split (control)
    gap = Sub (mean, state)
    step = Mul (gap, blend)
    next_state = Add (state, step)
    light = Mul (next_state, share)
    offset = Neg (light)
    both = Concat <axis = 0> (gain, offset)
    maps = Reshape (both, maps_shape)
    backscatter = Reshape (light, light_shape)
    colour = Identity (no_grade)
    range = Identity (one_range)
    open_water = Identity (top)
}}
"""
CONSTANTS = {
    "share": np.float32(0.8),
    "gain": np.full(3, 1.5, np.float32),
    "maps_shape": np.array([6, 1, 1]),
    "light_shape": np.array([1, 1, 3]),
    "no_grade": np.float32([*np.eye(3).flat, *np.tile(np.eye(CURVE_TERMS)[1], 3)]),
    "one_range": np.full((64, 64), 0.7, np.float32),
    "top": np.float32(np.mgrid[:64, :64][0] < 16),
}


def write(folder, name="plain", *, depth=True):
    model = onnx.parser.parse_model(GRAPH.format(colours=COLOUR_SIZE, depth=DEPTH_OUTPUTS * depth))
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(value), key) for key, value in CONSTANTS.items()
    )
    check = np.full(CHECK_SHAPE, 100, np.uint8)
    check[1] = 70
    onnx.helper.set_model_props(model, metadata(1, name, "Written by a test.", 16, 3, check))
    onnx.save(model, folder / f"{name}.onnx")
    return str(folder / f"{name}.onnx")
