import numpy as np
import onnx
import pytest
from pictures import dive

from uw_restore_ros import RestoreError, Restorer
from uw_restore_ros.engine.model import load_model, shipped_models

DEFAULT = shipped_models()["hybrur-rt"]


def edited(tmp_path, edit):
    proto = onnx.load(DEFAULT)
    edit(proto, {entry.key.removeprefix("uw_restore."): entry for entry in proto.metadata_props})
    onnx.save(proto, tmp_path / "edited.onnx")
    return tmp_path / "edited.onnx"


@pytest.mark.parametrize("name", ["hybrur-rt", "hybrur-paper", "multiscale-k"])
def test_each_shipped_model_restores(name):
    restorer = Restorer(name, "cpu")
    result = restorer.restore(dive())
    assert restorer.model.name == name
    assert "research-only" in restorer.model.provenance
    assert result.image[..., 2].mean() > dive()[..., 2].mean() + 20  # red comes back
    assert (result.depth is None) == (result.backscatter is None) == (name == "multiscale-k")


def test_the_released_model_of_format_1_gives_the_same_picture(released):
    restorer = Restorer(released("models/hybrur-rt.onnx"), "cpu")
    picture, as_released = restorer.model.check
    result = restorer.restore(picture)
    assert np.abs(result.image.astype(int) - as_released).max() <= 1
    assert result.haze is result.amount is result.faded is result.obstructed is None
    assert np.array_equal(result.no_surface, result.open_water)


@pytest.mark.parametrize("setting", [{"clarity": 0.5}, {"mask": np.ones((4, 4))}])
def test_format_1_refuses_what_it_cannot_do(setting):
    with pytest.raises(RestoreError, match=f"format 1, which takes no {next(iter(setting))}"):
        Restorer("hybrur-paper", "cpu", **setting)


def test_a_path_opens_the_same_model_as_its_name():
    assert load_model(DEFAULT).digest == load_model("hybrur-rt").digest


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(RestoreError, match="hybrur-hq, hybrur-paper, hybrur-rt"):
        load_model("hybrur")


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs", DEFAULT.read_bytes()[:9999]])
def test_a_damaged_file_is_named(tmp_path, content):
    (tmp_path / "bad.onnx").write_bytes(content)
    with pytest.raises(RestoreError, match=r"bad\.onnx is damaged"):
        load_model(tmp_path / "bad.onnx")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    path = edited(tmp_path, lambda _, entries: setattr(entries["format"], "value", "3"))
    with pytest.raises(RestoreError, match=r"format 3.*Upgrade"):
        load_model(path)


def test_shapes_that_the_kernels_cannot_take_are_refused(tmp_path):
    def narrow(proto, _):
        proto.graph.output[0].type.tensor_type.shape.dim[0].dim_value = 3

    with pytest.raises(RestoreError, match="wrong shapes"):
        load_model(edited(tmp_path, narrow))


def test_altered_weights_fail_the_self_check(tmp_path):
    def alter(proto, _):
        for tensor in proto.graph.initializer:
            if tensor.name.endswith("water.biases.2"):
                values = onnx.numpy_helper.to_array(tensor) + np.float32(1)
                tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))

    with pytest.raises(RestoreError, match="self-check"):
        Restorer(edited(tmp_path, alter), "cpu")
