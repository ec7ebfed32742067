"""The topics in metres. They wait for other sensors on a thread of their own, after the picture."""

import threading
import time
from collections import deque
from typing import NamedTuple

from std_msgs.msg import Float32

from uw_restore_ros.errors import RestoreError
from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.messages import topics
from uw_restore_ros.messages.metric import Metric
from uw_restore_ros.ros.known_inputs import KnownInputs, matching
from uw_restore_ros.ros.publishers import Publishers

_MOST_WAITING = 64  # frames; the oldest gives way


class Waiting(NamedTuple):
    metric: Metric
    wanted: set[str]
    settings: Settings
    deadline: float  # on time.monotonic


class MetricOutput:
    def __init__(self, publishers: Publishers, inputs: KnownInputs) -> None:
        self.remarks: list[Remark] = []  # on the last frame
        self._publishers, self._inputs = publishers, inputs
        self._waiting: deque[Waiting] = deque(maxlen=_MOST_WAITING)
        self._open = True
        self._thread = threading.Thread(target=self._run, name="metres", daemon=True)
        self._thread.start()

    def submit(self, metric: Metric, wanted: set[str], settings: Settings) -> None:
        deadline = time.monotonic() + settings.known_wait
        with self._inputs.news:
            self._waiting.append(Waiting(metric, wanted, settings, deadline))
            self._inputs.news.notify_all()

    def refuse(self, cause: str, wanted: set[str]) -> None:
        """Visibility is always offered, so a listener to it alone may never have meant a scale."""
        level = Level.OK if wanted == {topics.VISIBILITY} else Level.WARN
        self.remarks = [Remark(level, f"No metric depth. {cause}")]

    def drop_waiting(self) -> None:
        with self._inputs.news:
            self._waiting.clear()

    def close(self) -> None:
        with self._inputs.news:
            self._open = False
            self._inputs.news.notify_all()
        self._thread.join(0.5)

    def _run(self) -> None:
        for waiting in iter(self._next, None):
            try:
                self._publish(waiting)
            except Exception as error:  # nothing may end this thread
                self.refuse(str(error) or repr(error), waiting.wanted)

    def _next(self) -> Waiting | None:
        inputs = self._inputs
        with inputs.news:
            while self._open:
                left = None
                if self._waiting:
                    metric, _, settings, deadline = self._waiting[0]
                    due = inputs.ranging.awaits(inputs.published, metric.header, matching(settings))
                    if (left := deadline - time.monotonic()) <= 0 or not due:
                        return self._waiting.popleft()
                inputs.news.wait(left)
        return None

    def _publish(self, waiting: Waiting) -> None:
        metric, wanted, settings, _ = waiting
        known, problems = self._inputs.ranging.match(metric.header, metric.lens, matching(settings))
        try:
            if known is None:
                raise RestoreError
            metric.measure(known)
        except RestoreError as error:
            self.refuse(" ".join([str(error), *problems]).strip(), wanted)
            return
        for topic in sorted(wanted):
            if message := metric.message(topic):
                self._publishers.publish(topic, message)
        if topics.VISIBILITY in wanted and (metres := metric.visibility):
            self._publishers.publish(topics.VISIBILITY, Float32(data=metres))
        self.remarks = [Remark(Level.WARN, problem) for problem in problems]
        if metric.unmeasured:
            self.remarks.append(Remark(Level.OK, f"No metres for: {', '.join(metric.unmeasured)}."))
