"""Says how far the agent's API can be believed, and whether the wait for the hosts has stalled."""

from collections.abc import Iterator
from datetime import timedelta

from bootmedic.core.diagnosis.retirement import is_excerpt
from bootmedic.core.model.agent import (
    AgentHost,
    AgentReport,
    ApiState,
    DeclaredHost,
    declaration_of,
    host_of,
)
from bootmedic.core.model.finding import Evidence
from bootmedic.core.model.logs import Hit, ScannedLog
from bootmedic.core.model.progress import Activity, Outcome
from bootmedic.core.model.snapshot import Snapshot

# The log rules that say that the rendezvous host is waiting for the others.
NOT_REGISTERED = "agent-host-not-registered"
NOT_READY = "agent-hosts-not-ready"
TOO_FEW_MASTERS = "agent-control-plane-count-unmet"

_BOOTING = timedelta(minutes=30)  # a large server may take half of this to test itself
_MEASURING = timedelta(minutes=3)  # a new host fails validations, and makes the others fail some
_NOT_BEGUN = ("insufficient", "pending-for-input", "ready")


def answer(snapshot: Snapshot) -> AgentReport | None:
    """Return the API's answer, unless the installer has logged news of the hosts since."""
    report, progress = snapshot.agent, snapshot.progress
    if report is None or report.state is not ApiState.ANSWERED or is_over(snapshot):
        return None
    return report if progress.roll_call.last_line <= report.log_line else None


def is_over(snapshot: Snapshot) -> bool:
    return snapshot.progress.outcome in (Outcome.COMPLETE, Outcome.DESTROYED)


def has_begun(report: AgentReport) -> bool:
    """Return whether the service has stopped waiting for hosts and validations."""
    return report.status not in _NOT_BEGUN


def has_settled(report: AgentReport) -> bool:
    """Return whether the service has had time to measure the host that came last."""
    quiet = _since_last_host(report)
    return quiet is None or not timedelta(0) <= quiet < _MEASURING


def has_stalled(snapshot: Snapshot) -> bool:
    """Return whether the hosts have had all the time that they could need to boot."""
    progress = snapshot.progress
    if progress.outcome is Outcome.FAILED or progress.activity is Activity.OVERDUE:
        return True
    if report := answer(snapshot):
        return (_since_last_host(report) or timedelta(0)) >= _BOOTING
    waits = hits_of(snapshot, NOT_REGISTERED, NOT_READY)
    if any(hit.streak_seconds >= _BOOTING.total_seconds() for _, hit in waits):
        return True
    # Nobody pastes a few lines of a wait that is going well.
    watched = progress.last_logged_at or any(log.file.live for log in snapshot.logs)
    return not watched and is_excerpt(snapshot)


def _since_last_host(report: AgentReport) -> timedelta | None:
    times = filter(None, (report.created_at, *(host.registered_at for host in report.hosts)))
    latest = max(times, default=None)
    return report.answered_at - latest if latest and report.answered_at else None


def hits_of(snapshot: Snapshot, *rules: str) -> Iterator[tuple[ScannedLog, Hit]]:
    for log in snapshot.logs:
        yield from ((log, hit) for hit in log.hits if hit.rule in rules and not hit.cleared_at)


def value_of(hit: Hit, name: str) -> str:
    return next((value.text for value in hit.values if value.name == name), "")


def declared_hosts(snapshot: Snapshot) -> tuple[DeclaredHost, ...]:
    return snapshot.agent_config.hosts if snapshot.agent_config else ()


def name_of(snapshot: Snapshot, agent: AgentHost) -> str:
    """Return a registered host's name in the case. One without an inventory has only its id."""
    declared = declaration_of(declared_hosts(snapshot), agent)
    host = host_of(snapshot.hosts, declared, agent)
    return host.name if host else agent.hostname or agent.id


def state_of(agent: AgentHost) -> str:
    return f"{agent.status}, at the stage “{agent.stage}”" if agent.stage else agent.status


def said_by(report: AgentReport, text: str) -> Evidence:
    return Evidence(f"the agent's API on {report.host}", text)
