"""NumPy's linear algebra on the calling thread alone.

After each product OpenBLAS's threads spin for longer than a frame, which takes whole cores.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy  # noqa: F401  (loads the library that is to be found)
from threadpoolctl import ThreadpoolController

# Found at import, since the search can deadlock with a thread that is loading a library.
_LIBRARIES = ThreadpoolController().select(user_api="blas")
_TURN = threading.Lock()  # or one thread would put back the limit that another had set


@contextmanager
def one_thread() -> Iterator[None]:
    with _TURN, _LIBRARIES.limit(limits=1):
        yield
