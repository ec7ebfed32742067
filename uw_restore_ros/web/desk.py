"""All that the page can learn of the pipeline, and all that it can change."""

import time
from collections import Counter, deque
from collections.abc import Callable, Mapping

from uw_restore_ros.live import health
from uw_restore_ros.live.pipeline import Pipeline
from uw_restore_ros.live.recorder import Recorder
from uw_restore_ros.live.settings import SETTINGS, Adjustment
from uw_restore_ros.live.tally import packet_loss

ADJUSTABLE = ("strength", "clarity", "hold_water")  # none of them names a file
_WINDOW = 3.0  # seconds over which packet loss is taken


class Desk:
    def __init__(
        self,
        pipeline: Pipeline,
        recorder: Recorder,
        adjust: Callable[[Mapping[str, Adjustment]], object],
    ) -> None:
        self._pipeline, self._recorder, self._adjust = pipeline, recorder, adjust
        self._counts: deque[tuple[float, Counter[str]]] = deque()

    def adjust(self, name: str, value: Adjustment) -> None:
        """Raises ValueError for any other setting, or a value that it does not take."""
        if name not in ADJUSTABLE or not SETTINGS[name].accepts(value):
            raise ValueError(name)
        self._adjust({name: type(SETTINGS[name].default)(value)})  # type: ignore[dict-item]

    def record(self, wanted: bool) -> None:
        (self._recorder.start if wanted else self._recorder.stop)()

    def status(self) -> dict[str, object]:
        pipeline, take, now = self._pipeline, self._recorder.take, time.monotonic()
        restorer, totals = pipeline.supervisor.restorer, pipeline.tally.totals()
        self._counts.append((now, totals))
        while now - self._counts[0][0] > _WINDOW:
            self._counts.popleft()
        remarks = [{"level": level.name, "text": text} for level, text in health.remarks(pipeline)]
        if not pipeline.active:
            remarks.append({"level": "WARN", "text": "The node is not active."})
        recording = take and {"name": take.tape.path.name, "seconds": now - take.began}
        return {
            "source": pipeline.source.name,
            "settings": {name: getattr(pipeline.settings, name) for name in ADJUSTABLE},
            "maps": not restorer or restorer.model.has_depth,
            "loss": packet_loss(totals - self._counts[0][1]),
            "haze": pipeline.supervisor.last.haze,
            "recording": recording,
            "remarks": remarks,
        }
