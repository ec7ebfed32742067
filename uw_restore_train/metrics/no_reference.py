"""Scores of an 8-bit BGR image alone. docs/evaluation.md says which variant each one is."""

import cv2
import numpy as np
from scipy.stats import trim_mean

from uw_restore_train.metrics.scores import Scores

BLOCK = 8  # pixels, for UIQM's block measures
# sRGB to XYZ adapted to D50 (Bradford), each row divided by the white point.
_TO_D50 = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
_TO_D50 /= _TO_D50.sum(1, keepdims=True)


def uciqe(bgr: np.ndarray) -> Scores:
    """HybrUR's eq. 14, on OpenCV's 8-bit Lab with its offset kept, as in the paper's tables."""
    light, a, b = cv2.split(cv2.cvtColor(bgr, cv2.COLOR_BGR2Lab).astype(np.float32) / 255)
    chroma = np.hypot(a, b)
    sigma_c = float(np.sqrt(np.mean((1 - chroma.mean() / chroma) ** 2)))
    con_l = float(np.ptp(np.percentile(light, (1, 99))))
    mu_s = float(np.mean(chroma / np.hypot(chroma, light)))
    total = 0.468 * sigma_c + 0.2745 * con_l + 0.2576 * mu_s
    return {"uciqe": total, "sigma_c": sigma_c, "con_l": con_l, "mu_s": mu_s}


def underwater_index(bgr: np.ndarray) -> Scores:
    """HybrUR's eq. 15, on 8-bit Lab with a D50 white. Lower is less like water."""
    levels = np.arange(256) / 255
    linear = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    xyz = cv2.transform(linear.astype(np.float32)[bgr[..., ::-1]], _TO_D50)
    x, y, z = cv2.split(np.where(xyz > 216 / 24389, np.cbrt(xyz), (24389 / 27 * xyz + 16) / 116))
    a, b = np.round(500 * (x - y)), np.round(200 * (y - z))
    bias = np.hypot(a.mean(), b.mean()) / (128 * np.sqrt(2))
    span = max(float(np.ptp(a) * np.ptp(b)), 1) / 255**2
    return {"underwater_index": float(np.sqrt(bias) / (max(116 * y.mean() - 16, 1) * span))}


def uiqm(bgr: np.ndarray) -> Scores:
    """Panetta, Gao and Agaian's measure: colourfulness, sharpness and contrast."""
    image = bgr.astype(np.float32)
    blue, green, red = cv2.split(image)
    opponents = [(red - green).ravel(), ((red + green) / 2 - blue).ravel()]
    means = [trim_mean(opponent, 0.1) for opponent in opponents]
    variance = sum(np.mean((each - mean) ** 2) for each, mean in zip(opponents, means, strict=True))
    uicm = float(-0.0268 * np.hypot(*means) + 0.1586 * np.sqrt(variance))

    uism = 0.0
    for weight, channel in zip((0.114, 0.587, 0.299), (blue, green, red), strict=True):
        edges = _gradient(channel)
        low, high = _block_extremes(channel * edges / max(edges.max(), 1e-6))
        uism += weight * 2 * float(np.log(high[low > 0] / low[low > 0]).sum()) / low.size

    low, high = _block_extremes(image)
    michelson = (high - low)[high > low] / (high + low)[high > low]
    uiconm = -float((michelson * np.log(michelson)).sum()) / low.size
    total = 0.0282 * uicm + 0.2953 * uism + 3.5753 * uiconm
    return {"uiqm": total, "uicm": uicm, "uism": uism, "uiconm": uiconm}


def clarity(bgr: np.ndarray) -> Scores:
    """Contrast, sharpness, and how many features a robot would find."""
    means, spreads = cv2.meanStdDev(bgr)
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    corners = cv2.cornerHarris(grey.astype(np.float32) / 255, 2, 3, 0.04)
    peaks = (corners == cv2.dilate(corners, np.ones((3, 3)))) & (corners > 1e-5)
    return {
        "contrast": float(np.linalg.norm(spreads) / max(means.sum(), 1e-6)),
        "sharpness": float(np.sqrt(_gradient(grey.astype(np.float32) / 255).mean())),
        "sift": len(cv2.SIFT.create().detect(grey)),
        "harris": int(peaks.sum()),
    }


def _gradient(plane: np.ndarray) -> np.ndarray:
    return np.hypot(cv2.Sobel(plane, cv2.CV_32F, 1, 0), cv2.Sobel(plane, cv2.CV_32F, 0, 1))


def _block_extremes(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tall, wide = (min(BLOCK, side) for side in image.shape[:2])
    rows, columns = image.shape[0] // tall, image.shape[1] // wide
    blocks = image[: rows * tall, : columns * wide].reshape(rows, tall, columns, -1)
    return blocks.min((1, 3)), blocks.max((1, 3))
