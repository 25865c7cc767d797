"""Lays the cluster's nodes over the hosts that are known. One machine stays one host."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bootmedic.core.model.cluster import Cluster
from bootmedic.core.model.host import Host, Role, natural_order
from bootmedic.core.model.kube import Node, host_of_node
from bootmedic.core.sources.hosts.merge import merge_hosts
from bootmedic.core.sources.hosts.site import short_name

_ROLES = list(Role)


def with_nodes(cluster: Cluster, hosts: Sequence[Host], nodes: Sequence[Node]) -> tuple[Host, ...]:
    if not nodes:
        return tuple(hosts)
    # An address that two nodes report is a virtual one, or a bridge's: it names neither.
    holders = Counter(address.address for node in nodes for address in node.addresses)
    unclaimed = {host.name: host for host in hosts}
    known: dict[str, Host] = {}
    strangers = []
    for node in nodes:
        node = replace(node, addresses=tuple(a for a in node.addresses if holders[a.address] == 1))
        if host := host_of_node(unclaimed.values(), node):
            known[host.name] = _joined(unclaimed.pop(host.name), node)
        else:
            strangers.append(node)
    for node in strangers:
        # A conventional name stood in for a machine that is now known by its real one.
        guesses = [h for h in unclaimed.values() if h.role is node.role and _is_placeholder(h)]
        if guesses:
            del unclaimed[guesses[-1].name]
    known |= unclaimed
    for node in strangers:
        names = (short_name(cluster, _telling_name(node)), node.name, f"{node.name}-node")
        if name := next((name for name in names if name not in known), None):
            known[name] = Host(name, node.role, node.addresses, node.name, node.instance_id)
    return tuple(
        sorted(known.values(), key=lambda h: (_ROLES.index(h.role), natural_order(h.name)))
    )


def _telling_name(node: Node) -> str:
    """Pick a name: AWS names a node after its address or instance, its Machine after its role."""
    return node.machine if node.machine and node.name.startswith(("ip-", "i-")) else node.name


def _is_placeholder(host: Host) -> bool:
    return host.guessed and not (host.full_name or host.instance_id)


def _joined(host: Host, node: Node) -> Host:
    if host.removed:  # its Node object outlives it
        return host
    twin = Host(host.name, host.role, node.addresses, host.full_name or node.name, node.instance_id)
    joined = merge_hosts([host, twin])[0]
    return replace(joined, role=node.role) if host.role.is_node else joined
