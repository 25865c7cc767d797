"""Checks ports 6443 and 22623 through the load balancer, as each host reaches it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bootmedic.core.diagnosis.check_results import FAILED, NOT_RUN, PASSED, UNKNOWN, Result, check
from bootmedic.core.diagnosis.checks import mtu
from bootmedic.core.diagnosis.corroboration import (
    HOST_PHASES,
    cause_if,
    explains,
    inspected,
    is_starting,
    names,
    past_startup,
    seen_on,
    silent_masters,
    stalled_at,
    stops_install,
)
from bootmedic.core.model.check import Check
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery
from bootmedic.core.model.host import Role
from bootmedic.core.model.inspection import (
    API,
    API_INT,
    API_PORT,
    CONFIG_PORT,
    Answer,
    Inspection,
    Probe,
)
from bootmedic.core.model.progress import Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.platforms.registry import platform_named
from bootmedic.core.wording import listing

DOUBT = "Some load balancers lose a connection that leads back to the host that made it."


class _Service(NamedTuple):
    check: str
    finding: str
    name: str


_SERVICES = {
    API_PORT: _Service("api-port", "host-cannot-reach-api", "API"),
    CONFIG_PORT: _Service(
        "config-port", "host-cannot-reach-machine-config-server", "machine config server"
    ),
}
_Failed = Sequence[tuple[Inspection, Probe]]


def checks(snapshot: Snapshot, host: Inspection) -> Iterator[Check]:
    for port, service in _SERVICES.items():
        label = _label(snapshot, port)
        if not _is_own_firewall(host, host.port(label, port), port):
            yield check(host, service.check, result(snapshot, host, port), f"port {label}:{port}")


def result(snapshot: Snapshot, host: Inspection, port: int) -> Result:
    """Judge the host's request to that port of the load balancer."""
    if (probe := host.port(_label(snapshot, port), port)) is None:
        return UNKNOWN, NOT_RUN if snapshot.cluster.domain else "The cluster's domain is not known."
    said = f"{_address(snapshot, port)}: {probe.detail.rstrip('.')}."
    if probe.answer is Answer.NO_NAME:
        return UNKNOWN, "The name does not resolve, so the port could not be tried."
    if probe.answer is Answer.HTTP and (probe.status or 0) < 500:
        return PASSED, said
    if is_doubtful(snapshot, host, probe, port):
        return UNKNOWN, f"{said} {DOUBT}"
    due = stalled_at(snapshot) in HOST_PHASES or snapshot.progress.passed(Phase.BOOTSTRAP)
    if not due or is_starting(host):
        return UNKNOWN, f"{said} It may be too early."
    if probe.answer is Answer.HTTP:
        return FAILED, f"{said} It is reached, but is not ready."
    if not any(each.serves(port) for each in inspected(snapshot)):
        return FAILED, f"{said} No host that was checked serves this port."
    return FAILED, said


def is_doubtful(snapshot: Snapshot, host: Inspection, probe: Probe, port: int) -> bool:
    """Return whether the request may have failed only because it led back to its own host."""
    if probe.answer is not Answer.TIMEOUT or not host.serves(port):
        return False
    other_port = API_PORT if port == CONFIG_PORT else CONFIG_PORT
    other = host.port(_label(snapshot, port), other_port)
    alone = not any(
        each.role is Role.MASTER and each.name != host.host and reach.state.saw_banner
        for each, reach in snapshot.rows.values()
    )
    return not (alone and host.serves(other_port) and other and other.answer is Answer.HTTP)


def load_balancer_fails(snapshot: Snapshot) -> Iterator[Finding]:
    if stalled_at(snapshot) not in HOST_PHASES:  # it takes a while to notice a new backend
        return
    # Their balancers are known to lose such connections, so the table of checks alone shows it.
    public_cloud = platform_named(snapshot.cluster.platform).public_cloud
    hosts = past_startup(snapshot)
    for port in _SERVICES:
        label = _label(snapshot, port)
        failed = [
            (each, probe)
            for each in hosts
            if (probe := each.port(label, port))
            and probe.answer not in (Answer.HTTP, Answer.NO_NAME)
            and not (_is_own_firewall(each, probe, port) or mtu.explains(each, probe))
            and not (public_cloud and is_doubtful(snapshot, each, probe, port))
        ]
        if failed and (serving := [each for each in hosts if each.serves(port)]):
            yield _finding(snapshot, port, failed, serving)


def _finding(snapshot: Snapshot, port: int, failed: _Failed, serving: list[Inspection]) -> Finding:
    service, address, label = _SERVICES[port], _address(snapshot, port), _label(snapshot, port)
    sure = [each for each, probe in failed if not is_doubtful(snapshot, each, probe, port)]
    hosts = names(each for each, _ in failed)
    title = f"The {service.name} runs, but does not answer at {address}"
    if port == API_PORT:
        proven = stops_install(snapshot, sure)
    else:
        # A node that runs sshd has fetched its config.
        booted = any(h.role.is_node and r.state.saw_banner for h, r in snapshot.rows.values())
        waiting = bool(silent_masters(snapshot))
        proven = (waiting or not booted) and explains(snapshot, sure, Phase.BOOTSTRAP)
        if proven and waiting:
            title = f"The control-plane hosts cannot fetch their config: {address} does not answer"
    area = Area.LOAD_BALANCER
    why = (
        f"The {service.name} is healthy on {listing(names(serving), 3)}, so the fault lies on the "
        "way: the DNS record, the load balancer or virtual IP, or a firewall."
    )
    next_step = (
        f"Check that {label} points at the load balancer, and that this passes TCP {port} to "
        "the control-plane hosts and, until bootstrapping is complete, the bootstrap host."
    )
    reaching = [
        each
        for each in inspected(snapshot)
        if (probe := each.port(label, port)) and probe.answer is Answer.HTTP
    ]
    # One that connects and is then dropped has reached the balancer, and met a bad backend.
    if reaching and sure and not any(_connected(probe) for _, probe in failed):
        title = f"{listing(hosts, 3)} cannot reach the {service.name} at {address}"
        area, why, next_step = _own_fault(label, port, sure[0], reaching)
    return Finding(
        service.finding,
        area,
        Concern.INSTALL,
        cause_if(proven),
        title,
        why if sure else f"{why} The check itself may be wrong. {DOUBT}",
        next_step,
        hosts=hosts,
        evidence=(
            *(seen_on(each, f"{address}: {probe.detail}") for each, probe in failed[:4]),
            seen_on(serving[0], f"localhost:{port}: HTTP 200"),
        ),
        weight=8 if proven else 6,
        recovery=Recovery.WAIT,
        checks=(service.check,),
    )


def _own_fault(
    label: str, port: int, host: Inspection, reaching: list[Inspection]
) -> tuple[Area, str, str]:
    """Return the area, reason and next step of a fault that only some hosts have."""
    works = f"It answers {listing(names(reaching), 3)}, so the load balancer works."
    own, others = host.lookup(label), reaching[0].lookup(label)
    if own and others and own.addresses and not {*own.addresses} & {*others.addresses}:
        return (
            Area.DNS,
            f"{works} But {label} is {listing(own.addresses)} on {host.host}, and "
            f"{listing(others.addresses)} on {reaching[0].host}.",
            f"Correct {label} in the /etc/hosts of {host.host}, or on its name server.",
        )
    return (
        Area.NETWORK_PATH,
        f"{works} The fault is in the route or a firewall of those that fail.",
        f"Compare the routes, network and firewall rules of {host.host} with those of "
        f"{reaching[0].host}, and let TCP {port} through to the load balancer.",
    )


def _connected(probe: Probe) -> bool:
    return probe.answer in (Answer.HUNG_UP, Answer.STALLED) or (
        probe.answer is Answer.TIMEOUT and probe.address is not None
    )


def _is_own_firewall(host: Inspection, probe: Probe | None, port: int) -> bool:
    """A healthy node's network plugin rejects every connection to the machine config server."""
    refused = probe is None or probe.answer is Answer.REFUSED
    return port == CONFIG_PORT and host.role.is_node and refused


def _label(snapshot: Snapshot, port: int) -> str:
    return API if port == API_PORT and stalled_at(snapshot) is Phase.API else API_INT


def _address(snapshot: Snapshot, port: int) -> str:
    return f"{_label(snapshot, port)}.{snapshot.cluster.domain}:{port}"
