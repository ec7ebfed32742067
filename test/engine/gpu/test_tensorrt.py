"""TensorRT for RTX builds real engines with no GPU. Running one needs a GPU."""

from dataclasses import replace

import pytest

from uw_restore_ros import RestoreError
from uw_restore_ros.engine.gpu import tensorrt
from uw_restore_ros.engine.model import load_model, shipped_models

try:
    tensorrt.import_tensorrt()
except RestoreError as error:
    pytest.skip(str(error), allow_module_level=True)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return load_model("multiscale-k")


@pytest.mark.parametrize("name", shipped_models())
def test_each_shipped_model_builds(name):
    model = load_model(name)
    engine = tensorrt.build_engine(model)
    assert all(tensor.encode() in engine for tensor in (*model.inputs, *model.outputs))


def test_hybrur_hq_builds(hybrur_hq):
    assert b"backscatter" in tensorrt.build_engine(load_model(hybrur_hq))


def test_an_engine_is_built_once(model):
    engine, path = tensorrt.cached_engine(model, "Orin"), tensorrt.engine_path(model, "Orin")
    written = path.stat()
    assert tensorrt.cached_engine(model, "Orin") == engine
    assert path.stat().st_mtime_ns == written.st_mtime_ns
    assert list(path.parent.iterdir()) == [path]


def test_the_cache_tells_models_gpus_and_versions_apart(model, monkeypatch):
    paths = {tensorrt.engine_path(model, gpu) for gpu in ("Orin", "Thor")}
    paths.add(tensorrt.engine_path(load_model("hybrur-rt"), "Orin"))
    monkeypatch.setattr(tensorrt.import_tensorrt(), "__version__", "0.1")
    assert len(paths | {tensorrt.engine_path(model, "Orin")}) == 4


@pytest.mark.parametrize("kept", [0, 1000])
def test_a_damaged_engine_is_rebuilt(model, kept):
    tensorrt.cached_engine(model, "Orin")
    path = tensorrt.engine_path(model, "Orin")
    path.write_bytes(path.read_bytes()[:kept])
    engine = tensorrt.cached_engine(model, "Orin")
    assert len(engine) > 1000
    assert path.read_bytes().endswith(engine)


def test_a_cache_that_cannot_be_written_is_not_fatal(model, tmp_path):
    (tmp_path / "uw_restore").touch()
    assert len(tensorrt.cached_engine(model, "Orin")) > 1000


def test_a_graph_that_does_not_parse_gives_the_cause(model):
    with pytest.raises(RestoreError, match="TensorRT cannot read multiscale-k"):
        tensorrt.build_engine(replace(model, graph=model.graph[:100]))
