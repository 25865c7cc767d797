"""Makes threads that read logs give the interpreter's lock to the GUI thread.

Python takes the lock from a thread only after that thread has held it for a while. Short reads and
RE2 calls drop it and take it straight back, so scrolling during a search would stall for 200 ms.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bootmedic.core.concurrency import CancelToken

_TURN_SECONDS = 0.001
_PAUSE_SECONDS = 0.00005
_LONGEST_WAIT_SECONDS = 0.05
_not_painting = threading.Event()
_not_painting.set()


class YieldingToken(CancelToken):
    """A token that also lets the GUI thread run, wherever work checks whether to stop."""

    _turn_ends = 0.0

    def check(self) -> None:
        if not _not_painting.is_set():
            _not_painting.wait(_LONGEST_WAIT_SECONDS)
        elif time.perf_counter() > self._turn_ends:
            time.sleep(_PAUSE_SECONDS)
            self._turn_ends = time.perf_counter() + _TURN_SECONDS
        super().check()


@contextmanager
def readers_paused() -> Iterator[None]:
    """Hold the work of every `YieldingToken` at its next check, while the block paints."""
    _not_painting.clear()
    try:
        yield
    finally:
        _not_painting.set()
