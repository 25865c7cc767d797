"""Describes one route to a host."""

from dataclasses import dataclass, replace

from bootmedic.core.model.observation import RouteKind
from bootmedic.core.ssh.connector import Connector
from bootmedic.core.ssh.host_config import HostConfig


@dataclass(frozen=True, slots=True)
class Route:
    """One address of a host, and the hop that dials it."""

    host: str
    config: HostConfig
    kind: RouteKind
    hop: str | Connector  # a name is that of a jump host, which has routes of its own

    @property
    def via(self) -> str | None:
        """The name of the jump host, if the hop is one."""
        return self.hop if isinstance(self.hop, str) else None

    @property
    def connector(self) -> Connector | None:
        return None if isinstance(self.hop, str) else self.hop

    @property
    def last_hop(self) -> str | None:
        """The hop's name, as an attempt records it."""
        return self.hop if isinstance(self.hop, str) else self.hop.label

    @property
    def through_cluster(self) -> bool:
        return self.kind in (RouteKind.BOOTSTRAP, RouteKind.NODE)

    @property
    def is_direct(self) -> bool:
        return self.last_hop is None

    def to_port(self, port: int) -> "Route":
        return replace(self, config=replace(self.config, port=port))
