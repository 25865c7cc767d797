"""Answers what ssh_config asks of the network: `Match localnetwork`, and canonical names."""

import ipaddress
import time
from collections.abc import Sequence

from bootmedic.core.concurrency import spawn
from bootmedic.core.model.host import parse_ip
from bootmedic.core.net.dialer import Dialer
from bootmedic.core.net.stream import Failure

_LOOKUP_SECONDS = 5  # for all names together


class LocalNetwork:
    """Caches its answers, and stops looking names up once DNS has proved slow."""

    def __init__(self, dialer: Dialer, *, may_look_up: bool) -> None:
        self._dialer = dialer
        self._may_look_up = may_look_up
        self._seconds_left: float = _LOOKUP_SECONDS
        self._resolved: dict[str, bool] = {}
        self._addresses: frozenset[str] | None = None

    @property
    def gave_up(self) -> bool:
        return self._seconds_left <= 0

    def has_address_in(self, ranges: str) -> bool:
        """Whether this computer is in one of the networks. Raises ValueError for a bad one."""
        networks = [ipaddress.ip_network(one) for one in ranges.split(",")]
        if self._addresses is None:
            self._addresses = self._dialer.interfaces()
        own = filter(None, map(parse_ip, self._addresses))
        return any(ip in network for ip in own for network in networks)

    def canonical(self, name: str, domains: Sequence[str], most_dots: int) -> str:
        """Return the name in the first domain where it exists, or else as it is."""
        if name.endswith("."):
            candidates = [name]
        elif parse_ip(name.partition("%")[0]) or name.count(".") > most_dots:
            candidates = []
        else:
            candidates = [f"{name}.{d.lower().rstrip('.')}." for d in domains if d != "none"]
        return next((full[:-1] for full in candidates if self._resolves(full)), name)

    def _resolves(self, name: str) -> bool:
        if self._may_look_up and name not in self._resolved and not self.gave_up:
            began = time.monotonic()
            try:
                found = spawn(lambda: self._dialer.resolve(name), "lookup").result(
                    self._seconds_left
                )
            except (Failure, TimeoutError):
                found = []
            self._resolved[name] = bool(found)
            self._seconds_left -= time.monotonic() - began
        return self._resolved.get(name, False)
