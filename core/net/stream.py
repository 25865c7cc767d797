"""A hop is any byte stream: a socket, a channel through a jump host, or a command's pipes."""

import re
from typing import Protocol

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.observation import State


class Stream(Protocol):
    """Like a socket. `close` may be called from any thread, and wakes a blocked `recv`."""

    def recv(self, size: int, /) -> bytes: ...
    def send(self, data: bytes, /) -> int: ...
    def settimeout(self, seconds: float | None, /) -> None: ...
    def close(self) -> None: ...


class Connector(Protocol):
    """A place inside the cluster that connects onwards, and is not itself reached by SSH."""

    name: str  # in a route

    def forward(self, address: str, port: int, timeout: float, cancel: CancelToken) -> Stream:
        """Raises Failure or Cancelled."""


class Failure(Exception):
    """A step of an attempt failed. `hop` is set when the fault lies before the host."""

    def __init__(
        self, state: State, detail: str, hop: str | None = None, *, forbidden: bool = False
    ) -> None:
        super().__init__(detail)
        self.state = state
        self.detail = detail
        self.hop = hop
        self.forbidden = forbidden


_REPORTED = [
    (re.compile(pattern, re.IGNORECASE), state)
    for pattern, state in (
        (r"refused", State.REFUSED),
        (r"timed? ?out", State.TIMEOUT),
        (r"not known|resol|no address|nodename|no such host|lookup|getaddrinfo", State.DNS),
    )
]


def reported_state(words: str) -> State:
    """The state that another program's connection error stands for."""
    return next((state for pattern, state in _REPORTED if pattern.search(words)), State.UNREACHABLE)


def send_all(stream: Stream, data: bytes) -> None:
    while data:
        sent = stream.send(data[: 1 << 16])
        if not sent:
            raise BrokenPipeError("the connection was closed")
        data = data[sent:]
