"""The simulated network: made-up addresses that lead to servers on loopback."""

import ipaddress
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.model.observation import State
from bootmedic.core.net.dialer import SocketDialer
from bootmedic.core.net.stream import Failure, Stream
from bootmedic.core.practice.world import (
    DOMAIN,
    INTERNAL_LOAD_BALANCER,
    LAPTOP,
    LOAD_BALANCER,
    MACHINE_NETWORK,
)

_LOOPBACK = "127.0.0.1"


class Network:
    def __init__(self, dropped: set[str]) -> None:
        self.lifetime = CancelToken()
        self.dropped = dropped
        self._ports: dict[tuple[str, int], int] = {}

    def serve(
        self, addresses: Sequence[str | None], port: int, handle: Callable[[socket.socket], None]
    ) -> None:
        listener = socket.create_server((_LOOPBACK, 0))
        listener.settimeout(0.25)  # closing does not wake accept() on every system
        for address in filter(None, addresses):
            self._ports[address, port] = listener.getsockname()[1]
        spawn(partial(self._accept, listener, handle), "practice listener")

    def connect(
        self, address: str, port: int, timeout: float, cancel: CancelToken, *, inside: bool
    ) -> Stream:
        known = {known_address for known_address, _ in self._ports}
        private = ipaddress.ip_address(address) in ipaddress.ip_network(MACHINE_NETWORK)
        if address not in known or address in self.dropped or (private and not inside):
            cancel.sleep(timeout)
            raise Failure(State.TIMEOUT, f"no answer in {round(timeout, 1):g} s")
        if (address, port) not in self._ports:
            raise Failure(State.REFUSED, "connection refused")
        return SocketDialer().connect([_LOOPBACK], self._ports[address, port], timeout, cancel)

    def resolve(self, name: str, *, inside: bool) -> str:
        with suppress(ValueError):
            return str(ipaddress.ip_address(name))
        if name == f"api.{DOMAIN}" or name.endswith(f".apps.{DOMAIN}"):
            return LOAD_BALANCER
        if name == f"api-int.{DOMAIN}" and inside:
            return INTERNAL_LOAD_BALANCER
        raise Failure(State.DNS, "Name or service not known")

    def _accept(self, listener: socket.socket, handle: Callable[[socket.socket], None]) -> None:
        def run(connection: socket.socket) -> None:
            with connection, suppress(OSError, EOFError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                handle(connection)

        with listener:
            while not self.lifetime.cancelled:
                with suppress(TimeoutError):
                    spawn(partial(run, listener.accept()[0]), "practice connection")


class LaptopDialer:
    """The network as the user's computer sees it."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def interfaces(self) -> frozenset[str]:
        return frozenset([LAPTOP])

    def resolve(self, name: str, timeout: float, cancel: CancelToken) -> list[str]:
        return [self._network.resolve(name, inside=False)]

    def connect(
        self, addresses: Sequence[str], port: int, timeout: float, cancel: CancelToken
    ) -> Stream:
        return self._network.connect(addresses[0], port, timeout, cancel, inside=False)
