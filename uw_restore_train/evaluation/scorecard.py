"""The figures of a model card, on data that was not trained on."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.media.photos.reader import read_image
from uw_restore_ros.media.video.reader import read_frames
from uw_restore_train.data.depth import read_depth
from uw_restore_train.data.folders import Pair, image_files, matched_files
from uw_restore_train.data.labelled import resized
from uw_restore_train.data.library import Library
from uw_restore_train.data.scenes import surveyed
from uw_restore_train.data.sources import Folders
from uw_restore_train.evaluation import features, harm, metres, truth, vehicle
from uw_restore_train.evaluation.clip import APART, narrowed
from uw_restore_train.evaluation.folder import depth_scores, fidelity
from uw_restore_train.metrics.reference import protocol_size
from uw_restore_train.metrics.scores import Scores, mean_scores

CLIPS = ("reef_720p.mp4", "seabed_1080p.mp4", "dark_1080p.mp4")  # the last two are lamp-lit
CLIP_FRAMES = 32


def scorecard(restorer: Restorer, root: Path) -> Scores:
    test, library = root / "test", Library(Folders(str(root / "train")), "report")
    uieb = [Pair(*map(read_image, files)) for files in _files(test / "uieb", "reference")]
    masked = (
        (read_image(a), read_image(b)[..., 0]) for a, b in _files(test / "open_water", "mask")
    )
    return {
        **_prefixed("uieb", pair_scores(restorer, uieb)),
        **_prefixed("lsui", pair_scores(restorer, library.extra_pairs)),
        **_prefixed("flsea", _depth(restorer, test / "flsea")),
        **_prefixed("canyons", _depth(restorer, test / "canyons")),
        **_prefixed("metres", metres.from_points(restorer, _surveys(test / "canyons"))),
        **truth.open_water(restorer, masked),
        **_under_modelled_water(restorer, test / "canyons", library),
        **_left_on(restorer, test, library),
    }


def pair_scores(restorer: Restorer, pairs: Sequence[Pair]) -> Scores:
    sized = ((protocol_size(pair.raw), protocol_size(pair.reference)) for pair in pairs)
    return mean_scores([fidelity(restorer.restore(raw).image, true) for raw, true in sized])


def _depth(restorer: Restorer, folder: Path) -> Scores:
    files = _files(folder, "depth")
    return mean_scores(
        [depth_scores(restorer, read_image(raw), read_depth(depth)) for raw, depth in files]
    )


def _surveys(folder: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for raw, depth in _files(folder, "depth"):
        yield read_image(raw), read_depth(depth)


def _under_modelled_water(restorer: Restorer, folder: Path, library: Library) -> Scores:
    scenes = [surveyed(resized(image, vehicle.SIZE), depth) for image, depth in _surveys(folder)]
    told = "known" in restorer.model.inputs
    pictures = [(255 * scene.colour).round().astype(np.uint8) for scene in scenes]
    hazes = np.array([truth.haze_by_turbidity(restorer, scene) for scene in scenes[::5]])
    return {
        **truth.modelled_water(restorer, scenes),
        **_prefixed("known", truth.modelled_water(restorer, scenes, told=True) if told else {}),
        **metres.visibility_error(restorer, scenes),
        "haze_steps_rising_percent": 100 * float((np.diff(hazes) > 0).mean()),
        **vehicle.leaving_the_murk(restorer, pictures[::9]),
        "speckle_gain": vehicle.speckle(restorer, pictures[::5]),
        "amount_in_waves": vehicle.waves(restorer, library.underwater[0], library.outdoor[0]),
        **features.tags_found(restorer, pictures[::2]),
    }


def _left_on(restorer: Restorer, test: Path, library: Library) -> Scores:
    lamp_lit = chain(library.lamp_lit, *(_frames(test / "video" / name) for name in CLIPS[1:]))
    black, clipped = harm.dark_frames(restorer, lamp_lit)
    in_air = np.array(harm.psnr_in_air(restorer, library.outdoor + library.indoor[::3]))
    clips = [[narrowed(frame) for frame in _frames(test / "video" / name)] for name in CLIPS]
    scenes = [clip[0] for clip in clips] + library.underwater[::3]
    views = [[(clip[i], clip[i + APART]) for i in range(0, len(clip) - APART, 9)] for clip in clips]
    turbid = [read_image(path) for path in image_files(test / "ruie")]
    reef = (frame for _, frame in read_frames(test / "video" / CLIPS[0]))
    return {
        "black_level": black,
        "lit_clipped_percent": clipped,
        "noise_gain": harm.noise_gain(restorer),
        "air_psnr": float(in_air.mean()),
        "air_under_30_db_percent": 100 * float((in_air < 30).mean()),
        "pumping_levels": max(harm.pumping(restorer, scene) for scene in scenes),
        "settling_levels": harm.worst_settling(restorer, scenes),
        "obstruction_levels": vehicle.obstruction(restorer, turbid[::3]),
        "fish_drift_levels": vehicle.fish_drift(restorer),
        "hue_swing_levels": vehicle.hue_swing(restorer, reef),
        "hue_swing_in_pans_levels": max(
            vehicle.hue_swing(restorer, vehicle.pan(scene)) for scene in scenes[:8]
        ),
        "pale_fish_gain": vehicle.pale_fish(restorer, turbid[::15] + scenes),
        **(vehicle.stereo(restorer, turbid[::15] + scenes) if restorer.model.water_size else {}),
        **mean_scores([_depth_jitter(restorer, clip) for clip in clips]),
        **_prefixed("dark", features.followed(restorer, views[1] + views[2])),
        **_prefixed("video", features.followed(restorer, list(chain(*views)))),
        **_prefixed("turbid", features.followed(restorer, list(pairwise(turbid))[::3])),
    }


def _depth_jitter(restorer: Restorer, clip: Sequence[np.ndarray]) -> Scores:
    """Mean change of depth from one frame to the next, the scene's own motion included."""
    restorer.reset()
    depths = [restorer.restore(frame, i / harm.RATE).depth for i, frame in enumerate(clip)]
    logarithms = [np.log(depth) for depth in depths if depth is not None]
    if not logarithms:
        return {}
    return {"depth_jitter_percent": 100 * float(np.abs(np.diff(logarithms, axis=0)).mean())}


def _files(folder: Path, beside: str) -> list[tuple[Path, Path]]:
    return matched_files(folder / "raw", folder / beside, depth=beside == "depth")


def _frames(path: Path) -> Iterator[np.ndarray]:
    return (frame for _, frame in islice(read_frames(path), CLIP_FRAMES))


def _prefixed(prefix: str, scores: Scores) -> Scores:
    return {f"{prefix}_{name}": value for name, value in scores.items()}
