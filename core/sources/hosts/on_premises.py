"""Hosts that a config lists: bare metal, agent-based, and those with static addresses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bootmedic.core.model.agent import AgentConfig, DeclaredHost, canonical_mac
from bootmedic.core.model.host import Address, Host, Role, Scope
from bootmedic.core.sources import names
from bootmedic.core.sources.data import Data
from bootmedic.core.sources.hosts.site import Site

_MASTERS = names.BARE_METAL_MASTERS


def bare_metal_hosts(site: Site) -> Iterator[Host]:
    platform, recorded = site.platform_config, site.assets.metadata[site.cluster.platform or ""]
    if not (site.platform.physical_hosts and (platform or recorded)):
        return
    # The provisioning network is normally reachable from the provisioning host alone.
    provisioning = platform["bootstrapProvisioningIP"] or recorded["bootstrapProvisioningIP"]
    source = names.INSTALL_CONFIG if platform else names.METADATA
    addresses = site.addresses([platform["bootstrapExternalStaticIP"]], Scope.UNKNOWN, source)
    addresses += site.addresses([provisioning], Scope.PRIVATE, source)
    yield site.host("bootstrap", Role.BOOTSTRAP, addresses)

    for n, (key, machine) in enumerate(site.files.json(_MASTERS).items()):
        status = machine["status"]
        nics = (status["hardware"] or status["hardwareDetails"])["nics"]
        addresses = site.addresses((nic["ip"] for nic in nics), Scope.UNKNOWN, _MASTERS)
        name = machine["metadata"]["name"].word or Data(key).word or f"master-{n}"
        yield site.named_host(name, Role.MASTER, addresses)
    yield from (h for h in _declared(site, platform["hosts"], source) if h.addresses)


def agent_hosts(site: Site) -> Iterator[Host]:
    rendezvous = _rendezvous(site)
    declared = list(_declared(site, *_agent_entries(site), rendezvous))
    known = {address.address for host in declared for address in host.addresses}
    if not rendezvous or rendezvous[0].address in known:
        yield from declared
        return
    # The rendezvous host is one of those without an address; listing them all would double it.
    unplaced = [host for host in declared if not host.addresses and host.role is Role.MASTER]
    host = unplaced[0] if len(unplaced) == 1 else Host("rendezvous", Role.MASTER)
    yield replace(host, addresses=tuple(rendezvous))
    yield from (host for host in declared if host.addresses or host.role is Role.WORKER)


def agent_config(site: Site) -> AgentConfig:
    """Return every host that the config lists, also those that have no address yet."""
    rendezvous, (entries, source) = _rendezvous(site), _agent_entries(site)
    declared = []
    for entry, host in zip(entries, _declared(site, entries, source, rendezvous), strict=True):
        listed = (*entry.select("interfaces.*.macAddress"), entry["bootMACAddress"])
        macs = tuple(dict.fromkeys(filter(None, (canonical_mac(each.text) for each in listed))))
        hostname = entry["hostname"].word or entry["name"].word
        declared.append(DeclaredHost(host.name, host.role, hostname, macs))
    return AgentConfig(rendezvous[0].address if rendezvous else None, tuple(declared))


def _agent_entries(site: Site) -> tuple[Data, str]:
    """Return the list of hosts, and the file that it comes from."""
    stored = site.assets.state["*agentconfig.AgentHosts"]["Hosts"]
    own = site.assets.agent_config["hosts"]
    shared = site.platform_config["hosts"] if site.platform.physical_hosts else Data()
    source = names.INSTALL_CONFIG if shared and not own else names.AGENT_CONFIG
    return own or stored or shared, source


def _rendezvous(site: Site) -> list[Address]:
    configured = site.assets.agent_config["rendezvousIP"]
    written = (site.files.text(names.RENDEZVOUS) or "").strip()
    if written and written != configured.text and configured.text.startswith(written):
        site.files.warn(names.RENDEZVOUS, "is cut short")
    elif found := site.addresses([Data(written)], Scope.UNKNOWN, names.RENDEZVOUS):
        return found
    return site.addresses([configured], Scope.UNKNOWN, names.AGENT_CONFIG)


def static_hosts(site: Site) -> Iterator[Host]:
    if (layout := site.platform.static_hosts) is None:
        return
    seen: Counter[Role] = Counter()
    for entry in site.platform_config["hosts"]:
        if role := layout.roles.get(entry["role"].text):
            ips = (Data(cidr.text.partition("/")[0]) for cidr in entry.select(layout.addresses))
            name = "bootstrap" if role is Role.BOOTSTRAP else f"{role}-{seen[role]}"
            seen[role] += 1
            yield site.host(name, role, site.addresses(ips, Scope.UNKNOWN, names.INSTALL_CONFIG))


def _declared(
    site: Site, entries: Data, source: str, rendezvous: Sequence[Address] = ()
) -> Iterator[Host]:
    """Yield the hosts listed in a config. Those without a role fill the control plane first."""
    leader = {address.address for address in rendezvous}
    listed = []
    for entry in entries:
        addresses = _static_addresses(site, entry["networkConfig"], source)
        leads = any(address.address in leader for address in addresses)
        listed.append((entry, addresses, leads or entry["role"].text in ("master", "arbiter")))
    vacant = (site.cluster.control_plane or 3) - sum(is_master for *_, is_master in listed)
    seen: Counter[str] = Counter()
    for entry, addresses, is_master in listed:
        role = Role.MASTER if is_master else Role.WORKER
        if not is_master and not entry["role"] and vacant > 0:
            role, vacant = Role.MASTER, vacant - 1
        pool = "arbiter" if entry["role"].text == "arbiter" else role
        name = entry["hostname"].word or entry["name"].word or f"{pool}-{seen[pool]}"
        seen[pool] += 1
        yield site.named_host(name, role, addresses)


def _static_addresses(site: Site, nmstate: Data, source: str) -> list[Address]:
    ips = (
        address["ip"]
        for interface in nmstate["interfaces"]
        for family in ("ipv4", "ipv6")
        for address in interface[family]["address"]
    )
    return site.addresses(ips, Scope.UNKNOWN, source)
