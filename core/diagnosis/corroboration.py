"""Decides whether the rest of the evidence makes a failed check the cause."""

from collections.abc import Collection, Iterable
from datetime import timedelta

from bootmedic.core.diagnosis import phrases
from bootmedic.core.model.cloud import Power
from bootmedic.core.model.finding import Evidence, Severity
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.inspection import API_PORT, KUBELET_PORT, Inspection, PortState
from bootmedic.core.model.kube import host_of_node
from bootmedic.core.model.observation import State
from bootmedic.core.model.progress import Method, Milestone, Outcome, Phase
from bootmedic.core.model.snapshot import Snapshot

HOST_PHASES = (Phase.API, Phase.BOOTSTRAP, Phase.OPERATORS)
_STARTING_SECONDS = 300  # until a host runs the pods of its resolver and virtual IP
# The longest that the installer itself waits.
_ALLOWED = {
    Phase.API: timedelta(minutes=20),
    Phase.BOOTSTRAP: timedelta(minutes=60),
    Phase.OPERATORS: timedelta(minutes=60),
}


def cause_if(proven: bool) -> Severity:
    return Severity.CAUSE if proven else Severity.PROBLEM


def inspected(snapshot: Snapshot) -> list[Inspection]:
    """Return the hosts' inspections, except that of a bootstrap host that is no longer needed."""
    retired = snapshot.progress.passed(Phase.BOOTSTRAP)
    needed = snapshot.progress.reached is Milestone.CONTROL_PLANE_UP  # for its etcd member
    return [
        each
        for each in snapshot.inspections
        if not (each.role is Role.BOOTSTRAP and (retired or (each.bootstrapped and not needed)))
    ]


def is_starting(host: Inspection) -> bool:
    return host.uptime is not None and host.uptime <= _STARTING_SECONDS


def past_startup(snapshot: Snapshot) -> list[Inspection]:
    return [each for each in inspected(snapshot) if not is_starting(each)]


def bootstraps_in_place(snapshot: Snapshot) -> bool:
    """Return whether the hosts boot from an ISO, and one of them does the bootstrap host's work."""
    return snapshot.progress.method in (Method.SINGLE_NODE, Method.AGENT, Method.ASSISTED)


def runs_bootkube(snapshot: Snapshot, host: Inspection) -> bool:
    single = snapshot.progress.method is Method.SINGLE_NODE and host.live_iso
    return host.role is Role.BOOTSTRAP or single


def stalled_at(snapshot: Snapshot) -> Phase | None:
    """Return the phase in which the install failed, or is overdue."""
    progress, phase = snapshot.progress, snapshot.progress.phase
    if not progress.passed(Phase.BOOTSTRAP) and any(i.bootstrapped for i in snapshot.inspections):
        return None  # the cluster went on after the log ended
    if progress.outcome is Outcome.FAILED:
        # Machines can be late because they wait for the bootstrap host to serve their config.
        return Phase.API if progress.reached is Milestone.MACHINES_REQUESTED else phase
    if progress.outcome not in (Outcome.UNFINISHED, Outcome.UNKNOWN):
        return None
    if phase in _ALLOWED and not progress.inferred:
        last = progress.last_logged_at
        return phase if last and snapshot.taken_at - last > _ALLOWED[phase] else None
    # Nobody has run `wait-for`, so only the bootstrap host can tell.
    for each in snapshot.inspections:
        overdue = (each.uptime or 0) > _ALLOWED[Phase.BOOTSTRAP].total_seconds()
        if runs_bootkube(snapshot, each) and each.cluster_host and overdue:
            return Phase.BOOTSTRAP if each.serves(API_PORT) else Phase.API
    return None


def explains(snapshot: Snapshot, failing: Iterable[Inspection], *phases: Phase) -> bool:
    return stalled_at(snapshot) in phases and any(each.cluster_host for each in failing)


def stops_install(snapshot: Snapshot, failing: Iterable[Inspection]) -> bool:
    """Return whether the install stalled in a phase that needs one of these hosts."""
    phases = {
        Role.BOOTSTRAP: HOST_PHASES,
        Role.MASTER: HOST_PHASES[1:],
        Role.WORKER: HOST_PHASES[2:],
    }
    if bootstraps_in_place(snapshot):
        phases[Role.MASTER] = (Phase.INFRASTRUCTURE, *HOST_PHASES)
        phases[Role.WORKER] += (Phase.INFRASTRUCTURE,)  # nothing begins until every host is ready
    return any(explains(snapshot, [each], *phases.get(each.role, ())) for each in failing)


def silent_masters(snapshot: Snapshot) -> list[Host]:
    """Return the control-plane hosts that show no sign of having booted, though they may be on."""
    probes = (probe for each in snapshot.inspections for probe in each.peers)
    booted = {p.peer for p in probes if p.port == KUBELET_PORT and p.state is PortState.OPEN}
    nodes = snapshot.kube.nodes if snapshot.kube else ()
    silent = [
        each.host
        for each in phrases.failing(snapshot, State.REFUSED, State.TIMEOUT, State.UNREACHABLE)
        if each.host.role is Role.MASTER and not (each.host.last_resort or each.host.name in booted)
    ]
    return [
        host
        for host in silent
        if not any(host_of_node([host], node) for node in nodes)
        and ((machine := snapshot.machine_of(host)) is None or machine.power is Power.RUNNING)
    ]


def common_host(
    failing: Collection[tuple[str, str]], sound: Collection[tuple[str, str]]
) -> str | None:
    """Return the one host that is in every failing pair, if some pair without it works."""
    common = set.intersection(*map(set, failing)) if failing else set()
    blamed = [host for host in common if any(host not in pair for pair in sound)]
    return blamed[0] if len(blamed) == 1 else None


def logged(snapshot: Snapshot, rule: str) -> Evidence | None:
    """Return a line that the log rule of that id matched, and that was not retired."""
    for log in snapshot.logs:
        for hit in log.hits:
            if hit.rule == rule:
                return Evidence(log.file.title, hit.last.text, hit.last.number, log.file.id)
    return None


def seen_on(inspection: Inspection, text: str) -> Evidence:
    return Evidence(f"check on {inspection.host}", text)


def names(inspections: Iterable[Inspection]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.host for each in inspections))
