"""How many features a robot could follow from one picture to another."""

import cv2
import numpy as np

RATIO = 0.8  # Lowe's test
NEAR = 3.0  # pixels


def _matched(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    (here, ours), (there, theirs) = (
        cv2.SIFT.create().detectAndCompute(image, None) for image in (first, second)
    )
    nearest = cv2.BFMatcher().knnMatch(ours, theirs, 2) if here and len(there) > 1 else ()
    good = [best for best, next_best in nearest if best.distance < RATIO * next_best.distance]
    points = np.array([(here[each.queryIdx].pt, there[each.trainIdx].pt) for each in good])
    start, end = points.reshape(-1, 2, 2).transpose(1, 0, 2)
    return start, end


def matches_between(first: np.ndarray, second: np.ndarray) -> int:
    """SIFT matches between two views that agree with one motion of the camera."""
    return _confirmed(*_matched(first, second))


def tracks_between(first: np.ndarray, second: np.ndarray) -> int:
    """Likewise for FAST corners of grey views, followed by optical flow there and back."""
    found = cv2.FastFeatureDetector.create(20).detect(first, None)
    if not found:
        return 0
    start = np.array([corner.pt for corner in found], np.float32)
    end, there, _ = cv2.calcOpticalFlowPyrLK(first, second, start, start.copy())
    again, back, _ = cv2.calcOpticalFlowPyrLK(second, first, end, end.copy())
    kept = np.logical_and(there, back).ravel() & (np.linalg.norm(again - start, axis=1) < 0.5)
    return _confirmed(start[kept], end[kept])


def _confirmed(start: np.ndarray, end: np.ndarray) -> int:
    if len(start) < 15:  # RANSAC fits any handful
        return 0
    motion, agree = cv2.findFundamentalMat(start, end, cv2.FM_RANSAC, 1.0, 0.999)
    return 0 if motion is None else int(agree.sum())  # with no motion, the mask is left unset


def matches_when_turned(image: np.ndarray) -> int:
    """SIFT matches with a turned and shrunk copy that land where they should."""
    height, width = image.shape[:2]
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), 20, 0.9)
    start, end = _matched(image, cv2.warpAffine(image, motion, (width, height)))
    return int((np.linalg.norm(start @ motion[:, :2].T + motion[:, 2] - end, axis=1) < NEAR).sum())
