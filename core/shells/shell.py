"""Runs one terminal's shell on a host, and reconnects it on request."""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from bootmedic.core.case.case import Case
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, Cancelled
from bootmedic.core.model.history import Purpose
from bootmedic.core.ssh.session import Channel, KeepAlive, open_session
from bootmedic.core.ssh.transport import LOST
from bootmedic.core.storage.recording import Recording

_BLOCK = 128 << 10
_TICK_SECONDS = 0.5
_MOST_WAITING = 10_000  # a host can send queries without end, and never read the answers


class Stage(Enum):
    CONNECTING = auto()
    OPEN = auto()
    ENDED = auto()  # the shell exited
    LOST = auto()
    FAILED = auto()  # no login


@dataclass(frozen=True, slots=True)
class ShellState:
    stage: Stage
    detail: str = ""
    next_step: str = ""
    route: tuple[str, ...] | None = None


_Request = Callable[[Channel], object]
Requests = queue.SimpleQueue[_Request | None]


class Shell:
    """A remote shell. No method blocks; listeners run in the background and may block."""

    def __init__(
        self,
        case: Case,
        host: str,
        on_output: Callable[[bytes], object],
        on_state: Callable[[ShellState], object],
        *,
        forward_keys: bool = False,
    ) -> None:
        self.host = host
        self.size = (80, 24)
        self.recording: Recording | None = None
        self._case = case
        self._on_output = on_output
        self._on_state = on_state
        self._forward_keys = forward_keys
        self._cancel = CancelToken()
        self._requests: Requests | None = None

    def connect(self) -> Future[None]:
        """Connect, or reconnect after the end. The future fails only on an internal error."""
        # What is typed before the shell is up is meant for it; what was typed into a dead
        # connection must never run in the next one.
        requests = self._requests = queue.SimpleQueue()
        return spawn(partial(self._run, requests), "terminal")

    def send(self, data: bytes) -> None:
        self._request(partial(_send, data))

    def resize(self, columns: int, rows: int) -> None:
        self.size = size = (columns, rows)

        def tell(channel: Channel) -> None:
            if self.size == size:  # else a newer one is waiting
                channel.resize_pty(*size)
                if recording := self.recording:
                    recording.resize(size)

        self._request(tell)

    def stop_recording(self) -> None:
        recording, self.recording = self.recording, None
        if recording:
            recording.close()

    def close(self) -> None:
        self.stop_recording()
        spawn(self._cancel.cancel, "close terminal")

    def _request(self, request: _Request) -> None:
        if (requests := self._requests) and requests.qsize() < _MOST_WAITING:
            requests.put(request)

    def _run(self, requests: Requests) -> None:
        state = ShellState(Stage.FAILED, "Something went wrong.")
        try:
            state = self._run_session(requests)
        except BootmedicError as error:
            state = ShellState(Stage.FAILED, error.cause, error.next_step)
        except Cancelled:
            pass
        finally:
            self._requests = None
            requests.put(None)
            if not self._cancel.cancelled:
                self._on_state(state)

    def _run_session(self, requests: Requests) -> ShellState:
        case = self._case
        link = case.connect(case.host(self.host), Purpose.TERMINAL, self._cancel)
        with closing(link), self._cancel.on_cancel(link.close):
            keys = case.keys.keyset.forwardable() if self._forward_keys else []
            channel = open_session(link, None, self.size, forwarded_keys=keys)
            channel.set_combine_stderr(True)
            keep_alive = KeepAlive(link)
            self._relay(channel, link.attempt.route, requests, keep_alive.lost_hop)
            if channel.exit_status < 0 and (hop := keep_alive.lost_hop()):
                beyond = "" if hop == self.host else f", on the way to {self.host},"
                return ShellState(Stage.LOST, f"The connection to {hop}{beyond} was lost.")
            return self._ended(channel)

    def _relay(
        self,
        channel: Channel,
        route: tuple[str, ...],
        requests: Requests,
        while_idle: Callable[[], object],
    ) -> None:
        self._on_state(ShellState(Stage.OPEN, route=route))
        spawn(partial(_serve_requests, requests, channel), "terminal input")
        channel.settimeout(_TICK_SECONDS)
        while True:
            try:
                data = channel.recv(_BLOCK)
            except TimeoutError:
                while_idle()
                continue
            if not data:
                break
            if recording := self.recording:
                recording.output(data)
            self._on_output(data)
        channel.status_event.wait(_TICK_SECONDS * 4)

    def _ended(self, channel: Channel) -> ShellState:
        status = f" with status {channel.exit_status}" if channel.exit_status > 0 else ""
        return ShellState(Stage.ENDED, f"The shell on {self.host} ended{status}.")


def _serve_requests(requests: Requests, channel: Channel) -> None:
    with suppress(*LOST):
        while request := requests.get():
            request(channel)


def _send(data: bytes, channel: Channel) -> None:
    while data and not channel.closed:
        with suppress(TimeoutError):  # the host is not reading yet
            data = data[channel.send(data) :]
