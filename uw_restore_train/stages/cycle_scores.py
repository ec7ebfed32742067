"""How `hybrur-paper` does on data kept aside. No reference picture is needed."""

import logging

import cv2
import numpy as np
import torch
from torch import Tensor

from uw_restore_ros.engine.cpu_kernels import shrink
from uw_restore_train.data.dives import submerge
from uw_restore_train.data.library import Library
from uw_restore_train.data.scenes import seabed
from uw_restore_train.metrics.no_reference import uciqe
from uw_restore_train.metrics.reference import rank_correlation
from uw_restore_train.metrics.scores import Scores, mean_scores
from uw_restore_train.networks.hybrur_paper import Generator
from uw_restore_train.tensors import to_image, to_tensor

COLLAPSED = 0.02  # a range map whose spread is less than this share of its mean is flat
FRAMES, DIVES = 64, 32  # the most of each kind of frame; drawn seabeds
WEIGHTS = {"uciqe": 1, "pink": -0.3, "cast": -0.003, "depth_rank": 0.1}


def flatness_warning(z: Tensor) -> str | None:
    """Describe the collapse of the depth map that the paper warns of, if `z` shows it."""
    spread = (z.flatten(1).std(1) / z.flatten(1).mean(1)).median().item()
    if spread >= COLLAPSED:
        return None
    return (
        f"The depth map has collapsed: it varies by {spread:.1%} within an image. "
        "Lower the cycle, perceptual and backscatter weights, or the rate, and start again."
    )


def tint(bgr: np.ndarray) -> Scores:
    """The chroma of the mean colour in CIELAB, and the share of pixels from red to violet.

    The first alone misses a picture that is half pink and half cyan.
    """
    _, a, b = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2Lab).astype(np.float32) - 128)
    return {"cast": float(np.hypot(a.mean(), b.mean())), "pink": float(np.mean((a > 8) & (a > b)))}


class CycleValidation:
    """Real frames for the picture, and newly drawn seabeds for range."""

    def __init__(self, aside: Library, size: int) -> None:
        kinds = (aside.turbid, aside.underwater)
        frames = [frame for kind in kinds for frame in kind[:: -(-len(kind) // FRAMES)]]
        self.frames = torch.from_numpy(np.stack([shrink(frame, size) for frame in frames]))
        rng = np.random.default_rng(0)
        self.dives = [submerge(rng, seabed(rng, aside.indoor, size)) for _ in range(DIVES)]

    def scores(self, generator: Generator, device: torch.device) -> Scores:
        frames, rows = self.frames.to(device), []
        if generator.architecture.physical:
            distance = generator.range(frames)
            restored, _ = generator.restore(frames, distance)
            if generator.architecture.learn_range and (warning := flatness_warning(distance)):
                logging.getLogger(__name__).warning(warning)
            for dive in self.dives:
                estimate = generator.range(to_tensor(dive.image)[None].to(device)).cpu().numpy()
                rows.append({"depth_rank": rank_correlation(estimate, dive.z)})
        else:
            restored = generator.paint(frames)
        rows += [{"uciqe": uciqe(bgr)["uciqe"]} | tint(bgr) for bgr in map(to_image, restored)]
        scores = mean_scores(rows)
        return scores | {"score": sum(WEIGHTS[name] * value for name, value in scores.items())}
