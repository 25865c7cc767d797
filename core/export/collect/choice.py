"""Chooses the hosts that a bundle holds by default."""

from bootmedic.core.model.host import Host, Role, natural_order
from bootmedic.core.model.kube import host_of_node
from bootmedic.core.model.snapshot import Snapshot

MOST_WORKERS = 3


def usual_hosts(snapshot: Snapshot) -> list[Host]:
    """Return the bootstrap host, the control plane and a few workers, those in trouble first."""
    hosts = [host for host in snapshot.hosts if not (host.removed or host.last_resort)]
    nodes = snapshot.kube.nodes if snapshot.kube else ()
    ready = {host.name for n in nodes if n.ready and (host := host_of_node(hosts, n))}

    def rank(host: Host) -> tuple[object, ...]:
        unready = bool(nodes) and host.name not in ready
        silent = snapshot.rows[host.name][1].state.fails
        # Of those that are not ready, one that can be logged in to tells more.
        return not unready, silent == unready, natural_order(host.name)

    workers = sorted((host for host in hosts if host.role is Role.WORKER), key=rank)
    return [h for h in hosts if h.role in (Role.BOOTSTRAP, Role.MASTER)] + workers[:MOST_WORKERS]
