"""What happens to the picture on a working vehicle, in levels. Streams run at RATE."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_train.data.labelled import resized
from uw_restore_train.data.obstructions import obstructed
from uw_restore_train.evaluation.harm import FLAT_WATERS, RATE, mean_colours
from uw_restore_train.metrics.scores import Scores, mean_scores

SIZE = 384


def in_murk(
    rng: np.random.Generator, scene: np.ndarray, passed: float, water: Sequence[int]
) -> np.ndarray:
    """`scene` behind even water that passes a share of its contrast, and less of its red."""
    share = passed ** np.array([1.1, 1, 1.5])
    noise = rng.normal(0, 1.5, scene.shape)
    return (
        (scene * share + np.multiply(water, 1 - passed) + noise).round().clip(0, 255).astype("u1")
    )


def obstruction(restorer: Restorer, frames: Iterable[np.ndarray]) -> float:
    """Mean change of the scene, away from them, when bars, rims, text or grippers are added."""
    rng, changes = np.random.default_rng(0), []
    for frame in frames:
        clean = resized(frame, SIZE)
        spoilt, cover = obstructed(rng, clean)
        away = cv2.dilate(cover, np.ones((SIZE // 8,) * 2, np.uint8)) == 0
        if away.any():
            change = cv2.absdiff(*(restorer.restore(each).image for each in (clean, spoilt)))
            changes.append(change[away].mean())
    return float(np.mean(changes))


def leaving_the_murk(restorer: Restorer, scenes: Sequence[np.ndarray]) -> Scores:
    """A scene appears over 8 s: the overshoot of brightness, and the most change in 0.2 s."""
    rng, overshoots, jumps = np.random.default_rng(0), [], []
    for index, scene in enumerate(scenes):
        water, small = FLAT_WATERS[index % 3], resized(scene, SIZE // 2)
        frames = (in_murk(rng, small, t, water) for t in np.geomspace(0.008, 0.2, 8 * RATE))
        colours = mean_colours(restorer, frames)
        level = colours @ (0.114, 0.587, 0.299)
        overshoots.append(np.ptp(level) - abs(level[-1] - level[0]))
        jumps.append(np.abs(colours[RATE // 5 :] - colours[: -RATE // 5]).max())
    return {"murk_overshoot": float(np.mean(overshoots)), "murk_jump": float(max(jumps))}


def fish_drift(restorer: Restorer) -> float:
    """The most that the far half of empty water moves over 5 s while a pale fish swims in."""
    rng, drifts = np.random.default_rng(0), []

    def frame(water: Sequence[int], x: int) -> np.ndarray:
        picture = np.full((180, 320, 3), water, np.uint8)
        cv2.ellipse(picture, (x, 135), (32, 11), 0, 0, 360, (200, 205, 170), -1)
        return in_murk(rng, picture, 1, water)

    for water in FLAT_WATERS:
        frames = (frame(water, min(2 * step - 60, 140)) for step in range(5 * RATE))
        drifts.append(np.ptp(mean_colours(restorer, frames, slice(80)), axis=0).max())
    return float(max(drifts))


def waves(restorer: Restorer, wet: np.ndarray, dry: np.ndarray) -> float:
    """The least `amount` while the camera is out of the water for every other second."""
    pair = [resized(each, SIZE // 2) for each in (wet, dry)]
    restorer.reset()
    results = (restorer.restore(pair[i // RATE % 2], i / RATE) for i in range(6 * RATE))
    return min(result.amount or 0 for result in results)


def hue_swing(restorer: Restorer, frames: Iterable[np.ndarray]) -> float:
    """The most that unchanging open water changes its cast in 2 s, as a clip plays below it."""
    squares = [resized(frame, SIZE // 2) for frame in frames]
    water = np.full_like(squares[0], cv2.mean(squares[0][:20])[:3])
    cover = np.tile(np.linspace(4, -10, SIZE // 2, dtype=np.float32).clip(0, 1), (SIZE // 2, 1)).T
    framed = (cv2.blendLinear(water, square, cover, 1 - cover) for square in squares)
    colours = mean_colours(restorer, framed, slice(16))
    cast = colours - colours.mean(1, keepdims=True)
    return float(max(np.ptp(cast[i : i + 2 * RATE], axis=0).max() for i in range(len(cast))))


def pan(frame: np.ndarray) -> list[np.ndarray]:
    """The camera turns by twice its field of view in two seconds."""
    wide, side = cv2.resize(frame, (3 * SIZE // 2, SIZE // 2)), SIZE // 2
    return [wide[:, x : x + side] for x in np.linspace(0, SIZE, 2 * RATE).astype(int)]


def stereo(restorer: Restorer, frames: Iterable[np.ndarray]) -> Scores:
    """Mean difference of the same point in two views that lie a twelfth of their width apart."""
    rows, shift = [], SIZE // 12
    for frame in frames:
        wide = cv2.resize(frame, (SIZE + shift, SIZE), interpolation=cv2.INTER_AREA)
        left, right = wide[:, :SIZE], wide[:, shift:]
        seen = restorer.restore(left).image[:, shift:]
        for name, water in ("apart", None), ("sharing", restorer.survey([left])):
            other = restorer.restore(right, water=water).image[:, :-shift]
            rows.append({f"stereo_{name}_levels": float(cv2.absdiff(seen, other).mean())})
    return mean_scores(rows)


def pale_fish(restorer: Restorer, scenes: Iterable[np.ndarray]) -> float:
    """The least gain on the stripes of a fish that is far brighter than all round it."""
    gains, fish = [], np.zeros((SIZE, SIZE), np.uint8)
    cv2.ellipse(fish, (SIZE // 2, SIZE // 2), (40, 16), 0, 0, 360, (1,), -1)
    inner = cv2.erode(fish, np.ones((7, 7), np.uint8)) > 0
    stripes = np.tile(np.arange(SIZE) // 3 % 2 * 2 - 1, (SIZE, 1))
    for scene in scenes:
        frame = resized(scene, SIZE)
        body = np.minimum(np.array(cv2.mean(frame)[:3]) + 80, 235)
        frame[fish > 0] = (body + 6 * stripes[..., None])[fish > 0]
        grey = cv2.cvtColor(restorer.restore(frame).image, cv2.COLOR_BGR2GRAY)
        gains.append(np.polyfit(6 * stripes[inner], grey[inner], 1)[0])
    return float(min(gains))


def speckle(restorer: Restorer, scenes: Iterable[np.ndarray]) -> float:
    """Mean gain on colour noise and JPEG blocks in open water above a scene."""
    rng, gains = np.random.default_rng(0), []

    def strength(image: np.ndarray) -> float:
        water = image[: SIZE // 4].astype(np.float32)
        grain = water - cv2.blur(water, (25, 25))
        return float((grain - grain.mean(2, keepdims=True)).std())

    for index, scene in enumerate(scenes):
        water = FLAT_WATERS[index % 2]
        cover = np.linspace(-1.5, 2, SIZE).clip(0, 0.4)[:, None, None]
        frame = resized(scene, SIZE) * cover * (1, 1, 0.4) + np.multiply(water, 1 - cover)
        frame = (frame + rng.normal(0, 3, frame.shape)).round().clip(0, 255).astype(np.uint8)
        frame = np.asarray(cv2.imdecode(cv2.imencode(".jpg", frame)[1], cv2.IMREAD_COLOR))
        gains.append(strength(restorer.restore(frame).image) / strength(frame))
    return float(np.mean(gains))
