"""Losses, as functions of (batch, channels, height, width) tensors."""

import torch
from torch import Tensor
from torch.nn import functional

from uw_restore_train.networks.filters import weighted_mean
from uw_restore_train.networks.scene import Reading

SCALES = 5


def scene_losses(reading: Reading, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Compare a reading with a batch of `Labelled.targets`."""
    truth, open_water, obstruction = batch["labels"].split(1, 1)
    of_range, of_edges, of_obstruction, of_wet = batch["weights"][..., None, None].split(1, 1)
    seen = 1 - 0.8 * obstruction
    weight = (1 - 0.85 * open_water) * seen
    # Without this, scenes that reach far would drown out the shallow ones.
    spread = weighted_mean((truth - weighted_mean(truth, weight)).abs(), weight) + 0.1
    error = (reading.log_range - truth) / spread.sqrt()
    error = error - weighted_mean(error, weight)  # one camera cannot know the scale
    level, slopes = torch.cat([error, weight * of_range], 1), []
    for scale in range(SCALES):
        errors, weights = level.split(1, 1)
        weights = weights * of_edges if scale < 2 else weights
        for side in (2, 3):
            nearer = weights.narrow(side, 1, weights.shape[side] - 1)
            slopes.append((errors.diff(dim=side).abs() * nearer).mean())
        level = functional.avg_pool2d(level, 2)
    entropy = functional.binary_cross_entropy_with_logits
    return {
        "range": (error.abs() * weight * of_range).mean(),
        "edges": 0.6 * torch.stack(slopes).sum(),
        "open_water": entropy(reading.open_water, open_water, of_range * seen),
        "obstruction": 3 * entropy(reading.obstruction, obstruction, of_obstruction),
        "wet": 0.3 * entropy(reading.wet, batch["wet"], of_wet[..., 0, 0]),
    }


def patch_ssim(patches: Tensor, reference: Tensor) -> Tensor:
    """SSIM of each image, from (batch, 3, patches, pixels): each patch is one window."""
    x_mean, y_mean = patches.mean(3, keepdim=True), reference.mean(3, keepdim=True)
    x, y = patches - x_mean, reference - y_mean
    light = (2 * x_mean * y_mean + 0.01**2) / (x_mean**2 + y_mean**2 + 0.01**2)
    structure = (2 * (x * y).mean(3) + 0.03**2) / ((x * x + y * y).mean(3) + 0.03**2)
    return (light[..., 0] * structure).mean((1, 2))


def least_squares(verdicts: Tensor, *, real: bool) -> Tensor:
    """HybrUR's eq. 8 and 9: how far a discriminator's verdicts are from `real`."""
    return (verdicts.float() - float(real)).square().mean()


def dark_pixel_loss(image: Tensor, z: Tensor, light: Tensor) -> Tensor:
    """HybrUR's eq. 13: the darkest 1% of each tenth of the range should be all backscatter."""
    by_range = z.flatten(1).argsort(1)
    groups = by_range[:, : by_range.shape[1] // 10 * 10].unflatten(1, (10, -1))
    brightness = image.mean(1).flatten(1).gather(1, groups.flatten(1)).view_as(groups)
    darkest = brightness.topk(max(1, groups.shape[2] // 100), largest=False).indices
    pixels = groups.gather(2, darkest).flatten(1)
    return (image - light).abs().mean(1).flatten(1).gather(1, pixels).mean()
