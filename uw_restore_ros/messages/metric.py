"""The messages in metres of one frame, which may be made long after its picture has gone."""

from dataclasses import replace

import numpy as np

from uw_restore_ros.engine.known import Known
from uw_restore_ros.engine.result import Result
from uw_restore_ros.errors import RestoreError
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.builder import Builder
from uw_restore_ros.messages.calibration import Calibration
from uw_restore_ros.messages.geometry import metric_points
from uw_restore_ros.messages.kinds import Header, Message


class Metric:
    """Holds nothing of the frame's full size."""

    def __init__(
        self,
        builder: Builder,
        header: Header,
        result: Result,
        colours: np.ndarray | None,
        lens: Calibration,
    ) -> None:
        """`colours`, of the small maps' size, are for the cloud."""
        self.header, self.lens = header, lens
        self._build, self._colours = builder, colours
        self._result = replace(result, image=np.empty((0, 0, 3), np.uint8))
        self._points = np.empty((0, 0, 3), np.float32)

    def measure(self, known: Known) -> None:
        """Raises RestoreError, with the reason, if nothing can be given a distance."""
        self._result = result = self._result.measured(known)
        if result.metres is None or np.isnan(result.metres).all():
            raise RestoreError(f"The cause: {', '.join(result.unmeasured)}.")
        self._points = metric_points(result.metres, self.lens)

    @property
    def unmeasured(self) -> dict[str, float]:
        return self._result.unmeasured

    @property
    def visibility(self) -> float | None:
        return self._result.visibility

    def message(self, topic: str) -> Message | None:
        if topic == topics.METRIC:
            return self._build.image(self.header, self._points[..., 2])
        if topic == topics.POINTS and self._colours is not None:
            return self._build.cloud(self.header, self._points, self._colours)
        return None
