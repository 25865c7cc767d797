"""Which lines of which logs the findings rest on."""

from dataclasses import dataclass

from bootmedic.core.model.finding import Evidence, Finding, Severity
from bootmedic.core.model.snapshot import Diagnosis


@dataclass(frozen=True, slots=True)
class Mark:
    line: int | None
    severity: Severity
    title: str


def log_of(evidence: Evidence) -> str:
    return evidence.log or evidence.source


def marks_by_log(diagnosis: Diagnosis) -> dict[str, list[Mark]]:
    """The gravest first."""
    marks: dict[str, list[Mark]] = {}
    for finding in sorted(diagnosis.findings, key=_gravity):
        for evidence in finding.evidence:
            mark = Mark(evidence.line, finding.severity, finding.title)
            marks.setdefault(log_of(evidence), []).append(mark)
    return marks


def _gravity(finding: Finding) -> int:
    return list(Severity).index(finding.severity)
