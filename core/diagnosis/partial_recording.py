"""Keeps a bundle that was read only in part from giving a wrong cause.

A rule cannot tell a record that was lost from a thing that does not exist. The bundle's maker had
every record, so its findings are the limit of what is claimed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bootmedic.core.model.finding import Area, Finding, Severity
from bootmedic.core.model.snapshot import Snapshot

_CAVEAT = (
    "A part of this bundle could not be read, and its maker, who had it all, did not see this."
)


def confirmed(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings, none of them graver than the bundle's maker found it."""
    if (makers := snapshot.makers_findings) is None:
        return list(findings)

    def limited(finding: Finding) -> Finding:
        if finding.severity is Severity.NOTE or finding.id == "check-failed":
            return finding
        same = [m for m in makers if m.id == finding.id and set(finding.hosts) <= set(m.hosts)]
        if any(each.severity is Severity.CAUSE for each in same):
            return finding
        if same:
            return replace(finding, severity=Severity.PROBLEM)
        return replace(
            finding,
            severity=Severity.NOTE,
            title=f"Unconfirmed: {finding.title}",
            explanation=f"{_CAVEAT} {finding.explanation}",
        )

    return list(map(limited, findings))


def causes_not_seen(snapshot: Snapshot, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Pass on each cause of the maker's that cannot be found in what was read."""
    seen = {finding.id for finding in findings if finding.severity is not Severity.NOTE}
    for cause in snapshot.makers_findings or ():
        if cause.severity is Severity.CAUSE and cause.id not in seen:
            yield Finding(
                "recorded-cause",
                Area.NONE,
                cause.concerns,
                Severity.PROBLEM,
                f"The bundle's maker found: {cause.title}",
                "A part of this bundle could not be read, so that cannot be checked here.",
                "Read report.html in the bundle, or open the bundle with the newest bootmedic.",
            )
