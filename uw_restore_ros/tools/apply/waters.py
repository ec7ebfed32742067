"""A survey: which estimate of the water each image, and each frame of a video, is restored with."""

import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.engine.survey import balanced, log_colour, survey_waters
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.media.photos.album import Album
from uw_restore_ros.media.video.reader import Video
from uw_restore_ros.samples import to_bgr8
from uw_restore_ros.tools.apply.job import Job, listed, progress_bar
from uw_restore_ros.tools.apply.overlap import overlapped

_LEAST_FRAMES, _LONGEST_GAP = 50, 1.0  # that a video gives to the survey, and seconds between them
_CUT = 0.15  # the change of mean colour between two of them, in logarithms, that marks a cut


class Sighting(NamedTuple):
    source: Path
    seconds: float
    colour: np.ndarray


class Waters:
    """Without a survey it is empty, and every picture keeps its own estimate."""

    def __init__(self) -> None:
        self._seen: dict[Path, list[tuple[Sighting, np.ndarray]]] = defaultdict(list)

    def add(self, sighting: Sighting, water: np.ndarray) -> None:
        self._seen[sighting.source].append((sighting, water))

    def of(self, source: Path, seconds: float, pixels: np.ndarray) -> np.ndarray | None:
        """Between frames in two waters, change at the cut, or slowly if there is none."""
        if not (seen := self._seen.get(source)):
            return None
        index = bisect_right(seen, seconds, key=lambda one: one[0].seconds)
        (before, old), (after, new) = seen[max(index - 1, 0)], seen[min(index, len(seen) - 1)]
        if old is new:
            return old
        if np.linalg.norm(after.colour - before.colour) > _CUT:
            distances = np.linalg.norm(log_colour(pixels) - [before.colour, after.colour], axis=1)
            return (old, new)[distances.argmin()]
        return old + (new - old) * ((seconds - before.seconds) / (after.seconds - before.seconds))


def survey(
    job: Job, restorer: Restorer, album: Album, photos: Sequence[Path], videos: Sequence[Path]
) -> Waters:
    """Look at everything first, if the job needs that. It learns the water that is to be saved."""
    found, shared = Waters(), job.survey or bool(job.grey_card)
    if not shared and not (job.save_water and not job.water):
        return found
    card, box = _card(job, photos) if job.grey_card else (None, (0, 0, 0, 0))
    card_pixels = album.read(card).standard() if card else None
    if card and card not in photos:
        photos = [*photos, card]
    sightings: list[Sighting] = []

    def noted(picture: tuple[Path, float, np.ndarray]) -> np.ndarray:
        sightings.append(Sighting(*picture[:2], log_colour(picture[2])))
        return to_bgr8(picture[2])

    with (
        closing(_pictures(job, album, photos, videos)) as pictures,
        overlapped(pictures, noted, lead=1) as images,
    ):
        if (first := next(images, None)) is None:
            return found  # each file's fault is reported when its turn comes to be restored
        waters, groups = survey_waters(restorer, chain([first], images))
    main = Counter(groups).most_common(1)[0][0]
    if card and card_pixels is not None:
        main = groups[[one.source for one in sightings].index(card)]
        waters[main] = balanced(restorer, waters[main], card_pixels, box)
    job.found_water = waters[main]
    if len(waters) > 1:
        job.notes += _notes(job, sightings, groups, main, videos)
    if shared:
        for sighting, group in zip(sightings, groups, strict=True):
            found.add(sighting, waters[group])
    return found


def _pictures(
    job: Job, album: Album, photos: Sequence[Path], videos: Sequence[Path]
) -> Generator[tuple[Path, float, np.ndarray], None, None]:
    with progress_bar("Survey", len(photos) + len(videos)) as advance:
        for path in photos:
            with suppress(RestoreError):
                yield path, 0.0, album.read(path).standard()
            advance(1)
        for path in videos:
            with suppress(RestoreError), closing(Video(path, job.bits)) as video:
                gap = min(video.seconds / _LEAST_FRAMES, _LONGEST_GAP) or _LONGEST_GAP
                for frame in video.frames(job.every or gap):
                    yield path, video.seconds_of(frame), video.standard(frame)
            advance(1)


def _card(job: Job, photos: Sequence[Path]) -> tuple[Path, tuple[int, int, int, int]]:
    """The image is looked for in the input folder first."""
    parts = re.fullmatch(r"(.+):\s*(\d+),\s*(\d+),\s*(\d+),\s*(\d+)\s*", job.grey_card)
    if not parts:
        raise RestoreError("--grey-card takes IMAGE:X,Y,WIDTH,HEIGHT, as in a.jpg:120,340,60,60.")
    name = Path(os.path.expanduser(parts[1]))
    path = job.source / name if os.path.isfile(job.source / name) else name
    left, top, width, height = map(int, parts.groups()[1:])
    real = path.resolve()
    return next((one for one in photos if one.resolve() == real), path), (left, top, width, height)


def _notes(
    job: Job, sightings: list[Sighting], groups: list[int], main: int, videos: Sequence[Path]
) -> Iterator[str]:
    members: dict[int, dict[Path, str]] = defaultdict(dict)
    for (source, seconds, _), group in zip(sightings, groups, strict=True):
        members[group].setdefault(
            source, f"{source}" + f" from {seconds:.1f} s" * (source in videos)
        )
    yield f"The input shows {len(members)} waters, which are estimated apart."
    uses = ["has its white from the grey card"] * bool(job.grey_card)
    uses += ["is saved"] * bool(job.save_water)
    for group, names in members.items():
        use = f", which alone {' and '.join(uses)}" if uses and group == main else ""
        yield f"Water {group + 1}{use}: {listed(list(names.values()))}."
