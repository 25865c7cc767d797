"""Decides whether the rest of the evidence makes a failed check the cause."""

from collections.abc import Iterable
from datetime import timedelta

from bootmedic.core.model.finding import Evidence, Severity
from bootmedic.core.model.host import Role
from bootmedic.core.model.inspection import API_PORT, Inspection
from bootmedic.core.model.progress import Milestone, Outcome, Phase
from bootmedic.core.model.snapshot import Snapshot

HOST_PHASES = (Phase.API, Phase.BOOTSTRAP, Phase.OPERATORS)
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
        if each.role is Role.BOOTSTRAP and each.cluster_host and overdue:
            return Phase.BOOTSTRAP if each.serves(API_PORT) else Phase.API
    return None


def explains(snapshot: Snapshot, failing: Iterable[Inspection], *phases: Phase) -> bool:
    return stalled_at(snapshot) in phases and any(each.cluster_host for each in failing)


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
