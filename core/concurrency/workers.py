"""Runs heavy jobs in worker processes, so that they never hold this interpreter's lock.

A job and its results are pickled over the worker's standard streams, so no secret reaches a file
or a command line. `multiprocessing` would not do: its workers import from the working directory,
which is often a stranger's install directory.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import IO, Any, NoReturn, Protocol, TypeVar

from bootmedic.core.concurrency import CancelToken, children, spawn
from bootmedic.core.errors import BootmedicError

T = TypeVar("T")
Job = Callable[[CancelToken], Iterable[T]]

_MOST_WORKERS = 2  # so that a short job need not wait for a long one
_WAIT_SECONDS = 0.1
_BROKEN = (OSError, ValueError, EOFError, pickle.UnpicklingError)


class JobRunner(Protocol):
    """Runs a job somewhere, and yields its results as they come."""

    def __call__(self, job: Job[T], cancel: CancelToken) -> Iterable[T]: ...


def run_here(job: Job[T], cancel: CancelToken) -> Iterable[T]:
    """Run the job in this process."""
    return job(cancel)


class Callback(partial[T]):
    """A part of a job that stays in this process, where the worker can call it.

    An OSError that it raises reaches the worker. Any other error ends the job.
    """


class WorkerError(Exception):
    """A job broke. The message is the worker's error, and then its traceback, innermost first."""


class WorkerPool:
    """Starts workers when they are needed, and keeps them for later jobs until it is closed."""

    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._places = threading.Semaphore(_MOST_WORKERS)
        self._lock = threading.Lock()
        self._lifetime = CancelToken()

    def run(self, job: Job[T], cancel: CancelToken) -> Iterator[T]:
        """Yield the results of a job that can be pickled. Cancelling kills its worker."""
        with cancel.scope() as scope, self._lifetime.on_cancel(scope.cancel):
            while not self._places.acquire(timeout=_WAIT_SECONDS):
                scope.check()
            try:
                yield from self._run_in_a_worker(job, scope)
            finally:
                self._places.release()

    def close(self) -> None:
        """End every worker. Their jobs, and all later ones, raise Cancelled."""
        self._lifetime.cancel()
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _run_in_a_worker(self, job: Job[T], cancel: CancelToken) -> Iterator[T]:
        with self._lock:
            cancel.check()
            worker = self._idle.pop() if self._idle else _Worker()
        if worker.process.poll() is not None:  # something killed it while it was idle
            worker.close()
            worker = _Worker()
        reusable = False
        try:
            with cancel.on_cancel(partial(children.end, worker.process)):
                yield from worker.run(job, cancel)
            reusable = True
        finally:
            with self._lock:
                if reusable and not cancel.cancelled:
                    self._idle.append(worker)
                else:
                    worker.close()


class _Worker:
    """This process's end of one worker."""

    def __init__(self) -> None:
        program = [] if getattr(sys, "frozen", False) else ["-P", "-m", "bootmedic"]
        self.process = children.start(
            [sys.executable, *program, "--worker-process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a traceback there would not be redacted
        )
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        self._callbacks: dict[int, Callback[Any]] = {}
        self._numbers = count()

    def run(self, job: Job[T], cancel: CancelToken) -> Iterator[T]:
        self._send(job)
        while message := self._receive(cancel):
            match message:
                case "result", result:
                    yield result
                case "call", number, arguments, released:
                    for each in released:
                        self._callbacks.pop(each, None)
                    self._send(self._answer(number, arguments))
                case "error", error:
                    raise error
        self._callbacks.clear()

    def close(self) -> None:
        children.end(self.process)
        self.process.wait()
        self._output.close()
        with suppress(OSError):  # what is still buffered has no reader
            self._input.close()

    def _answer(self, number: int, arguments: tuple[object, ...]) -> object:
        try:
            return self._callbacks[number](*arguments)
        except OSError as error:
            return error

    def _send(self, value: object) -> None:
        pickler = pickle.Pickler(self._input, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = {Callback: self._register}
        with suppress(OSError):  # the worker has ended, which receiving reports
            pickler.dump(value)
            self._input.flush()

    def _register(self, callback: Callback[Any]) -> tuple[Any, ...]:
        self._callbacks[number := next(self._numbers)] = callback
        return _remote_callback, (number,)

    def _receive(self, cancel: CancelToken) -> Any:
        try:
            return pickle.load(self._output)
        except _BROKEN:
            cancel.check()
            raise BootmedicError(
                "The helper process that reads the logs has ended unexpectedly.", "Check again."
            ) from None


# The rest runs in the worker.

_received: SimpleQueue[Any] = SimpleQueue()
_released: list[int] = []  # the numbers of the callbacks that the job has let go of


def serve() -> NoReturn:
    """Run one job after another, until the program that started this process has gone."""
    spawn(partial(_listen, sys.stdin.buffer), "jobs")
    while True:
        job = _received.get()
        try:
            for result in job(CancelToken()):
                _tell(("result", result))
        except BootmedicError as error:
            _tell(("error", BootmedicError(error.cause, error.next_step)))
        except Exception as error:
            places = reversed(traceback.format_tb(error.__traceback__))
            _tell(
                ("error", WorkerError("".join([*traceback.format_exception_only(error), *places])))
            )
        else:
            _tell(None)


def _listen(stream: IO[bytes]) -> None:
    """Listen on a thread, so that the end of the input is noticed in the middle of a job too."""
    try:
        while True:
            _received.put(pickle.load(stream))
    finally:
        os._exit(0)


def _tell(message: object) -> None:
    sys.stdout.buffer.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    sys.stdout.buffer.flush()


def _remote_callback(number: int) -> Callable[..., Any]:
    def call(*arguments: object) -> Any:
        _tell(("call", number, arguments, [_released.pop() for _ in range(len(_released))]))
        if isinstance(answer := _received.get(), OSError):
            raise answer
        return answer

    weakref.finalize(call, _released.append, number)
    return call
