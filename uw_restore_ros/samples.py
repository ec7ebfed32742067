"""Pixels of 8 and 16 bits."""

import cv2
import numpy as np

_DEPTHS = (10, 12, 16)


class BitDepth:
    """How many low bits of its 16-bit samples a camera uses: as stated, or else as seen so far.

    What is seen only ever raises it, so no sample is clipped and dark frames do not flicker.
    """

    def __init__(self, stated: int = 0) -> None:
        self._stated = stated
        self._peak = 0

    @property
    def bits(self) -> int:
        return self._stated or next(bits for bits in _DEPTHS if self._peak < 1 << bits)

    @property
    def settled(self) -> bool:
        """Whether no further frame can change `bits`."""
        return bool(self._stated) or self.bits == 16

    @property
    def note(self) -> str:
        """What to tell the user, if fewer than 16 bits were recognised."""
        if self.settled or not self._peak:
            return ""
        return f"Only the low {self.bits} of 16 bits are in use, and are scaled to full range."

    def see(self, samples: np.ndarray) -> None:
        if not self.settled and (peak := int(samples.max())) > self._peak:
            self._peak = 65535 if _were_scaled_up(samples) else peak

    def full_scale(self, samples: np.ndarray) -> np.ndarray:
        """Return uint16 samples with white at 65535. uint8 ones stay as they are."""
        if samples.dtype == np.uint8:
            return samples
        self.see(samples)
        if self.bits == 16:
            return samples
        return cv2.addWeighted(samples, 65535 / (2**self.bits - 1), samples, 0, 0)  # saturates


def _were_scaled_up(samples: np.ndarray) -> bool:
    """8 or 10 bits that already span 16 leave wide steps between levels, however dark they are."""
    levels = np.unique(samples[:: 1 + len(samples) // 16])
    step = int(np.gcd.reduce(levels))
    return step > 0 and (step % 257 == 0 or (step % 64 == 0 and len(levels) > 8))


def to_bgr8(image: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Convert grey or 16-bit pixels to uint8 BGR, in `out` if given."""
    if image.dtype == np.uint16:
        image = cv2.convertScaleAbs(image, out if image.ndim == 3 else None, 1 / 257)
    if image.ndim == 2:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR, out)
    if out is None:
        return image
    if not np.may_share_memory(image, out):
        out[...] = image
    return out
