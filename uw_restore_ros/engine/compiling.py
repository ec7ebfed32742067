"""Compiling CPU kernels, with a cache on disk whose state can cost time but never a start.

`njit(cache=True)` raises where the cache is read-only, full or cut short, and runs whatever
machine code it finds there. It also misses edits to the helpers that a kernel takes from other
files.
"""

import gc
import hashlib
import inspect
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps


def kernel(signatures: Sequence[tuple] = ()) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile a function that releases the GIL.

    `signatures` are compiled at import, so that no frame waits for the compiler, and no others
    are accepted. Give none for a function that only kernels call.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        dispatcher = numba.njit(function, nogil=True, fastmath=True, error_model="numpy")
        with suppress(RuntimeError, OSError):  # no folder can be written
            dispatcher._cache = _CheckedCache(function)
        for signature in signatures:
            dispatcher.compile(signature)
        if signatures:
            dispatcher.disable_compile()
        if dispatcher.stats.cache_misses:
            gc.collect()  # the compiler leaves 40 MB, and commands load with the collector off
        return dispatcher

    return decorate


class _CheckedCache(FunctionCache):
    """Numba's cache files, with each entry behind a checksum that also covers the sources."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = sorted(Path(inspect.getfile(function)).parent.glob("*.py"))
        self._origin = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()

    def load_overload(self, signature: tuple, context: Any) -> Any:
        # Numba would load its whole compiler here, and SciPy, which finished code does not need.
        rtsys.initialize(context)
        key = self._index_key(signature, context.codegen())
        with suppress(Exception):  # a damaged pickle can raise anything
            checksum, code = self._cache_file.load(key)
            if checksum == self._checksum(key, code):
                return self._impl.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: tuple, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        key = self._index_key(signature, compiled.codegen)
        code = dumps(self._impl.reduce(compiled))
        entry = (self._checksum(key, code), code)
        with suppress(OSError):
            try:
                self._cache_file.save(key, entry)
            except Exception:  # saving reads the index first, which may be the damaged file
                self.flush()
                self._cache_file.save(key, entry)

    def _checksum(self, key: tuple, code: bytes) -> bytes:
        return hashlib.sha256(f"{self._origin} {numba.__version__} {key}".encode() + code).digest()
