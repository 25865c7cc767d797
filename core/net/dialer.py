"""The first leg of every route: the only code that opens sockets to hosts."""

import errno
import ipaddress
import os
import selectors
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import reason
from bootmedic.core.model.host import parse_ip
from bootmedic.core.model.observation import State
from bootmedic.core.net.stream import Failure, Stream

_METADATA_SERVICES = frozenset(
    map(
        ipaddress.ip_address,
        ("169.254.169.254", "169.254.170.2", "fd00:ec2::254", "100.100.100.200"),
    )
)
_IN_PROGRESS = (0, errno.EINPROGRESS, errno.EWOULDBLOCK)
_ACCEPTED = (0, errno.ECONNRESET, errno.ECONNABORTED, errno.EPIPE)  # though dropped at once
_WINSOCK_ACCESS, _WINSOCK_HOST_DOWN = 10013, 10064
# Windows has no words of its own for a socket's errors: `strerror` says "Unknown error".
_UNREACHABLE = {
    errno.ENETUNREACH: "network is unreachable",
    errno.EHOSTUNREACH: "no route to host",
    errno.ENETDOWN: "network is down",
    errno.EADDRNOTAVAIL: "this computer has no address to connect from",
    errno.EAFNOSUPPORT: "this computer cannot use that kind of address",
    _WINSOCK_HOST_DOWN: "host is down",
    **dict.fromkeys(
        (errno.EACCES, errno.EPERM, _WINSOCK_ACCESS), "this computer's firewall or VPN forbids it"
    ),
}
_MOST_ADDRESSES = 6
# Only Linux wakes a pending connect on shutdown; elsewhere a cancel is noticed this often.
_CANCEL_SECONDS = 5 if sys.platform == "linux" else 0.25


class Dialer(Protocol):
    """`resolve` and `connect` raise Failure or Cancelled."""

    def interfaces(self) -> frozenset[str]:
        """This computer's addresses. They change when it joins another network, or a VPN."""

    def resolve(self, name: str, timeout: float, cancel: CancelToken) -> list[str]: ...

    def connect(
        self, addresses: Sequence[str], port: int, timeout: float, cancel: CancelToken
    ) -> Stream:
        """The first of the addresses to answer."""


def refuse_metadata_service(address: str) -> None:
    """A file from a stranger must not steer a probe at a cloud's metadata service."""
    ip = parse_ip(address.partition("%")[0])
    if (getattr(ip, "ipv4_mapped", None) or ip) in _METADATA_SERVICES:
        raise Failure(
            State.UNCHECKED, f"{address} is a cloud metadata address, and is never dialled"
        )


def raise_open_file_limit() -> None:
    """Every host is dialled at once, and macOS allows a process 256 files."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 8192 if hard == resource.RLIM_INFINITY else min(hard, 8192)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class SocketStream:
    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self.recv = connection.recv
        self.send = connection.send

    def settimeout(self, seconds: float | None) -> None:
        with suppress(OSError):  # closed meanwhile: the next read says so
            self._socket.settimeout(seconds)

    def close(self) -> None:
        _wake(self._socket)
        self._socket.close()


class SocketDialer:
    def interfaces(self) -> frozenset[str]:
        import psutil  # type: ignore[import-untyped]

        try:
            listed = [one for card in psutil.net_if_addrs().values() for one in card]
        except OSError:
            listed = []
        families = (socket.AF_INET, socket.AF_INET6)
        return frozenset(one.address.partition("%")[0] for one in listed if one.family in families)

    def resolve(self, name: str, timeout: float, cancel: CancelToken) -> list[str]:
        lookup = spawn(lambda: socket.getaddrinfo(name, None, type=socket.SOCK_STREAM), "lookup")
        try:
            answers = cancel.wait(lookup, timeout)
        except TimeoutError:
            raise Failure(State.DNS, f"no answer from DNS in {timeout:g} s") from None
        except (OSError, UnicodeError) as error:
            raise Failure(State.DNS, reason(error)) from None
        return list(dict.fromkeys(str(answer[4][0]) for answer in answers))

    def connect(
        self, addresses: Sequence[str], port: int, timeout: float, cancel: CancelToken
    ) -> Stream:
        for address in addresses:
            refuse_metadata_service(address)
        pending: list[socket.socket] = []
        errors: list[int] = []
        try:
            for address in addresses[:_MOST_ADDRESSES]:
                try:
                    pending.append(_begin(address, port))
                except OSError as error:
                    errors.append(error.errno or errno.EHOSTUNREACH)
            with cancel.on_cancel(lambda: _wake(*pending)):
                winner = _first_connected(pending, errors, timeout, cancel)
            if winner is None:
                raise connect_failure(errors, timeout if pending else None)
            pending.remove(winner)
        finally:
            for connection in pending:
                connection.close()
        winner.setblocking(True)
        return SocketStream(winner)


def _begin(address: str, port: int) -> socket.socket:
    family, kind, _, _, where = socket.getaddrinfo(
        address, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST
    )[0]
    connection = socket.socket(family, kind)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setblocking(False)
    if (code := connection.connect_ex(where)) not in _IN_PROGRESS:
        connection.close()
        raise OSError(code, os.strerror(code))
    return connection


def _first_connected(
    pending: list[socket.socket], errors: list[int], timeout: float, cancel: CancelToken
) -> socket.socket | None:
    deadline = time.monotonic() + timeout
    with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:
        for candidate in pending:
            selector.register(candidate, selectors.EVENT_WRITE, candidate)
        while pending and (left := deadline - time.monotonic()) > 0:
            ready = selector.select(min(left, _CANCEL_SECONDS))
            cancel.check()
            for key, _ in ready:
                connection: socket.socket = key.data
                code = connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
                if code in _ACCEPTED:
                    return connection
                errors.append(code)
                selector.unregister(connection)
                pending.remove(connection)
                connection.close()
    return None


def connect_failure(errors: list[int], silent_for: float | None) -> Failure:
    if errno.ECONNREFUSED in errors:
        return Failure(State.REFUSED, "connection refused")
    if silent_for is not None:
        return Failure(State.TIMEOUT, f"no answer in {round(silent_for, 1):g} s")
    if errno.ETIMEDOUT in errors:
        return Failure(State.TIMEOUT, "connection timed out")
    if errors[0] in (errno.EMFILE, errno.ENFILE, errno.ENOBUFS):
        return Failure(State.UNCHECKED, "this computer ran out of sockets")
    return Failure(State.UNREACHABLE, _UNREACHABLE.get(errors[0]) or os.strerror(errors[0]).lower())


def _wake(*connections: socket.socket) -> None:
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)
