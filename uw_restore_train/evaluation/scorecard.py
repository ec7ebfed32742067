"""The figures of a model card, on data that was neither trained on nor chosen by."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.media.photos.reader import read_image
from uw_restore_ros.media.video.reader import read_frames
from uw_restore_train.data.dives import submerge
from uw_restore_train.data.folders import Pair, image_files
from uw_restore_train.data.library import Folders, Library
from uw_restore_train.data.scenes import room
from uw_restore_train.evaluation import harm
from uw_restore_train.evaluation.folder import cases_in, depth_scores, fidelity, mean_scores
from uw_restore_train.metrics.matches import matches_between
from uw_restore_train.metrics.no_reference import Scores
from uw_restore_train.metrics.reference import protocol_size

CLIPS = ("reef_720p.mp4", "seabed_1080p.mp4", "dark_1080p.mp4")  # the last two are lamp-lit
CLIP_FRAMES, CLIP_WIDTH = 32, 640
APART = 5  # frames between the two views that are matched


def scorecard(restorer: Restorer, root: Path) -> Scores:
    test, library = root / "test", Library(Folders(str(root / "train")), "report")
    uieb = [
        Pair(read_image(case.raw), read_image(case.reference))
        for case in cases_in(test / "uieb")
        if case.reference
    ]
    flsea = [
        depth_scores(restorer, read_image(case.raw), case.depth)
        for case in cases_in(test / "flsea")
        if case.depth
    ]
    lamp_lit = chain(library.lamp_lit, *(_frames(test / "video" / name) for name in CLIPS[1:]))
    black, clipped = harm.dark_frames(restorer, lamp_lit)
    in_air = np.array(harm.psnr_in_air(restorer, library.outdoor + library.indoor[::3]))
    clips = [[_reduced(frame) for frame in _frames(test / "video" / name)] for name in CLIPS]
    scenes = [clip[0] for clip in clips] + library.underwater[::3]
    views = [(clip[i], clip[i + APART]) for clip in clips for i in range(0, len(clip) - APART, 9)]
    turbid = list(pairwise(read_image(path) for path in image_files(test / "ruie")))
    return {
        **_prefixed("uieb", pair_scores(restorer, uieb)),
        **_prefixed("lsui", pair_scores(restorer, library.extra_pairs)),
        **mean_scores(flsea),
        "black_level": black,
        "lit_clipped_percent": clipped,
        "noise_gain": harm.noise_gain(restorer),
        "air_psnr": float(in_air.mean()),
        "air_under_30_db_percent": 100 * float((in_air < 30).mean()),
        "pumping_levels": max(harm.pumping(restorer, scene) for scene in scenes),
        "settling_levels": harm.worst_settling(restorer, scenes),
        **_prefixed("video_matches", _matches(restorer, views)),
        **_prefixed("turbid_matches", _matches(restorer, turbid)),
        **mean_scores([_depth_jitter(restorer, clip) for clip in clips]),
        **known_water(restorer, library),
    }


def pair_scores(restorer: Restorer, pairs: Sequence[Pair]) -> Scores:
    resized = ((protocol_size(pair.raw), protocol_size(pair.reference)) for pair in pairs)
    return mean_scores([fidelity(restorer.restore(raw).image, truth) for raw, truth in resized])


def known_water(restorer: Restorer, library: Library) -> Scores:
    """Mean errors in levels under synthetic water, each beside that of doing nothing."""
    rng, rows = np.random.default_rng(0), []
    for photo, depth in zip(library.indoor, library.indoor_depth, strict=True):
        scene = room(rng, photo, depth, 160)
        dive = submerge(rng, scene)
        result, seen = restorer.restore(dive.image), ~dive.open_water
        errors = {
            "colour_error": (result.image - 255 * scene.colour)[seen],
            "colour_error_untouched": (dive.image - 255 * scene.colour)[seen],
        }
        if result.backscatter is not None:
            errors["backscatter_error"] = result.backscatter - 255 * dive.backscatter
            errors["backscatter_error_untouched"] = 255 * dive.backscatter
        rows.append({name: float(np.abs(error).mean()) for name, error in errors.items()})
    return mean_scores(rows)


def _matches(restorer: Restorer, views: Sequence[tuple[np.ndarray, np.ndarray]]) -> Scores:
    def counts(pair: tuple[np.ndarray, np.ndarray]) -> Scores:
        restored = (restorer.restore(view).image for view in pair)
        return {"raw": matches_between(*pair), "restored": matches_between(*restored)}

    return mean_scores([counts(pair) for pair in views])


def _depth_jitter(restorer: Restorer, clip: Sequence[np.ndarray]) -> Scores:
    """Mean change of depth from one frame to the next, the scene's own motion included."""
    restorer.reset()
    depths = [restorer.restore(frame, i / harm.RATE).depth for i, frame in enumerate(clip)]
    logarithms = [np.log(depth) for depth in depths if depth is not None]
    if not logarithms:
        return {}
    return {"depth_jitter_percent": 100 * float(np.abs(np.diff(logarithms, axis=0)).mean())}


def _frames(path: Path) -> Iterator[np.ndarray]:
    return (frame for _, frame in islice(read_frames(path), CLIP_FRAMES))


def _reduced(frame: np.ndarray) -> np.ndarray:
    scale = CLIP_WIDTH / frame.shape[1]
    return cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _prefixed(prefix: str, scores: Scores) -> Scores:
    return {f"{prefix}_{name}": value for name, value in scores.items()}
