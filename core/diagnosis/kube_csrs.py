"""Finds kubelets that wait for their certificates to be approved."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bootmedic.core.diagnosis import kube_facts as facts
from bootmedic.core.model.finding import Area, Concern, Finding, Recovery, Severity
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.kube import Csr, CsrKind, CsrState, KubeReport, Origin, Part, host_called
from bootmedic.core.model.progress import Outcome, Phase
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import count, listing

_USUAL_WAIT = timedelta(minutes=10)  # the automatic approvers take seconds
_GIVEN_UP = timedelta(hours=1)  # a kubelet that still waits asks again every quarter of an hour
_WORKERS_NEEDED = 2  # for the routers
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
_MEANINGS = {
    CsrKind.CLIENT: "A node cannot join until its client certificate is approved; it then asks "
    "for a serving one.",
    CsrKind.SERVING: "Until a node's serving certificate is approved, its logs and metrics cannot "
    "be read.",
}


@dataclass(frozen=True, slots=True)
class Waiting:
    """One kubelet's unanswered requests of one kind."""

    newest: Csr
    requests: int
    since: datetime | None
    host: Host | None


def waiting(snapshot: Snapshot, report: KubeReport) -> list[Waiting]:
    """List waiting kubelets, clients first, ignoring requests older than a decided one."""
    by_kubelet: defaultdict[tuple[CsrKind, str], list[Csr]] = defaultdict(list)
    for csr in sorted(report.csrs, key=lambda c: (c.created_at or _LONG_AGO, not _pending(c))):
        requests = by_kubelet[csr.kind, csr.node]
        if _pending(csr):
            requests.append(csr)
        else:
            requests.clear()
    ready = {node.name for node in report.nodes if node.ready}
    addresses = {node.name: [a.address for a in node.addresses] for node in report.nodes}
    found = []
    for (kind, node), requests in sorted(by_kubelet.items()):
        if not requests:
            continue
        newest = requests[-1]
        renewal = newest.requester == f"system:node:{node}"
        if kind is CsrKind.SERVING or renewal or node not in ready:
            host = host_called(snapshot.hosts, node, addresses.get(node, newest.addresses))
            found.append(Waiting(newest, len(requests), requests[0].created_at, host))
    return found


def csrs_pending(snapshot: Snapshot) -> Iterator[Finding]:
    if not (known := facts.read(snapshot, Part.CSRS)):
        return
    report, origin = known
    if not (kubelets := waiting(snapshot, report)):
        return
    overdue = [k for k in kubelets if _age(origin, k.since) >= _USUAL_WAIT]
    blocking = [k for k in overdue if _blocks(snapshot, report, origin, k)]
    severity = Severity.PROBLEM if overdue else facts.symptom(snapshot)
    kinds = list(dict.fromkeys(k.newest.kind for k in kubelets))
    names = list(dict.fromkeys(k.host.name if k.host else k.newest.node for k in kubelets))
    # An address that a request merely claims is no reason to suggest approving it.
    matched = [k.newest.name for k in kubelets if _is_named(snapshot, report, k.newest.node)]
    yield Finding(
        "csrs-pending",
        Area.NODE_JOIN,
        Concern.INSTALL,
        Severity.CAUSE if blocking else severity,
        f"{listing(names, 3)} {'waits' if len(names) == 1 else 'wait'} for "
        f"{listing(kinds)} certificates to be approved",
        " ".join(_MEANINGS[kind] for kind in kinds)
        + " On machines that you provisioned yourself, nothing approves them for you. Elsewhere "
        "the machine approver does, if it finds a Machine of the same name and addresses.",
        _next_step(kubelets),
        hosts=tuple(dict.fromkeys(k.host.name for k in kubelets if k.host)),
        evidence=facts.quoted(origin, (_line(origin, k) for k in kubelets)),
        command=f"oc adm certificate approve {shlex.join(matched)}" if matched else "oc get csr",
        weight=6 if any(k.newest.kind is CsrKind.CLIENT for k in blocking) else 3,
        recovery=None if facts.is_installed(snapshot) else Recovery.WAIT,
        first_at=min(filter(None, (k.since for k in kubelets)), default=None),
    )


def _is_named(snapshot: Snapshot, report: KubeReport, node: str) -> bool:
    addresses = (a.address for each in report.nodes if each.name == node for a in each.addresses)
    return host_called(snapshot.hosts, node, addresses) is not None


def _pending(csr: Csr) -> bool:
    return csr.state is CsrState.PENDING


def _age(origin: Origin, time: datetime | None) -> timedelta:
    return max(origin.seen_at - time, timedelta()) if origin.seen_at and time else timedelta()


def _blocks(snapshot: Snapshot, report: KubeReport, origin: Origin, kubelet: Waiting) -> bool:
    """Return whether the install needs the certificate that this kubelet waits for by now."""
    if facts.is_installed(snapshot) or not facts.is_current(snapshot, origin):
        return False
    progress, csr = snapshot.progress, kubelet.newest
    late = progress.passed(Phase.BOOTSTRAP) or progress.outcome is Outcome.UNKNOWN
    if csr.kind is CsrKind.SERVING:
        asking = _age(origin, csr.created_at) < _GIVEN_UP
        return (
            late and asking and any(o.name == "monitoring" and o.failing for o in report.operators)
        )
    ready = [node for node in report.nodes if node.ready]
    if any(node.name == csr.node for node in ready):
        return False
    masters = sum(node.role is Role.MASTER for node in ready)
    if kubelet.host and kubelet.host.role is Role.MASTER:
        return masters < (snapshot.cluster.control_plane or 3)
    return late and len(ready) - masters < max(snapshot.cluster.workers or 0, _WORKERS_NEEDED)


def _next_step(kubelets: Sequence[Waiting]) -> str:
    unknown = list(dict.fromkeys(k.newest.node for k in kubelets if k.host is None))
    step = "Approve the requests of your own machines, then look again for new ones."
    if unknown:
        step += f" No known host matches {listing(unknown)}: make sure whose that is first."
    return step


def _line(origin: Origin, kubelet: Waiting) -> str:
    csr, minutes = kubelet.newest, int(_age(origin, kubelet.since).total_seconds() // 60)
    host = f"host {kubelet.host.name}" if kubelet.host else "no known host"
    repeats = f", asked {kubelet.requests} times" if kubelet.requests > 1 else ""
    at_least = "at least " if origin.log else ""
    waited = f" for {at_least}{count(minutes, 'minute')}" if minutes else ""
    return f"{csr.name}: {csr.kind} certificate for {csr.node} ({host}), pending{waited}{repeats}"
