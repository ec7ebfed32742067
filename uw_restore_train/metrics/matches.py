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
    if motion is None:  # as when the camera has not moved; the mask is left unset
        return int((np.linalg.norm(end - start, axis=1) < 1).sum())
    return int(agree.sum())


def matches_within(image: np.ndarray) -> int:
    """SIFT matches between two views of a still that land where they should.

    The views share no pixel, and so no noise: each has one colour of a chessboard. The second is
    turned and shrunk.
    """
    height, width = image.shape[:2]
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    between = cv2.filter2D(grey, -1, np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]]) / 4)
    black = np.indices(grey.shape).sum(0) % 2 == 0
    first, second = np.where(black, grey, between), np.where(black, between, grey)
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), 20, 0.9)
    start, end = _matched(first, cv2.warpAffine(second, motion, (width, height)))
    return int((np.linalg.norm(start @ motion[:, :2].T + motion[:, 2] - end, axis=1) < NEAR).sum())
