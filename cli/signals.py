"""Ends the program cleanly on Ctrl+C, when it is told to end, and when its terminal is lost.

Python would raise KeyboardInterrupt wherever the main thread happens to be. Inside a library that
can leave a lock held or be lost, and inside Qt's import it aborts the process. So a handler raises
nothing here. A thread runs the exit functions and ends the process, unless the main thread is in a
`deferred` block, which it then leaves by KeyboardInterrupt.
"""

import atexit
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from bootmedic.core.concurrency import CancelToken, spawn

INTERRUPTED = 130
# A hang-up and `timeout` both signal twice. The second must not cut the tidying short.
_TIDYING_SECONDS = 2

_interrupted = CancelToken()
_deferring = threading.RLock()  # held in a `deferred` block, and for good once it is interrupted
_exiting = threading.Lock()


def listen() -> None:
    """Take over the signals. One that was ignored, as under nohup, stays so."""
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())
    numbers = set[int]()
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
            numbers.add(number)
    spawn(lambda: _respond(receiver, numbers), "signals")


@contextmanager
def deferred() -> Iterator[CancelToken]:
    """Yield a token that a signal cancels. The block must then end, by KeyboardInterrupt."""
    _deferring.acquire()
    try:
        _interrupted.check()
        yield _interrupted
    finally:
        if _interrupted.cancelled:
            raise KeyboardInterrupt
        _deferring.release()


def exit_process(status: int) -> NoReturn:
    """Exit without unwinding the daemon threads: one inside RE2 would abort the process."""
    with _exiting:
        atexit._run_exitfuncs()
        os._exit(status)


def _respond(receiver: socket.socket, numbers: set[int]) -> None:
    def next_signal() -> float:
        while receiver.recv(1)[0] not in numbers:
            pass
        return time.monotonic()

    first = next_signal()
    spawn(_interrupt, "interrupt")
    while next_signal() < first + _TIDYING_SECONDS:
        pass
    _abandon_main_thread()


def _interrupt() -> None:
    _interrupted.cancel()
    with _deferring:
        _abandon_main_thread()


def _abandon_main_thread() -> None:
    # That thread may complain when the exit functions take its files away.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    exit_process(INTERRUPTED)
