"""Lays the hosts that registered with the agent's API over those that are known."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from bootmedic.core.model.agent import AgentConfig, AgentHost, DeclaredHost, declaration_of, host_of
from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.host import Address, Host, Role, Scope, canonical_address, natural_order
from bootmedic.core.sources.hosts.site import in_machine_network, short_name

AGENT_API = "the agent's API"

_ROLES = list(Role)


def with_registered(
    cluster: Cluster, config: AgentConfig, hosts: Sequence[Host], registered: Sequence[AgentHost]
) -> tuple[Host, ...]:
    """One machine stays one host, and keeps its name so that it is not logged in to again."""
    unclaimed = {host.name: host for host in hosts}
    known: dict[str, Host] = {}
    strangers = []
    agents = [(each, declaration_of(config.hosts, each)) for each in registered if each.addresses]
    # An address proves most, so those that have one in the files choose first.
    listed = {address.address for host in hosts for address in host.addresses}
    for agent, declared in sorted(agents, key=lambda each: listed.isdisjoint(each[0].addresses)):
        if (host := host_of(list(unclaimed.values()), declared, agent)) is None:
            strangers.append((agent, declared))
            continue
        known[host.name] = _joined(cluster, unclaimed.pop(host.name), agent)
        twin = unclaimed.get(declared.name) if declared else None
        if twin and (twin.guessed or not twin.addresses):  # it turned out to be the rendezvous host
            del unclaimed[twin.name]
    for agent, declared in strangers:
        masters = sum(h.role is Role.MASTER and not _is_placeholder(h) for h in known.values())
        vacant = masters < (cluster.control_plane or 3)
        role = agent.role or (declared.role if declared else Role.MASTER if vacant else Role.WORKER)
        # A conventional name stood in for a machine that is now known by its real one.
        if guesses := [h for h in unclaimed.values() if h.role is role and _is_placeholder(h)]:
            del unclaimed[guesses[-1].name]
        name = _name(cluster, agent, declared, {*known, *unclaimed})
        known[name] = _joined(cluster, Host(name, role), agent)
    merged = (known | unclaimed).values()
    return tuple(sorted(merged, key=lambda h: (_ROLES.index(h.role), natural_order(h.name))))


def _is_placeholder(host: Host) -> bool:
    return host.guessed and not host.full_name


def _hostname(agent: AgentHost) -> str | None:
    """Return the name that the host reports, if it is one that tells hosts apart."""
    name = canonical_address(agent.hostname)
    return None if name is None or name.startswith("localhost") else name


def _name(
    cluster: Cluster, agent: AgentHost, declared: DeclaredHost | None, taken: Collection[str]
) -> str:
    reported = _hostname(agent)
    names = (
        declared.name if declared and declared.hostname else None,
        short_name(cluster, reported) if reported else None,
        reported,
    )
    return next((name for name in names if name and name not in taken), agent.addresses[0])


def _joined(cluster: Cluster, host: Host, agent: AgentHost) -> Host:
    """Add what the API says. A guessed name stays, as the host may be logged in to under it."""
    had = {each.address for each in host.addresses}
    new = tuple(
        Address(a, Scope.PRIVATE if in_machine_network(cluster, a) else Scope.UNKNOWN, AGENT_API)
        for a in agent.addresses
        if a not in had
    )
    return replace(
        host,
        role=agent.role or host.role,
        addresses=(*new, *host.addresses) if host.guessed else (*host.addresses, *new),
        full_name=_hostname(agent) or host.full_name,
    )
