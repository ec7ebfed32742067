"""How the pipeline is doing, in words and in figures."""

import time
from collections.abc import Iterator

from uw_restore_ros.live.ends import Level, Remark
from uw_restore_ros.live.pipeline import Pipeline

_PATIENCE = 2.0  # seconds without a frame before that is a problem


def state(pipeline: Pipeline) -> str:
    if not pipeline.active:
        return "Inactive."
    return "Restoring." if pipeline.listening_since else "Idle: no output has a listener."


def remarks(pipeline: Pipeline) -> list[Remark]:
    """Return what the user should know, the gravest first."""
    return sorted(_remarks(pipeline), key=lambda remark: remark.level, reverse=True)


class News:
    """Tells which remarks were not made in the last minute, so that flapping fills no log."""

    def __init__(self) -> None:
        self._said: dict[str, float] = {}

    def among(self, remarks: list[Remark]) -> list[Remark]:
        now = time.monotonic()
        self._said = {text: seen for text, seen in self._said.items() if now - seen < 60}
        new = [remark for remark in remarks if remark.text not in self._said]
        self._said |= {remark.text: now for remark in remarks}
        return new


def figures(pipeline: Pipeline) -> dict[str, str]:
    """Rates and stage times in these run from the last call."""
    restorer, tally = pipeline.supervisor.restorer, pipeline.tally
    amount, haze, _ = pipeline.supervisor.last
    measured = {"amount": amount, "haze": haze}
    return {
        **{key: f"{value:.2f}" for key, value in measured.items() if value is not None},
        "backend": restorer.backend if restorer else "",
        "backend_reason": pipeline.supervisor.backend_reason,
        "model": restorer.model.name if restorer else "",
        "input": pipeline.source.name,
        **tally.report(),
        "last_rejection": tally.last_rejection,
    }


def _remarks(pipeline: Pipeline) -> Iterator[Remark]:
    supervisor, tally = pipeline.supervisor, pipeline.tally
    if cause := supervisor.gpu_failure:
        yield Remark(Level.ERROR, f"The GPU failed, so the CPU takes over: {cause}")
    if cause := supervisor.load_failure:
        yield Remark(Level.WARN, f"Loading failed, and nothing was changed: {cause}")
    restorer = supervisor.restorer
    if restorer and pipeline.settings.clarity and not restorer.model.has_findings:
        yield Remark(Level.WARN, f"{restorer.model.name} has model format 1, and ignores clarity.")
    if restorer and pipeline.settings.hold_water and not restorer.model.water_size:
        yield Remark(Level.WARN, f"{restorer.model.name} makes no estimate of the water to hold.")
    for output in pipeline.outputs if pipeline.active else ():
        yield from output.remarks()
    if not (since := pipeline.listening_since):
        return
    if cause := supervisor.failure:
        yield Remark(Level.ERROR, f"Restoration failed, so frames are passed on raw: {cause}")
    if (why := supervisor.last.faded) and tally.lately("restored"):
        yield Remark(Level.OK, f"Restoration has faded, as {why}.")
    if tally.lately("failed"):
        yield Remark(Level.ERROR, f"An output failed: {tally.last_failure}")
    if min(tally.since("received"), time.monotonic() - since) > _PATIENCE:
        yield Remark(Level.WARN, pipeline.source.why_silent())
    if tally.lately("rejected"):
        yield Remark(Level.WARN, "Bad frames are being dropped.")
    yield from pipeline.source.remarks()
    yield from pipeline.sensors.remarks() if pipeline.sensors else ()
