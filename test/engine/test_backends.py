import pytest
from gpus import HAS_GPU

from uw_restore_ros import RestoreError, Restorer
from uw_restore_ros.engine.backends import GPU_BACKENDS, best_of


@pytest.mark.skipif(HAS_GPU, reason="needs a machine with no GPU")
def test_auto_says_what_it_passed_over():
    restorer = Restorer()
    assert restorer.backend == "cpu"
    assert all(f"{name} cannot run: " in restorer.backend_reason for name in GPU_BACKENDS)


@pytest.mark.skipif(HAS_GPU, reason="needs a machine with no GPU")
@pytest.mark.parametrize("name", GPU_BACKENDS)
def test_a_named_back_end_never_falls_back(name):
    with pytest.raises(RestoreError, match=f"^{name} cannot run: "):
        Restorer(backend=name)


@pytest.mark.parametrize(
    ("tensorrt", "cuda", "chosen"), [(2, 1, "tensorrt"), (5, 4, "cuda"), (5, 6, "cpu")]
)
def test_auto_takes_a_gpu_only_if_it_is_no_slower(tensorrt, cuda, chosen):
    seconds = {"tensorrt": tensorrt / 1000, "cuda": cuda / 1000, "cpu": 0.004}
    _, name, reason = best_of(str, seconds.get)
    assert name == chosen
    assert ("tensorrt takes 5.0 ms for a 1080p frame, and cpu 4.0" in reason) == (tensorrt == 5)


def test_an_unknown_back_end_lists_the_known_ones():
    with pytest.raises(RestoreError, match="auto, tensorrt, cuda, cpu"):
        Restorer(backend="gpu")
