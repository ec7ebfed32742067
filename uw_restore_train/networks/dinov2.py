"""DINOv2 (Oquab et al., 2023), laid out to load the weights that Meta publishes on Hugging Face."""

from math import isqrt

import torch
from torch import Tensor
from torch.nn import functional

PATCH = 14
HEAD = 64  # channels of each attention head
TAPS = 4  # layers whose tokens are returned, evenly spaced


def attend(query: Tensor, key: Tensor, value: Tensor, head: int) -> Tensor:
    """Attention with heads of `head` channels, over (batch, tokens, channels)."""
    # On a CPU this is three times as fast as PyTorch's fused attention.
    query, key, value = (
        x.unflatten(2, (-1, head)).transpose(1, 2).contiguous()
        for x in (query * head**-0.5, key, value)
    )
    return ((query @ key.transpose(2, 3)).softmax(3) @ value).transpose(1, 2).flatten(2)


def tokens(weights: dict[str, Tensor], pixels: Tensor) -> Tensor:
    """(batch, TAPS * width, rows, columns) features of ImageNet-scaled, square `pixels`.

    The weights are an argument, so that an exported graph can leave them out.
    """

    def linear(x: Tensor, name: str, scale: str = "") -> Tensor:
        weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        if scale:  # on the weights, where a runtime multiplies once
            weight, bias = weight * weights[scale][:, None], bias * weights[scale]
        return functional.linear(x, weight, bias)

    def norm(x: Tensor, name: str) -> Tensor:
        own = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return functional.layer_norm(x, x.shape[-1:], *own, 1e-6)

    stem = "embeddings.patch_embeddings.projection"
    patches = functional.conv2d(pixels, weights[f"{stem}.weight"], weights[f"{stem}.bias"], PATCH)
    side, positions = patches.shape[2], weights["embeddings.position_embeddings"]
    trained = isqrt(positions.shape[1] - 1)
    grid = positions[:, 1:].transpose(1, 2).unflatten(2, (trained, trained))
    patches = patches + functional.interpolate(grid, (side, side), mode="bicubic")
    first = (weights["embeddings.cls_token"] + positions[:, :1]).expand(len(pixels), -1, -1)
    x, taps = torch.cat([first, patches.flatten(2).transpose(1, 2)], 1), []
    depth = sum(name.endswith("norm1.weight") for name in weights)
    for index in range(depth):
        layer = f"encoder.layer.{index}"
        y = norm(x, f"{layer}.norm1")
        parts = (f"{layer}.attention.attention.{part}" for part in ("query", "key", "value"))
        query, key, value = (linear(y, part) for part in parts)
        y = attend(query, key, value, HEAD)
        x = x + linear(y, f"{layer}.attention.output.dense", f"{layer}.layer_scale1.lambda1")
        y = functional.gelu(linear(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1"))
        x = x + linear(y, f"{layer}.mlp.fc2", f"{layer}.layer_scale2.lambda1")
        if (index + 1) % (depth // TAPS) == 0:
            taps.append(norm(x[:, 1:], "layernorm"))
    return torch.cat(taps, 2).transpose(1, 2).unflatten(2, (side, side))
