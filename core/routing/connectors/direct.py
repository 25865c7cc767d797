"""Dials a host from this computer."""

from bootmedic.core.model.observation import RouteKind
from bootmedic.core.net.dialer import Resolver
from bootmedic.core.net.stream import AsyncStream
from bootmedic.core.routing.connectors.protocol import Destination, Provider, Tools
from bootmedic.core.ssh.connector import Connector, Dial


class DirectConnector(Connector, Provider):
    """Resolves the host's name here, and opens a socket to it."""

    label = None
    kind = RouteKind.DIRECT

    def __init__(self, tools: Tools) -> None:
        self._dialer = tools.dialer
        self._resolver = Resolver(tools.dialer)

    def offer(self, destination: Destination) -> Connector | None:
        return None if destination.config.proxy_command else self

    async def open(self, dial: Dial) -> AsyncStream:
        dial.begin()  # a slow lookup gets no longer a head start than a slow host
        dial.addresses = await self._resolver.resolve(dial.config.hostname, dial.timeout)
        return await self._dialer.connect(dial.addresses, dial.config.port, dial.begin())
