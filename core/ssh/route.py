"""Describes one way to dial a host."""

from dataclasses import dataclass, replace

from bootmedic.core.model.observation import PROXY, PROXY_COMMAND, RouteKind
from bootmedic.core.net.proxy_spec import Proxy
from bootmedic.core.net.stream import Connector
from bootmedic.core.ssh.host_config import HostConfig


@dataclass(frozen=True, slots=True)
class Route:
    """One address of a host, and the jump before it. That jump has ways of its own."""

    host: str
    config: HostConfig
    kind: RouteKind
    via: str | None = None
    proxy: Proxy | None = None  # only a first hop has one
    connector: Connector | None = None

    @property
    def through_cluster(self) -> bool:
        return self.kind in (RouteKind.BOOTSTRAP, RouteKind.NODE)

    @property
    def is_direct(self) -> bool:
        return self.last_hop is None

    @property
    def last_hop(self) -> str | None:
        if self.connector:
            return self.connector.name
        if self.via or self.proxy:
            return self.via or PROXY
        return PROXY_COMMAND if self.config.proxy_command else None

    def to_port(self, port: int) -> "Route":
        return replace(self, config=replace(self.config, port=port))
