"""Keeps a picture coming while models load and when back ends fail."""

import threading
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from uw_restore_ros import RestoreError, Restorer


class Choice(NamedTuple):
    model: str
    backend: str
    threads: int


class Supervisor:
    def __init__(self, log: Callable[[str], Any]) -> None:
        self.choice: Choice | None = None  # what the restorers in use were loaded for
        self.backend_reason = ""
        self.load_failure = self.gpu_failure = ""  # each stays until the next load
        self.failure = ""  # of the last frame, which was then passed on raw
        self.seconds: dict[str, float] = {}  # the last frame's stages
        self._log = log
        self._restorers: list[Restorer] = []  # the one in use, then its stand-in
        self._latest: threading.Event | None = None
        self._lock = threading.Lock()

    @property
    def restorer(self) -> Restorer | None:
        return next(iter(self._restorers), None)

    def load(self, choice: Choice) -> threading.Event:
        """Load in the background. The event is set when the model is in use, or has failed."""
        with self._lock:
            self._latest = request = threading.Event()
            self.load_failure = ""
        threading.Thread(target=self._load, args=(choice, request), daemon=True).start()
        return request

    def unload(self) -> None:
        with self._lock:
            self._latest, self._restorers, self.choice = None, [], None
            self.backend_reason = self.gpu_failure = self.failure = ""

    def restore(
        self, frame: np.ndarray, stamp: float, *, strength: float, smoothing: float, **options: Any
    ) -> Any:
        """As `Restorer.restore`, but what no back end can restore comes back raw."""
        cause = "no back end is ready"
        for restorer in self._restorers:
            restorer.strength, restorer.smoothing = strength, smoothing
            try:
                result = restorer.restore(frame, stamp, **options)
            except Exception as error:  # drivers raise classes of their own
                cause = str(error) or repr(error)
                if restorer.backend == "cpu":
                    restorer.reset()
                else:
                    self._leave_gpu(restorer, cause)
            else:
                self.failure, self.seconds = "", result.seconds
                return result
        self.failure, self.seconds = cause, {}
        return SimpleNamespace(image=frame, depth=None)

    def _load(self, choice: Choice, request: threading.Event) -> None:
        stand_in: list[Restorer] = []
        try:
            if choice.backend == "auto":
                with suppress(RestoreError):  # a GPU back end may still work, or says why not
                    stand_in = [Restorer(choice.model, "cpu", threads=choice.threads)]
                    self._use(stand_in, "Serving while GPU back ends are tried.", choice, request)
            best = Restorer(choice.model, choice.backend, threads=choice.threads)
        except Exception as error:
            with self._lock:
                if request is self._latest:
                    self.load_failure = str(error) or repr(error)
            request.set()
            return
        restorers = stand_in if stand_in and best.backend == "cpu" else [best, *stand_in]
        self._use(restorers, best.backend_reason, choice, request)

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
            if not self._restorers:
                threading.Thread(target=self._load_cpu, args=(self.choice,), daemon=True).start()

    def _load_cpu(self, choice: Choice) -> None:
        try:
            restorer = Restorer(choice.model, "cpu", threads=choice.threads)
        except RestoreError as error:
            self.gpu_failure += f" The CPU cannot take over: {error}"
            return
        with self._lock:
            if self.choice is choice and not self._restorers:
                self._restorers = [restorer]
