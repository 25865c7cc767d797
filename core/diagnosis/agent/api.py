"""Reports an API on the rendezvous host that could not tell of this install."""

from collections.abc import Iterator

from bootmedic.core.diagnosis.agent import evidence
from bootmedic.core.model.agent import AGENT_PORT, AgentReport, ApiState
from bootmedic.core.model.finding import Area, Concern, Finding, Severity
from bootmedic.core.model.progress import Milestone
from bootmedic.core.model.snapshot import Snapshot

_NOT_KNOWN = "So it is not known which hosts have registered now, or which validations they fail."


def api_unanswered(snapshot: Snapshot) -> Iterator[Finding]:
    report = snapshot.agent
    if report is None or report.state is ApiState.ANSWERED or has_ended(snapshot, report):
        return
    if report.state in (ApiState.REJECTED, ApiState.OTHER_CLUSTER):
        yield _another_iso(report)
    elif report.state is ApiState.UNKNOWN:
        yield _finding(
            report,
            "agent-api-not-read",
            Severity.NOTE,
            "The agent's API could not be read",
            f"bootmedic asks port {AGENT_PORT} of the rendezvous host through SSH. {_NOT_KNOWN}",
            "Mend what the evidence names, and check again.",
        )
    elif evidence.has_stalled(snapshot):
        empty = report.state is ApiState.NO_CLUSTER
        unit = "agent-register-cluster" if empty else "assisted-service"
        state = "has no cluster" if empty else "is not running"
        yield _finding(
            report,
            "agent-api-down",
            Severity.PROBLEM,
            f"The install service on {report.host} {state}",
            "No host can register until it runs and has been given the config. The service also "
            "ends when that host reboots from its disk, but nothing shows that the install got so "
            f"far. {_NOT_KNOWN}",
            f"On {report.host}, read why {unit} has not got further.",
            f"sudo journalctl -b -u {unit}",
        )


def has_ended(snapshot: Snapshot, report: AgentReport) -> bool:
    """Return whether the API is gone as it should be, with its host's reboot into the cluster."""
    begun = snapshot.progress.has_reached(Milestone.BOOTSTRAP_BEGUN)
    return evidence.is_over(snapshot) or (begun and report.state is ApiState.NOT_LISTENING)


def _another_iso(report: AgentReport) -> Finding:
    sign = (
        "Each ISO has its own token, and the service on that host rejects this directory's."
        if report.state is ApiState.REJECTED
        else "The service on that host is installing a cluster of another name."
    )
    return _finding(
        report,
        "agent-other-iso",
        Severity.PROBLEM,
        "The rendezvous host seems to have booted an ISO from another directory",
        f"{sign} That install may be going well, but `agent wait-for` cannot follow it from here, "
        f"and this directory's kubeconfig will not fit it. {_NOT_KNOWN}",
        "Open the directory in which that ISO was made. If it is an old ISO, boot every host from "
        "this directory's.",
        area=Area.INSTALL_CONFIG,
    )


def _finding(
    report: AgentReport,
    name: str,
    severity: Severity,
    title: str,
    explanation: str,
    next_step: str,
    command: str = "",
    area: Area = Area.NONE,
) -> Finding:
    return Finding(
        name,
        area,
        Concern.INSTALL,
        severity,
        title,
        explanation,
        next_step,
        hosts=(report.host,),
        evidence=(evidence.said_by(report, report.detail),),
        command=command,
    )
