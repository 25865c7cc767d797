"""Works out how far the install got, from the installer, the hosts' logs and the cluster."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from bootmedic.core.diagnosis.agent.evidence import said_by
from bootmedic.core.diagnosis.retirement import is_of_earlier_attempt
from bootmedic.core.model.cluster import DirectoryKind
from bootmedic.core.model.finding import Evidence
from bootmedic.core.model.host import Role
from bootmedic.core.model.kube import KubeReport, Part
from bootmedic.core.model.logs import LogKind
from bootmedic.core.model.progress import Activity, Method, Milestone, Outcome, Phase, Progress
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.platforms.registry import platform_named

_METHODS = {
    DirectoryKind.AGENT: Method.AGENT,
    DirectoryKind.SINGLE_NODE: Method.SINGLE_NODE,
    DirectoryKind.CLUSTER_API: Method.CLUSTER_API,
    DirectoryKind.STAGED_TERRAFORM: Method.TERRAFORM,
    DirectoryKind.TERRAFORM: Method.TERRAFORM,
    DirectoryKind.BARE_METAL: Method.BARE_METAL,
    DirectoryKind.USER_PROVISIONED: Method.USER_PROVISIONED,
}
_CONTROL_PLANE = {"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}
_GRACE = timedelta(minutes=10)  # for gathering logs, once a wait has run out
_LONGEST_SILENCE = timedelta(minutes=60)  # where the installer names no limit

_Proof = tuple[Milestone, Evidence | None]


def with_milestones(snapshot: Snapshot) -> Snapshot:
    progress = replace(snapshot.progress, method=_method(snapshot))
    if _is_fragment(progress) and not snapshot.cluster.kind.has_install:
        progress = replace(progress, outcome=Outcome.UNKNOWN)
    if progress.outcome not in (Outcome.COMPLETE, Outcome.DESTROYED):
        proofs = (*_by_logs(snapshot), *_by_agent(snapshot), *_by_objects(snapshot))
        if furthest := max(proofs, key=lambda proof: proof[0].position, default=None):
            progress = _advanced(progress, *furthest)
        if _is_overdue(progress, snapshot):
            progress = replace(progress, activity=Activity.OVERDUE)
    return replace(snapshot, progress=progress)


def _is_fragment(progress: Progress) -> bool:
    """Return whether the installer's lines show no beginning, no milestone and no end."""
    placed = progress.created or progress.reached or progress.activity
    return progress.outcome is Outcome.UNFINISHED and not (placed or progress.passed(Phase.CONFIG))


def _method(snapshot: Snapshot) -> Method | None:
    cluster, progress = snapshot.cluster, snapshot.progress
    by_logs = next((log.method for log in snapshot.logs if log.method), None)
    method = _METHODS.get(cluster.kind) or progress.method or by_logs
    if method and method.provisions and platform_named(cluster.platform).physical_hosts:
        return Method.BARE_METAL
    return method


def _by_logs(snapshot: Snapshot) -> Iterator[_Proof]:
    for log in snapshot.logs:
        file = log.file
        if is_of_earlier_attempt(snapshot.progress, log):
            continue
        if file.role is Role.BOOTSTRAP and file.kind in (LogKind.JOURNAL, LogKind.STATUS):
            yield Milestone.BOOTSTRAP_BEGUN, None
        if "namespaces/openshift-" in file.id:  # only the API can give these
            yield Milestone.API_UP, None
        for proof in log.proofs:
            yield proof.milestone, Evidence(file.title, proof.line.text, proof.line.number, file.id)


def _by_agent(snapshot: Snapshot) -> Iterator[_Proof]:
    if (report := snapshot.agent) and report.hosts:
        begun = any(host.stage for host in report.hosts)
        milestone = Milestone.BOOTSTRAP_BEGUN if begun else Milestone.HOSTS_REGISTERED
        if not begun and report.status == "preparing-for-installation":
            milestone = Milestone.HOSTS_VALIDATED
        yield milestone, said_by(report, f"the cluster is {report.status}")


def _by_objects(snapshot: Snapshot) -> Iterator[_Proof]:
    report, progress = snapshot.kube, snapshot.progress
    if not (report and report.origins):
        return
    yield Milestone.API_UP, None
    # The installer's log, if there is one, shows better whether the bootstrap host is still needed.
    if progress.outcome is Outcome.UNKNOWN and _control_plane_runs(report):
        yield Milestone.BOOTSTRAP_COMPLETE, None
    version, origin = report.version, report.origin(Part.VERSION)
    if version and origin and version.completed:
        ended, logged = version.completed_at, progress.last_logged_at
        failed_since = progress.outcome is Outcome.FAILED and ended and logged and ended < logged
        when = f" on {ended:%Y-%m-%d at %H:%M %Z}" if ended else ""
        proof = Evidence(origin.source, f"the release was applied in full{when}")
        unstable = failed_since and any(operator.failing for operator in report.operators)
        yield Milestone.OPERATORS_READY if unstable else Milestone.COMPLETE, proof


def _control_plane_runs(report: KubeReport) -> bool:
    available = {
        operator.name
        for operator in report.operators
        if any((c.type, c.status) == ("Available", "True") for c in operator.conditions)
    }
    return available >= _CONTROL_PLANE


def _advanced(progress: Progress, milestone: Milestone, proof: Evidence | None) -> Progress:
    failed = progress.outcome is Outcome.FAILED
    evidence = (proof,) if proof else progress.evidence
    if milestone is Milestone.COMPLETE:
        return replace(
            progress,
            phase=Phase.DONE,
            reached=milestone,
            outcome=Outcome.COMPLETE,
            activity=Activity.OVERTAKEN if failed else None,
            evidence=evidence,
            inferred=True,
        )
    member_stays = progress.reached is Milestone.CONTROL_PLANE_UP
    if progress.has_reached(milestone) or member_stays:
        return progress
    if not failed:
        inferred = progress.inferred or milestone.phase is not progress.phase
        return replace(progress, phase=milestone.phase, reached=milestone, inferred=inferred)
    if not progress.passed(Phase.INFRASTRUCTURE) and progress.method is not Method.AGENT:
        return progress  # no host makes up for what the installer failed to create
    if milestone.phase is Phase.OPERATORS and not progress.passed(Phase.BOOTSTRAP):
        return replace(
            progress,
            phase=Phase.OPERATORS,
            reached=milestone,
            outcome=Outcome.UNFINISHED,
            activity=Activity.OVERTAKEN,
            evidence=evidence,
            inferred=True,
        )
    return replace(progress, reached=milestone)


def _is_overdue(progress: Progress, snapshot: Snapshot) -> bool:
    logged, limit = progress.last_logged_at, progress.waits_until
    if progress.activity is not Activity.WAITING or logged is None:
        return False
    deadline = limit + _GRACE if limit and limit >= logged else logged + _LONGEST_SILENCE
    return snapshot.taken_at > deadline
