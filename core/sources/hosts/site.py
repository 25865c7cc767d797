"""What every host reader is given."""

import ipaddress
from collections.abc import Iterable
from dataclasses import dataclass

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.host import Address, Host, Role, Scope, canonical_address, parse_ip
from bootmedic.core.model.progress import Phase, Progress
from bootmedic.core.platforms.registry import platform_named
from bootmedic.core.platforms.traits import Platform
from bootmedic.core.sources.assets import Assets
from bootmedic.core.sources.data import Data
from bootmedic.core.sources.files import Files


def in_machine_network(cluster: Cluster, address: str) -> bool:
    ip = parse_ip(address)
    return ip is not None and any(ip in ipaddress.ip_network(n) for n in cluster.machine_networks)


def _link_local(address: str) -> bool:
    """Whether it is link-local: no route leads there, and management ports all share one."""
    ip = parse_ip(address)
    return ip is not None and ip.is_link_local


def short_name(cluster: Cluster, full_name: str) -> str:
    name = full_name if parse_ip(full_name) else full_name.partition(".")[0]
    return name.removeprefix(f"{cluster.infra_id}-") or name


@dataclass(frozen=True)
class Site:
    """An install directory's files, and the makers of the hosts that they describe."""

    assets: Assets
    cluster: Cluster
    progress: Progress

    @property
    def files(self) -> Files:
        return self.assets.files

    @property
    def platform(self) -> Platform:
        return platform_named(self.cluster.platform)

    @property
    def platform_config(self) -> Data:
        """The platform's own part of the install config."""
        return self.assets.config["platform"][self.cluster.platform or ""]

    def addresses(self, values: Iterable[Data], scope: Scope, source: str) -> list[Address]:
        """Return the usable ones. An unknown scope becomes private inside the machine network."""
        found = []
        for value in values:
            if not value or value.text.isspace():
                continue
            if (address := canonical_address(value.text)) is None:
                self.files.warn(source, "holds an address that is not an IP address or host name")
                continue
            if _link_local(address):
                continue
            inside = scope is Scope.UNKNOWN and in_machine_network(self.cluster, address)
            found.append(Address(address, Scope.PRIVATE if inside else scope, source))
        return found

    def balancer_to_bootstrap(self) -> list[Address]:
        """Return the API's public name, where its port 22 leads to the bootstrap host alone."""
        cluster = self.cluster
        forwards = cluster.kind in self.platform.balancer_forwards_ssh
        if not forwards or cluster.internal or not cluster.domain:
            return []
        if self.progress.known and not self.progress.passed(Phase.INFRASTRUCTURE):
            return []  # the rule is made only once the machines are ready
        return [Address(f"api.{cluster.domain}", Scope.PUBLIC, "the API load balancer")]

    def host(
        self,
        name: str,
        role: Role,
        addresses: Iterable[Address] = (),
        *,
        full_name: str | None = None,
        instance_id: str | None = None,
    ) -> Host:
        if full_name is None and self.cluster.infra_id:
            full_name = f"{self.cluster.infra_id}-{name}"
        return Host(name, role, tuple(addresses), full_name, instance_id)

    def named_host(
        self,
        full_name: str,
        role: Role,
        addresses: Iterable[Address],
        instance_id: str | None = None,
    ) -> Host:
        name = "bootstrap" if role is Role.BOOTSTRAP else short_name(self.cluster, full_name)
        return self.host(name, role, addresses, full_name=full_name, instance_id=instance_id)
