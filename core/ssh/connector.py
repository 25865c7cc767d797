"""Defines a connector: whatever carries a route's first hop, where that is no SSH jump."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from bootmedic.core.model.observation import RouteKind
from bootmedic.core.net.stream import AsyncStream
from bootmedic.core.ssh.banner import Banner
from bootmedic.core.ssh.host_config import HostConfig


@dataclass(eq=False)
class Dial:
    """Asks a connector for one connection, and takes its notes on how that went."""

    config: HostConfig
    timeout: float
    on_begin: Callable[["Dial"], float]
    began_at: float = field(default_factory=time.monotonic)
    addresses: Sequence[str] = ()  # what the name stands for, if this computer resolved it
    remark: str = ""  # shown for the name and TCP stages, if the connector cannot watch them
    banner: Banner | None = None  # if the connector had to read it to know that it is connected

    def begin(self) -> float:
        """Start the clock, after any prompt or queue. Return the seconds to wait for an answer."""
        self.began_at = time.monotonic()
        return self.on_begin(self)


@dataclass(frozen=True, slots=True)
class SshOptions:
    """Tells OpenSSH how to follow a connector. By default it dials the host directly."""

    proxy_command: tuple[str, ...] = ()
    in_users_config: bool = False  # only the user's own ssh_config may spell it out
    note: str = ""  # what the user must set up first


class Connector(Protocol):
    """Opens streams to hosts. Subclass it for the defaults.

    It must be hashable. A connection outlives a new plan only if that has an equal connector.
    """

    label: str | None  # its name among a route's hops; None if nothing lies in between
    kind: RouteKind  # its place in the order of preference
    probe_interval: float = 0  # the least seconds between live probes of a host that answers
    ssh_only: bool = False  # it is not used for a host's other ports

    async def open(self, dial: Dial) -> AsyncStream:
        """Connect to the host and port of `dial.config`, without blocking. Raises Failure."""

    def ssh_options(self, config: HostConfig, *, windows: bool) -> SshOptions:
        """Describe this hop for an exported ssh command or ssh_config."""
        return SshOptions()
