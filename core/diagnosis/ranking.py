"""Decides which findings are causes, and which only follow from one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from bootmedic.core.model.finding import Area, Concern, Finding, Severity
from bootmedic.core.model.logs import INSTALLER_LOG
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.rule import LAST_RESORT, NO_DOUBT
from bootmedic.core.model.snapshot import Snapshot

ANY_CAUSE = "*"
_SEVERITIES = list(Severity)
_DISTINCT = 7  # the weight from which a rule is too exact to restate another of its area
# Whatever goes wrong beneath them shows up in these.
_DOWNSTREAM = (Area.OPERATOR, Area.NODE_JOIN, Area.ETCD, Area.LOAD_BALANCER)
_NEVER = datetime.max.replace(tzinfo=UTC)
# These say again that the install stopped.
_RESTATEMENTS = ("api-not-up", "bootstrap-timed-out", "cluster-not-initialised")
# What any cause of the install explains, besides the symptoms that the rule files declare.
_ALWAYS_FOLLOW = (
    "install-stopped",
    "load-balancer-unhealthy",
    "operators-degraded",
    "nodes-missing",
    "nodes-not-ready",
    "units-failed",
    "bootstrap-service-not-started",
    "ignition-not-fetched",
    "unit-stuck",
)
_FOLLOW_ON_THEIR_HOSTS = ("unit-stuck",)


def with_logs(
    snapshot: Snapshot, checked: Sequence[Finding], logged: Iterable[Finding]
) -> list[Finding]:
    """Merge the logs' findings into the checks' findings. A live check outranks a log."""
    findings = list(checked)
    live = any(reach.attempts for reach in snapshot.reaches)
    stopped = any(finding.id == "install-stopped" for finding in checked)
    for found in (replace(each, from_logs=True) for each in logged):
        if (
            stopped
            and found.id in _RESTATEMENTS
            and all(e.log == INSTALLER_LOG for e in found.evidence)
        ):
            continue
        twin = next((n for n, other in enumerate(checked) if other.id == found.id), None)
        if twin is not None:
            findings[twin] = _joined(findings[twin], found)
        elif found.concerns is Concern.ACCESS and live:
            cause = _first_cause(checked, Concern.ACCESS)
            follows = cause.id if cause and cause.area is found.area else None
            findings.append(
                replace(found, severity=Severity.PROBLEM, hosts=(), consequence_of=follows)
            )
        else:
            findings.append(found)
    return findings


def ranked(snapshot: Snapshot, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    follows = dict.fromkeys(_ALWAYS_FOLLOW, (ANY_CAUSE,)) | {
        rule.id: rule.consequence_of for rule in snapshot.rules if rule.consequence_of
    }
    complete = snapshot.progress.outcome is Outcome.COMPLETE
    ordered = sorted(findings, key=_order)
    causes = [
        f
        for f in ordered
        if f.severity is Severity.CAUSE and not (complete and f.concerns is Concern.INSTALL)
    ]

    def cause_of(finding: Finding, among: Sequence[Finding]) -> Finding | None:
        named = set(follows.get(finding.id, ()))
        for cause in among if named else ():
            same_question = cause is not finding and cause.concerns is finding.concerns
            if finding.id in _FOLLOW_ON_THEIR_HOSTS and _on_other_hosts(finding, cause):
                continue
            if same_question and {cause.id, f"area:{cause.area}", ANY_CAUSE} & named:
                return cause
        return None

    # Weakest first, so that of two that each follow from the other, the stronger remains.
    roots = list(causes)
    for cause in reversed(causes):
        if cause_of(cause, roots):
            roots.remove(cause)
    first = _first_cause(roots, Concern.INSTALL)
    candidates, roots = roots, []
    for root in candidates:
        others = [other for other in roots if other.concerns is Concern.INSTALL]
        if root.concerns is Concern.ACCESS or all(_independent(root, other) for other in others):
            roots.append(root)

    def settled(finding: Finding) -> Finding:
        if any(finding is root for root in roots):
            return finding
        cause = cause_of(finding, roots)
        if cause is None and first and finding.concerns is Concern.INSTALL:
            alike = (
                finding.area is first.area is not Area.NONE
                and finding.severity is not Severity.NOTE
                and not (finding.checks and _on_other_hosts(finding, first))
            )
            cause = first if alike else None
        severity = Severity.PROBLEM if finding.severity is Severity.CAUSE else finding.severity
        return replace(
            finding,
            severity=severity,
            consequence_of=finding.consequence_of or (cause.id if cause else None),
        )

    return tuple(sorted(map(settled, ordered), key=_order))


def _independent(finding: Finding, stronger: Finding) -> bool:
    """Return whether a finding is a separate fault, not a restatement or effect of the other."""
    if _on_other_hosts(finding, stronger) and (
        finding.checks or (stronger.checks and finding.weight >= _DISTINCT)
    ):
        return True
    if finding.area is stronger.area:
        if finding.checks and stronger.checks:  # one dead name server fails several checks
            return finding.area is not Area.DNS
        # One program that reports two exact faults means two. Two programs may see the same one.
        logs = [{line.log for line in each.evidence} for each in (finding, stronger)]
        return finding.weight >= _DISTINCT and logs[0] == logs[1] != {None}
    if finding.area in _DOWNSTREAM:
        return finding.weight >= NO_DOUBT
    return finding.weight > LAST_RESORT + 1


def _on_other_hosts(finding: Finding, other: Finding) -> bool:
    return bool(finding.hosts and other.hosts) and {*finding.hosts}.isdisjoint(other.hosts)


def _order(finding: Finding) -> tuple[int, bool, bool, int, datetime]:
    return (
        _SEVERITIES.index(finding.severity),
        finding.consequence_of is not None,
        finding.concerns is Concern.ACCESS,
        -finding.weight,
        finding.first_at or _NEVER,
    )


def _first_cause(findings: Iterable[Finding], concern: Concern) -> Finding | None:
    return next(
        (f for f in findings if f.severity is Severity.CAUSE and f.concerns is concern), None
    )


def _joined(checked: Finding, logged: Finding) -> Finding:
    """Add a log finding's first line and its counts to the check's finding of the same id."""
    quoted = {line.text for line in checked.evidence}
    return replace(
        checked,
        evidence=(*checked.evidence, *(e for e in logged.evidence[:1] if e.text not in quoted)),
        count=logged.count,
        first_at=logged.first_at,
        last_at=logged.last_at,
        sampled=logged.sampled,
    )
