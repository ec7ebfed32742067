"""Keeps a picture coming while models load and when back ends fail."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uw_restore_ros import RestoreError, Restorer, Result
from uw_restore_ros.engine.backends import best_of
from uw_restore_ros.engine.model import Model, load_model
from uw_restore_ros.engine.water_file import read_water
from uw_restore_ros.live.canvas import restore_onto
from uw_restore_ros.live.ends import NO_AID, Aid
from uw_restore_ros.live.settings import Settings


class Choice(NamedTuple):
    model: str
    backend: str
    threads: int

    @classmethod
    def of(cls, settings: Settings) -> "Choice":
        return cls(settings.model, settings.backend, settings.threads)


class Outcome(NamedTuple):
    """The figures of a `Result`, which can be kept without keeping its picture."""

    amount: float | None = None
    haze: float | None = None
    faded: str | None = None


class Supervisor:
    def __init__(
        self,
        log: Callable[[str], object],
        mask: np.ndarray | None = None,
        water_file: Path | None = None,
    ) -> None:
        self.choice: Choice | None = None  # what the restorers in use were loaded for
        self.backend_reason = ""
        self.load_failure = self.gpu_failure = ""  # each stays until the next load
        self.failure = ""  # of the last frame, which was then passed on raw
        self.last = Outcome()  # of the last frame
        self._log, self._mask, self._water_file = log, mask, water_file
        self._restorers: list[Restorer] = []  # the one in use, then its stand-in
        self._latest: threading.Event | None = None
        self._lock = threading.Lock()
        self._loading = threading.Lock()  # one load at a time, as each takes much memory

    @classmethod
    def with_files(
        cls, log: Callable[[str], object], settings: Settings, find: Callable[[str], Path]
    ) -> "Supervisor":
        """Use the mask and the water that the settings name."""
        mask = None
        if settings.mask_file:
            from uw_restore_ros.media.photos.mask import read_mask  # loads Pillow's readers

            mask = read_mask(find(settings.mask_file))
        return cls(log, mask, find(settings.water_file) if settings.water_file else None)

    @property
    def restorer(self) -> Restorer | None:
        return next(iter(self._restorers), None)

    def load(self, choice: Choice) -> threading.Event:
        """Load in the background, unless a later choice overtakes this one.

        The event is set when the model is in use, has failed, or was overtaken.
        """
        with self._lock:
            self._latest = request = threading.Event()
            self.load_failure = ""
        self._in_background(partial(self._load, choice, request))
        return request

    def unload(self) -> None:
        with self._lock:
            self._latest, self._restorers, self.choice = None, [], None
            self.backend_reason = self.gpu_failure = self.failure = ""

    def restore(
        self,
        raw: np.ndarray,
        stamp: float,
        canvas: np.ndarray | None,
        settings: Settings,
        aid: Aid = NO_AID,
    ) -> Result | None:
        """Return None if no back end can restore the frame."""
        cause = "no back end is ready"
        for restorer in self._restorers:
            restorer.strength, restorer.smoothing = settings.strength, settings.smoothing
            restorer.clarity = settings.clarity if restorer.model.has_findings else 0
            restorer.hold_water = settings.hold_water and bool(restorer.model.water_size)
            try:
                result = restore_onto(canvas, restorer, raw, stamp, aid)
            except Exception as error:  # drivers raise classes of their own
                cause = str(error) or repr(error)
                if restorer.backend == "cpu":
                    restorer.reset()
                else:
                    self._leave_gpu(restorer, cause)
            else:
                self.failure, self.last = "", Outcome(result.amount, result.haze, result.faded)
                return result
        self.failure, self.last = cause, Outcome()
        return None

    def _open(self, model: str | Model, backend: str, choice: Choice) -> Restorer:
        restorer = Restorer(model, backend, threads=choice.threads, mask=self._mask)
        if self._water_file:
            restorer.water = read_water(self._water_file, restorer.model)
        return restorer

    def _in_background(self, load: Callable[[], None]) -> None:
        def in_turn() -> None:
            with self._loading:
                load()

        threading.Thread(target=in_turn, name="load", daemon=True).start()

    def _load(self, choice: Choice, request: threading.Event) -> None:
        try:
            if request is self._latest and choice.backend == "auto":
                self._load_best(choice, request)
            elif request is self._latest:
                restorer = self._open(choice.model, choice.backend, choice)
                self._use([restorer], restorer.backend_reason, choice, request)
        except Exception as error:
            with self._lock:
                if request is self._latest:
                    self.load_failure = str(error) or repr(error)
        request.set()

    def _load_best(self, choice: Choice, request: threading.Event) -> None:
        """Serve from the CPU at once, since a GPU back end may take minutes to build."""
        model = load_model(choice.model)
        if self._water_file:
            read_water(self._water_file, model)  # or each back end would be blamed for it
        stand_in: list[Restorer] = []

        def open_one(backend: str) -> Restorer:
            if request is not self._latest:
                raise RestoreError("Another choice has overtaken this one.")
            restorer = self._open(model, backend, choice)
            if backend == "cpu":
                stand_in.append(restorer)
                self._use([restorer], "Serving while GPU back ends are tried.", choice, request)
            return restorer

        best, _, reason = best_of(open_one, Restorer.frame_seconds)
        self._use([best, *(each for each in stand_in if each is not best)], reason, choice, request)

    def _use(
        self, restorers: list[Restorer], reason: str, choice: Choice, request: threading.Event
    ) -> None:
        with self._lock:
            if request is self._latest:
                self._restorers, self.choice, self.backend_reason = restorers, choice, reason
                self.gpu_failure = ""
                self._log(f"Running {restorers[0].model.name} on {restorers[0].backend}. {reason}")
        request.set()

    def _leave_gpu(self, failed: Restorer, cause: str) -> None:
        with self._lock:
            if failed is not self.restorer:
                return
            self._restorers = self._restorers[1:]
            self.gpu_failure = cause
            self.backend_reason = f"The {failed.backend} back end failed."
            if self.choice and not self._restorers:
                self._in_background(partial(self._load_cpu, self.choice))

    def _load_cpu(self, choice: Choice) -> None:
        try:
            restorer = self._open(choice.model, "cpu", choice)
        except Exception as error:
            self.gpu_failure += f" The CPU cannot take over: {error}"
            return
        with self._lock:
            if self.choice is choice and not self._restorers:
                self._restorers = [restorer]
