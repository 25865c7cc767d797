"""Checks the ports that the hosts need between each other, without the load balancer."""

from collections.abc import Iterator, Sequence

from bootmedic.core.diagnosis.check_results import FAILED, NOT_RUN, PASSED, UNKNOWN, Result, check
from bootmedic.core.diagnosis.corroboration import (
    HOST_PHASES,
    cause_if,
    common_host,
    explains,
    inspected,
    runs_bootkube,
    seen_on,
    stalled_at,
    stops_install,
)
from bootmedic.core.model.check import Check
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery
from bootmedic.core.model.host import Role, natural_order
from bootmedic.core.model.inspection import (
    API_PORT,
    CONFIG_PORT,
    ETCD_PORTS,
    KUBELET_PORT,
    LOCAL,
    Inspection,
    PeerProbe,
    PortState,
)
from bootmedic.core.model.progress import Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import host_port, listing

_NODE_PORTS = (*ETCD_PORTS, KUBELET_PORT)
_USES = {
    API_PORT: "the API",
    KUBELET_PORT: "the kubelet",
    **dict.fromkeys(ETCD_PORTS, "etcd"),
}
_ANSWERED = (PortState.OPEN, PortState.CLOSED)


def checks(snapshot: Snapshot, host: Inspection) -> Iterator[Check]:
    for name, port in (("api-port-direct", API_PORT), ("config-port-direct", CONFIG_PORT)):
        if result := _service_result(snapshot, host, port):
            yield check(host, name, result, f"port {LOCAL}:{port}", f"peer {port}")
    if probes := [each for each in host.peers if each.port in _NODE_PORTS]:
        topics = (f"peer {port}" for port in _NODE_PORTS)
        yield check(host, "node-ports", _ports_result(snapshot, probes), *topics)


def ports_blocked(snapshot: Snapshot) -> Iterator[Finding]:
    judged = [
        (each, probe)
        for each in inspected(snapshot)
        for probe in _to_live_peers(snapshot, each.peers)
        if probe.port in _USES
    ]
    if not (blocked := [(each, probe) for each, probe in judged if probe.state not in _ANSWERED]):
        return
    ports = sorted({probe.port for _, probe in blocked})
    pairs = {(each.host, probe.peer) for each, probe in blocked}
    sound = {(each.host, probe.peer) for each, probe in judged if probe.port in ports} - pairs
    culprit = common_host(pairs, sound)
    hosts = [culprit] if culprit else sorted({h for p in pairs for h in p}, key=natural_order)
    numbers = listing([str(port) for port in ports])
    uses = listing(list(dict.fromkeys(_USES[port] for port in ports)))
    where = f"{culprit} and the other hosts" if culprit else listing(hosts, 3)
    etcd = [each for each, probe in blocked if probe.port in ETCD_PORTS]
    api = [each for each, probe in blocked if probe.port == API_PORT and each.role.is_node]
    yield Finding(
        "node-ports-blocked",
        Area.NETWORK_PATH,
        Concern.INSTALL,
        cause_if(explains(snapshot, etcd, *HOST_PHASES[1:]) or stops_install(snapshot, api)),
        f"TCP {numbers} {'are' if ports[1:] else 'is'} blocked between {where}",
        f"The hosts need that for {uses}. They are all running, so a firewall or a route loses "
        "these connections."
        + (f" Only those of {culprit} fail, so look there first." if culprit else ""),
        f"Allow TCP {numbers} between the hosts, in their own firewalls and in every one on the "
        "way.",
        hosts=tuple(hosts),
        evidence=tuple(seen_on(each, _words(probe)) for each, probe in blocked[:4]),
        weight=8,
        recovery=Recovery.WAIT,
        checks=("node-ports", "api-port-direct") if API_PORT in ports else ("node-ports",),
    )


def _service_result(snapshot: Snapshot, host: Inspection, port: int) -> Result | None:
    probes = [each for each in host.peers if each.port == port]
    blocked = [each for each in _to_live_peers(snapshot, probes) if each.state not in _ANSWERED]
    answering = [each.peer for each in probes if each.state is PortState.OPEN]
    own = host.port(LOCAL, port)
    if blocked and port == API_PORT:
        return FAILED, f"{_words(blocked[0])}."
    if host.serves(port) or (answering and host.role is not Role.BOOTSTRAP):
        places = ["this host"] if host.serves(port) else []
        return PASSED, f"Port {port} answers on {listing([*places, *answering])}."
    if port == CONFIG_PORT and host.role.is_node:
        return None  # a node has its config, and its own firewall rejects this port
    if own is None:
        return UNKNOWN, NOT_RUN
    said = f"{LOCAL}:{port}: {own.detail.rstrip('.')}."
    if stalled_at(snapshot) not in HOST_PHASES:
        return UNKNOWN, f"{said} It may be too early."
    if runs_bootkube(snapshot, host) and not answering:
        return FAILED, said
    return UNKNOWN, f"{said} It may have yet to start here, or have moved to another host."


def _ports_result(snapshot: Snapshot, probes: Sequence[PeerProbe]) -> Result:
    live = _to_live_peers(snapshot, probes)
    if blocked := [each for each in live if each.state not in _ANSWERED]:
        return FAILED, f"{'; '.join(map(_words, blocked[:4]))}."
    peers = {each.host: each for each in inspected(snapshot)}
    for each in live:
        if each.state is PortState.CLOSED and each.port in peers[each.peer].listening:
            return UNKNOWN, f"{_words(each)}, though it listens there. It may be restarting."
    wanted = [each for each in probes if not _is_retired(snapshot, each.peer)]
    if silent := [each.peer for each in wanted if each.state not in _ANSWERED]:
        return UNKNOWN, f"No answer from {listing(list(dict.fromkeys(silent)))}, which may be off."
    reached = list(dict.fromkeys(each.peer for each in wanted))
    return PASSED, f"Nothing blocks the way to {listing(reached) or 'the other hosts'}."


def _to_live_peers(snapshot: Snapshot, probes: Sequence[PeerProbe]) -> list[PeerProbe]:
    """Return the probes of hosts that are known to be running at the address that was tried."""
    held = {(each.host, address) for each in inspected(snapshot) for address in each.addresses}
    return [each for each in probes if (each.peer, each.address) in held]


def _is_retired(snapshot: Snapshot, name: str) -> bool:
    bootstrap = snapshot.bootstrap
    return bool(bootstrap and bootstrap.name == name) and snapshot.progress.passed(Phase.BOOTSTRAP)


def _words(probe: PeerProbe) -> str:
    outcome = {
        PortState.DROPPED: "no answer",
        PortState.NO_ROUTE: "no route, or rejected by a firewall",
        PortState.CLOSED: "refused",
    }[probe.state]
    return f"{probe.peer} at {host_port(probe.address, probe.port)}: {outcome}"
