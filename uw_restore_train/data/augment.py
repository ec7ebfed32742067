"""Changes to an 8-bit BGR image that leave what is in it, and how far, as they were."""

import cv2
import numpy as np

from uw_restore_train.data.sampling import pick

LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]


def mapped(image: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Replace each of LEVELS, per channel, by the same row of (256, 3) `values`."""
    table = np.clip(255 * values + 0.5, 0, 255).astype(np.uint8)
    return cv2.LUT(image, table[None])


def other_camera(rng: np.random.Generator, image: np.ndarray, amount: float = 1) -> np.ndarray:
    """Another exposure, white balance and gamma."""
    gain = np.exp(amount * (rng.normal(-0.05, 0.15) + rng.normal(0, 0.06, 3)))
    return mapped(image, gain * LEVELS ** np.exp(amount * rng.normal(0, 0.1)))


def other_water(rng: np.random.Generator, image: np.ndarray, amount: float = 1) -> np.ndarray:
    """More or less of the image's own water, in a slightly different colour."""
    veil = np.array(cv2.mean(image)[:3]) / 255 * np.exp(amount * rng.normal(0, 0.15, 3))
    loss = amount * rng.uniform(-0.15, 0.5) * np.exp(rng.normal([0, 0, 0.2], 0.2))
    return mapped(image, veil + (LEVELS - veil) * np.exp(-loss))


def other_light(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """Warm as by a lamp, or dim and blue as at dusk. Water would add green to either."""
    warmth = rng.uniform(-0.4, 0.6)
    gamma = np.exp(warmth * np.array([1, 0.2, -0.3]))
    return mapped(image, (1 + min(warmth, 0)) * LEVELS**gamma)


def coloured_like(image: np.ndarray, donor: np.ndarray, amount: float) -> np.ndarray:
    """Move each channel's mean and spread toward the donor's, without inventing much contrast."""
    (mean, spread), (new_mean, new_spread) = (
        np.squeeze(cv2.meanStdDev(each)) / 255 for each in (image, donor)
    )
    gain = np.minimum((new_spread / (spread + 1e-5)) ** amount, 1.3)
    return mapped(image, (LEVELS - mean) * gain + mean + amount * (new_mean - mean))


def without_cast(
    rng: np.random.Generator, image: np.ndarray, photographs: list[np.ndarray]
) -> np.ndarray:
    """Near a photograph's colours, as under lamps, so that only its content shows the sea."""
    return coloured_like(image, pick(rng, photographs), rng.uniform(0.5, 1))


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def intruded(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """With a small bright patch, as a fish in the lamps or a caption makes."""
    sides = (np.array(image.shape[:2]) * rng.uniform(0.05, 0.17, 2)).astype(int) + 1
    top, left = rng.integers(image.shape[:2] - sides + 1)
    image = image.copy()
    image[top : top + sides[0], left : left + sides[1]] = rng.integers(200, 256)
    return image


def neutral(thumbnail: np.ndarray) -> np.ndarray:
    """Bring each channel's mean near mid-grey, by a gamma that keeps black and white in place.

    Photographs are warm, and a restorer that imitates them as they are turns the sea red.
    """
    mean = thumbnail.mean((1, 2), keepdims=True).clip(0.05, 0.95)
    return thumbnail ** (np.log(np.float32(0.47)) / np.log(mean))


def balanced(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """Each channel stretched toward the full scale, as some cameras and editors deliver it."""
    low, high = np.quantile(image[::6, ::6].reshape(-1, 3), (0.005, 0.995), axis=0) / 255
    full = (LEVELS - low) / (high - low + 0.08)
    return mapped(image, LEVELS + rng.uniform(0.5, 1) * (full - LEVELS))


def grainy(rng: np.random.Generator, image: np.ndarray) -> np.ndarray:
    """With the sensor noise that a reduced photograph has lost."""
    side = int(len(image) / rng.uniform(1, 2.5))
    grain = rng.standard_normal((side, side, 3), np.float32) * np.float32(rng.uniform(0.5, 2.5))
    return cv2.add(image, cv2.resize(grain, image.shape[1::-1]), dtype=cv2.CV_8U)
