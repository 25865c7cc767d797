"""Finds the lines of each log that the findings cite."""

from dataclasses import dataclass

from bootmedic.core.model.finding import Evidence, Finding, Severity
from bootmedic.core.model.snapshot import Diagnosis


@dataclass(frozen=True, slots=True)
class Mark:
    """A line of a log that a finding cites."""

    line: int | None
    severity: Severity
    title: str


def log_of(evidence: Evidence) -> str:
    return evidence.log or evidence.source


def marks_by_log(diagnosis: Diagnosis) -> dict[str, list[Mark]]:
    """Return the marks by log id, the most severe first."""
    marks: dict[str, list[Mark]] = {}
    for finding in sorted(diagnosis.findings, key=_severity_rank):
        for evidence in finding.evidence:
            mark = Mark(evidence.line, finding.severity, finding.title)
            marks.setdefault(log_of(evidence), []).append(mark)
    return marks


def _severity_rank(finding: Finding) -> int:
    return list(Severity).index(finding.severity)
