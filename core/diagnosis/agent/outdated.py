"""Retires the log lines about hosts and validations that better evidence has overtaken."""

import re
from dataclasses import replace

from bootmedic.core.diagnosis.agent import evidence
from bootmedic.core.diagnosis.agent.absent import absence
from bootmedic.core.diagnosis.agent.evidence import NOT_READY, NOT_REGISTERED, TOO_FEW_MASTERS
from bootmedic.core.diagnosis.agent.faults import faults, is_stuck
from bootmedic.core.model.agent import AgentReport, same_name
from bootmedic.core.model.logs import Hit
from bootmedic.core.model.snapshot import Snapshot

_WAITS = (NOT_REGISTERED, NOT_READY, TOO_FEW_MASTERS)
_OF_A_VALIDATION = re.compile(r"Host \S* validation: |Cluster validation: |: validation '")
_OF_A_STATUS = re.compile(r"updated status from \S+ to |\bstatus_info\b")
_UNMEASURED = ("discovering", "disconnected")


def without_outdated(snapshot: Snapshot) -> Snapshot:
    """Return the snapshot without the lines that the API contradicts, or that only say to wait."""
    report = evidence.answer(snapshot)
    if not (report or any(evidence.hits_of(snapshot, *_WAITS))):
        return snapshot
    stalled, missing = evidence.has_stalled(snapshot), absence(snapshot)
    failing = {(each.rule.id, each.host.hostname if each.host else "") for each in faults(snapshot)}

    def stands(hit: Hit) -> bool:
        if hit.rule == NOT_REGISTERED:
            return stalled and missing is not None
        if hit.rule in _WAITS and not stalled:
            return any(rule == hit.rule for rule, _ in failing)
        if report is None:
            return True
        if hit.rule == NOT_READY:
            return not evidence.has_begun(report) and bool(missing or failing)
        return _agrees(report, failing, hit)

    logs = tuple(replace(log, hits=tuple(filter(stands, log.hits))) for log in snapshot.logs)
    progress = snapshot.progress
    if report and report.status == "error" and any(h.status == "error" for h in report.hosts):
        progress = replace(progress, host_failed=True)
    return replace(snapshot, logs=logs, progress=progress)


def _agrees(report: AgentReport, failing: set[tuple[str, str]], hit: Hit) -> bool:
    """Return whether the line may still be true, by what the API says now."""
    of_status = _OF_A_STATUS.search(hit.last.text)
    if not (of_status or _OF_A_VALIDATION.search(hit.last.text)):
        return True
    name = evidence.value_of(hit, "host")
    if any(rule == hit.rule and (not name or same_name(name, host)) for rule, host in failing):
        return True
    host = next((each for each in report.hosts if same_name(name, each.hostname)), None)
    if host is None:
        return False
    if of_status and is_stuck(host):
        return bool(re.search(rf" to {host.status}\b", hit.last.text))
    # Until the service can measure the host, it does not say that the validation passes.
    pending = any(each.status == "pending" for each in host.validations)
    return pending and host.status in _UNMEASURED and "disconnected" not in hit.last.text
