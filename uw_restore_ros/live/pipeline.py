"""A frame's way: take the newest, decode it, restore it, and hand it to each output."""

import threading
import time
from collections.abc import Sequence

from uw_restore_ros.live.ends import NO_AID, Output, Sensors, Source
from uw_restore_ros.live.inbox import Frame, Inbox
from uw_restore_ros.live.settings import Settings
from uw_restore_ros.live.supervisor import Supervisor
from uw_restore_ros.live.tally import Fate
from uw_restore_ros.messages.kinds import stamp_seconds


class Pipeline:
    def __init__(
        self,
        source: Source,
        inbox: Inbox,
        supervisor: Supervisor,
        outputs: Sequence[Output],
        settings: Settings,
        sensors: Sensors | None = None,
    ) -> None:
        self.source, self.supervisor, self.outputs = source, supervisor, list(outputs)
        self.sensors = sensors
        self._inputs: list[Source | Sensors] = [source, sensors] if sensors else [source]
        self.settings = settings  # replace it to change them
        self.tally = inbox.tally
        self.active = False
        self.listening_since: float | None = None  # on time.monotonic; None while idle
        self.inbox = inbox
        self._thread = threading.Thread(target=self._run, name="frames", daemon=True)
        self._thread.start()

    def poll(self, *, always: bool = False) -> None:
        """Listen to the source `always`, or only while someone listens to an output."""
        heard = [output.poll() for output in self.outputs]
        if self.active and (always or any(heard)):
            self.listening_since = self.listening_since or time.monotonic()
            for each in self._inputs:
                each.listen(self.settings)
        else:
            self._stop_listening()

    def close(self) -> None:
        self.active = False
        self._stop_listening()
        self.inbox.close()
        self._thread.join(0.5)

    def _stop_listening(self) -> None:
        self.listening_since = None
        for each in self._inputs:
            each.stop()

    def _run(self) -> None:
        for frame in iter(self.inbox.take, None):
            try:
                fate = self._process(frame, self.settings)
            except Exception as error:  # nothing may end this thread
                self.tally.last_failure, fate = _cause(error), "failed"
            self.tally.count(fate)

    def _process(self, frame: Frame, settings: Settings) -> Fate:
        asked = [(out, wanted) for out in self.outputs if (wanted := out.wanted(frame, settings))]
        if not (asked and self.active):
            return "skipped"

        began = time.monotonic()
        try:
            raw = frame.decode()
        except Exception as error:
            self.tally.last_rejection = _cause(error)
            return "rejected"
        stages = {"decode": time.monotonic() - began, "publish": 0.0}

        deliveries = [output.prepare(frame, raw, wanted, settings) for output, wanted in asked]
        canvas = next((each.canvas for each in deliveries if each.canvas is not None), None)
        size = raw.shape[1], raw.shape[0]
        aid = self.sensors.aid(frame, size, settings) if self.sensors else NO_AID
        result = self.supervisor.restore(raw, stamp_seconds(frame.header), canvas, settings, aid)
        if not self.active:
            return "skipped"

        fate: Fate = "restored" if result else "passed_raw"
        for delivery in deliveries:
            try:
                stages["publish"] += delivery.send(result)
            except Exception as error:  # the other outputs still get the frame
                self.tally.last_failure, fate = _cause(error), "failed"
        self.tally.time(
            time.monotonic() - frame.arrival, stages | (result.seconds if result else {})
        )
        return fate


def _cause(error: Exception) -> str:
    return str(error) or repr(error)
