"""Supplies the values that any playbook can use."""

from bootmedic.core.diagnosis.log_findings import case_values
from bootmedic.core.model.finding import Finding
from bootmedic.core.model.snapshot import Snapshot
from bootmedic.core.wording import listing


def values(snapshot: Snapshot, finding: Finding) -> dict[str, str | None]:
    """Return the case's names, and what the finding's rule captured."""
    line = finding.evidence[0].text if finding.evidence else ""
    return {
        **case_values(snapshot, line),
        "title": finding.title,
        "evidence": line,
        "host": next(iter(finding.hosts), None),
        "hosts": listing(finding.hosts, 12),
        **{each.name: each.text for each in finding.values},
    }
