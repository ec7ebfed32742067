import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pictures import dive
from safetensors.torch import load_file

from uw_restore_ros import Restorer
from uw_restore_ros.engine import cpu_kernels
from uw_restore_ros.engine.water import underwater
from uw_restore_ros.paths import shipped
from uw_restore_train.export import restore_in_torch
from uw_restore_train.losses import dark_pixel_loss
from uw_restore_train.networks.grading import faded
from uw_restore_train.networks.hybrur import Hybrur
from uw_restore_train.networks.optics import Coefficients, bounded
from uw_restore_train.networks.statistics import QUANTILES, quantiles
from uw_restore_train.physics import Grade, invert_water, render, tone_curve, toned
from uw_restore_train.tensors import to_image, to_tensor


def test_known_water():
    # Half of the scene's 0.8 arrives, and three quarters of the veiling light's 0.4.
    assert underwater(0.8, 1, 0.4, 0.5, 0.25) == pytest.approx(0.7)


def test_restoration_inverts_the_water():
    torch.manual_seed(0)
    scene, optics = torch.rand(2, 3, 5, 5), [3 * torch.rand(2, 1, 5, 5)]
    optics += 0.3 + 0.7 * torch.rand(3, 2, 3, 1, 1)
    gain, light = invert_water(*optics)
    assert torch.allclose((underwater(scene, *optics) - light) * gain, scene, atol=1e-5)


def test_rising_heights_give_a_rising_curve_from_black_to_white():
    heights = torch.tensor([0, 0.5, 0.55, 0.6, 0.6, 0.6, 0.99, 1]).expand(1, 3, -1)
    values = toned(torch.linspace(0, 1, 50).expand(1, 3, 1, -1), tone_curve(heights))[0, 0, 0]
    assert (values.diff() > 0).all()
    assert values[[0, -1]].tolist() == pytest.approx([0, 1], abs=1e-4)


def test_a_grade_faded_out_changes_nothing():
    torch.manual_seed(0)
    grade = Grade(*torch.rand(2, 1, 3, 4, 4), torch.rand(1, 3, 3), torch.rand(1, 3, 8))
    image = render(to_tensor(dive())[None], faded(grade, torch.zeros(1, 1)))
    assert np.array_equal(to_image(image[0]), dive())


def test_red_never_passes_best_whatever_the_network_says():
    torch.manual_seed(0)
    optics = Coefficients.of(bounded(5 * torch.randn(1000, 8)))
    blue, green, red = optics.log_attenuation.unbind(1)
    assert (red >= torch.minimum(blue, green)).all()


def test_quantiles_leave_out_what_is_not_counted():
    pixels = torch.linspace(0, 1, 2000).view(1, 1, 40, 50).expand(1, 3, -1, -1)
    found = quantiles(pixels, (pixels[:, :1] > 0.5).float())
    assert found[0, 0].tolist() == pytest.approx([0.5 + q / 2 for q in QUANTILES], abs=4e-3)


def test_dark_pixels_measure_the_backscatter():
    z = torch.linspace(1, 4, 1600).view(1, 1, 40, 40)
    light, scene = 0.5 * (1 - 0.7**z), torch.ones(1, 3, 40, 40)
    scene[..., ::4] = 0
    assert dark_pixel_loss(light + 0.3 * scene, z, light) == 0
    assert dark_pixel_loss(light + 0.3 * scene, z, light - 0.1) == pytest.approx(0.1)


@given(st.integers(1, 90), st.integers(1, 90), st.integers(1, 20), st.integers(1, 20))
def test_the_render_kernel_follows_pytorch(height, width, rows, columns):
    torch.manual_seed(height)
    black = 0.6 * (width % 2)
    frame = to_image(torch.rand(3, height, width))
    gain, offset = 3 * torch.rand(1, 3, rows, columns), -torch.rand(1, 3, rows, columns)
    curve = tone_curve(torch.rand(1, 3, 8).sort().values)
    grade = Grade(gain, offset, torch.eye(3) + 0.2 * torch.randn(1, 3, 3), curve)
    maps, out = torch.cat([gain, offset], 1)[0].numpy(), np.zeros_like(frame)
    colour = torch.cat([grade.matrix.flatten(), curve.flatten()]).numpy()
    cpu_kernels.renderer(frame, {"maps": maps, "colour": colour, "black": [black]}, 1, out)()
    expected = to_image(render(to_tensor(frame)[None], grade, black)[0])
    assert cv2.absdiff(out, expected).max() <= 1


def test_shrinking_by_four_is_an_area_mean():
    expected = dive(64, 64).reshape(16, 4, 16, 4, 3).mean((1, 3)).transpose(2, 0, 1) / 255
    assert np.allclose(cpu_kernels.shrink(dive(64, 64), 16), expected, atol=1e-6)


def test_the_shipped_model_is_the_shipped_weights_at_any_size():
    model, restorer = Hybrur().eval(), Restorer(backend="cpu")
    model.load_state_dict(load_file(shipped("models") / "hybrur-rt.safetensors"))
    for size in ((1, 1), (7, 301), (255, 17), (481, 643), (1080, 1920)):
        frame = dive(*size)
        assert cv2.absdiff(restorer.restore(frame).image, restore_in_torch(model, frame)).max() <= 2
