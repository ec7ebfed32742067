"""OpenCV's CLAHE, the usual alternative, as the benchmark times it and evaluation scores it."""

import cv2
import numpy as np

_EQUALISER = cv2.createCLAHE(3, (8, 8))  # it keeps its buffers, so use it from one thread


def equalised(grey: np.ndarray) -> np.ndarray:
    return _EQUALISER.apply(grey)


def clahe(bgr: np.ndarray) -> np.ndarray:
    """On Lab's lightness."""
    lab = cv2.cvtColor(bgr, cv2.COLOR_BGR2Lab)
    cv2.insertChannel(equalised(cv2.extractChannel(lab, 0)), lab, 0)
    return cv2.cvtColor(lab, cv2.COLOR_Lab2BGR)
