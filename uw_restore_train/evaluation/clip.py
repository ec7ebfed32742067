"""Scores of a video or a bag, restored as a stream."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from uw_restore_ros import Restorer
from uw_restore_ros.media.recording import Recording
from uw_restore_train.evaluation.folder import picture_scores
from uw_restore_train.evaluation.methods import Columns, Method, Row, shown
from uw_restore_train.metrics.artefacts import artefacts, calm_cells
from uw_restore_train.metrics.matches import matches_between
from uw_restore_train.metrics.reference import protocol_size
from uw_restore_train.metrics.scores import Scores, mean_scores
from uw_restore_train.metrics.steadiness import Steadiness, flow_between, small

APART = 5  # frames between the two views that are matched
EVERY = 1.0  # seconds between the frames that are scored as pictures
MATCHED_WIDTH = 640


def narrowed(frame: np.ndarray) -> np.ndarray:
    scale = min(1, MATCHED_WIDTH / frame.shape[1])
    return cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


@dataclass
class Tally:
    """What one method has made of the recordings so far."""

    steadiness: Steadiness = field(default_factory=Steadiness)
    rows: list[Scores] = field(default_factory=list)


class Screening:
    def __init__(self, methods: dict[str, Method]) -> None:
        self.methods, self.tallies = methods, {name: Tally() for name in methods}

    def columns(self) -> Columns:
        return {
            name: tally.steadiness.scores() | mean_scores(tally.rows)
            for name, tally in self.tallies.items()
        }

    def play(self, recordings: Sequence[Recording]) -> Iterator[Row]:
        """Yield the frames that were scored as pictures."""
        for recording in recordings:
            for method in self.methods.values():
                if isinstance(method, Restorer):
                    method.reset()
            yield from self._play(recording)

    def _play(self, recording: Recording) -> Iterator[Row]:
        before: np.ndarray | None = None
        views: Row = {}
        scored_at, scored_index = -np.inf, -APART
        for index, (seconds, raw) in enumerate(recording.pictures()):
            row = {name: shown(method, raw, seconds) for name, method in self.methods.items()}
            now = small(raw)
            flow, before = None if before is None else flow_between(now, before), now
            for name, image in row.items():
                self.tallies[name].steadiness.add(seconds, small(image), flow)
            for name in views if index == scored_index + APART else ():
                count = matches_between(views[name], narrowed(row[name]))
                self.tallies[name].rows.append({"matches": count})
            if abs(seconds - scored_at) >= EVERY and index >= scored_index + APART:
                views = {name: narrowed(image) for name, image in row.items()}
                scored_at, scored_index = seconds, index
                yield self._scored(row, calm_cells(raw))

    def _scored(self, row: Row, calm: np.ndarray) -> Row:
        sized = {name: protocol_size(image) for name, image in row.items()}
        for name, image in row.items():
            self.tallies[name].rows.append(artefacts(image, calm) | picture_scores(sized[name]))
        return sized
