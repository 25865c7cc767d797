"""Lists what the agent's API said as checks, for the table of hosts against checks."""

from collections.abc import Iterator, Sequence

from bootmedic.core.diagnosis.agent import evidence
from bootmedic.core.diagnosis.agent.absent import absence, names
from bootmedic.core.diagnosis.agent.api import has_ended
from bootmedic.core.diagnosis.agent.faults import holds_up, is_fault, is_stuck
from bootmedic.core.diagnosis.check_results import FAILED, PASSED, UNKNOWN, Result
from bootmedic.core.model.agent import (
    AGENT_PORT,
    CLUSTERS_PATH,
    AgentHost,
    AgentReport,
    ApiState,
    Validation,
)
from bootmedic.core.model.check import Check
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import count, listing

_REQUEST = f"GET http://127.0.0.1:{AGENT_PORT}{CLUSTERS_PATH}"
_LONGEST_DETAIL = 200


def agent_checks(snapshot: Snapshot) -> Iterator[Check]:
    """Yield the checks of the rendezvous host's API, and of each host that it has or awaits."""
    if (report := snapshot.agent) is None or has_ended(snapshot, report):
        return
    request = f"{_REQUEST}  # on {report.host}, through SSH"
    if report.state is not ApiState.ANSWERED:
        yield Check("agent-api", report.host, *_unanswered(snapshot, report), request)
        return
    hosts = [(evidence.name_of(snapshot, each), each) for each in report.hosts]
    missing = absence(snapshot) if evidence.answer(snapshot) else None
    share = count(len(hosts), "host")
    if missing and missing.number:
        share = f"{len(hosts)} of its {missing.expected} hosts"
    detail = f"The cluster's status is {report.status}, with {share} registered."
    listed = (f"{name}: {evidence.state_of(each)}" for name, each in hosts)
    output = "\n".join((f"{report.status}: {report.status_info}", *listed))
    yield Check("agent-api", report.host, PASSED, detail, request, output)
    result = _validated(snapshot, report, None)
    output = _listed(report.validations, report.validations_passed)
    yield Check("cluster-validations", report.host, *result, request, output)
    for name, host in hosts:
        yield Check("registered", name, *_registered(host), request, _described(host))
        output = _listed(host.validations, host.validations_passed)
        yield Check("validations", name, *_validated(snapshot, report, host), request, output)
    if missing and missing.number:
        late = evidence.has_stalled(snapshot)
        result = (FAILED, "It has not registered.") if late else (UNKNOWN, "It is still awaited.")
        for name in names(snapshot, missing.named):
            yield Check("registered", name, *result, request, missing.evidence[0].text)


def _unanswered(snapshot: Snapshot, report: AgentReport) -> Result:
    starting = report.state in (ApiState.NOT_LISTENING, ApiState.NO_CLUSTER)
    unsure = report.state is ApiState.UNKNOWN or (starting and not evidence.has_stalled(snapshot))
    return UNKNOWN if unsure else FAILED, f"No list of hosts: {report.detail}."


def _registered(host: AgentHost) -> Result:
    if is_stuck(host):
        return FAILED, _line(f"Its status is {evidence.state_of(host)}. {host.status_info}")
    outcome = UNKNOWN if host.status in ("error", "discovering") else PASSED
    return outcome, f"Its status is {evidence.state_of(host)}."


def _validated(snapshot: Snapshot, report: AgentReport, host: AgentHost | None) -> Result:
    if evidence.has_begun(report):
        return PASSED, "The install has begun, so none held it up."
    owner = host or report
    failed = [each for each in owner.validations if is_fault(host, each)]
    blocking = [each for each in failed if holds_up(host, each)]
    missing = absence(snapshot)
    awaited = host is None and missing is not None and bool(missing.number)
    if blocking and (
        evidence.has_stalled(snapshot) or (evidence.has_settled(report) and not awaited)
    ):
        others = f" Also: {listing([each.id for each in blocking[1:]])}." if blocking[1:] else ""
        return FAILED, _line(f"{blocking[0].id}: {blocking[0].message}") + others
    if blocking:
        return UNKNOWN, f"Hosts are still arriving: {listing([each.id for each in blocking])}."
    undecided = [each.id for each in owner.validations if not each.failed]
    if host and host.status in ("discovering", "disconnected"):
        return UNKNOWN, f"The service cannot measure a host that is {host.status}."
    if (undecided and not (host and host.status == "known")) or not owner.validations_passed:
        return UNKNOWN, f"Not decided yet: {listing(undecided) or 'all of them'}."
    advice = f" The install can go on without {listing([v.id for v in failed])}." if failed else ""
    return (
        PASSED,
        f"{count(owner.validations_passed, 'validation passes', 'validations pass')}.{advice}",
    )


def _listed(validations: Sequence[Validation], passed: int) -> str:
    lines = (f"{each.status}: {each.id}: {each.message}" for each in validations)
    return "\n".join((*lines, f"success: {count(passed, 'validation')}"))


def _described(host: AgentHost) -> str:
    fields = {
        "name": host.hostname,
        "role": host.role,
        "status": f"{host.status}: {host.status_info}",
        "stage": ": ".join(filter(None, (host.stage, host.stage_info))),
        "addresses": ", ".join(host.addresses),
        "MAC addresses": ", ".join(host.macs),
    }
    return "\n".join(f"{name}: {value}" for name, value in fields.items() if value)


def _line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_DETAIL else f"{line[:_LONGEST_DETAIL]}…"
