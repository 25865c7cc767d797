"""Builds the wizard's last page: what is fixed, what is left, and how the install goes on."""

from collections.abc import Sequence
from dataclasses import dataclass

from bootmedic.core.fixes.wizard.steps import (
    causes_of_install,
    is_checking,
    problems,
    runs_for,
    runs_of,
)
from bootmedic.core.model.decision import Decision
from bootmedic.core.model.finding import Concern, Finding, Severity, Verdict
from bootmedic.core.model.fix import FixRun, RunState
from bootmedic.core.model.host import Host, Role
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.core.model.wizard_state import WizardState
from bootmedic.core.wording import count

Tone = Verdict.Tone


@dataclass(frozen=True, slots=True)
class OpenProblem:
    """A problem that is still there, and why."""

    title: str
    why: str


@dataclass(frozen=True, slots=True)
class WizardSummary:
    verdict: Verdict
    fixed: tuple[FixRun, ...]
    left: tuple[OpenProblem, ...]
    leads: tuple[Finding, ...]  # real, but neither a cause nor fixable
    decision: Decision | None


def summarize(diagnosis: Diagnosis, state: WizardState) -> WizardSummary:
    snapshot, open_ = diagnosis.snapshot, problems(diagnosis, state)
    tried = [runs_for(finding, snapshot, state) for finding in open_]
    in_vain = {run.id for runs in tried for run in runs}
    fixed = tuple(
        run
        for run in runs_of(snapshot, state)
        if run.state is RunState.VERIFIED and run.id not in in_vain
    )
    left = (
        *(
            OpenProblem(finding.title, "The fix did not help." if runs else "Left for later.")
            for finding, runs in zip(open_, tried, strict=True)
        ),
        *(
            OpenProblem(r.plan.title, "This fix is unfinished.")
            for r in snapshot.fixes
            if r.unfinished
        ),
    )
    leads = tuple(
        finding
        for finding in diagnosis.findings
        if finding.severity is Severity.PROBLEM and not finding.consequence_of
        if finding not in open_
    )
    verdict = _verdict(diagnosis, fixed, len(left))
    return WizardSummary(verdict, fixed, left, leads, diagnosis.decision)


def _verdict(diagnosis: Diagnosis, fixed: Sequence[FixRun], left: int) -> Verdict:
    plain, snapshot = diagnosis.verdict, diagnosis.snapshot
    if is_checking(snapshot) or not (fixed or left):
        return plain
    if left:
        headline = f"{count(left, 'problem is', 'problems are')} still there"
        return Verdict(Tone.UNSURE, headline, plain.detail)
    if all(run.plan.for_access for run in fixed):
        headline = "The machines can now be reached"
        if not all(reach.state.works for host, reach in snapshot.rows.values() if _is_needed(host)):
            headline = "The way in is repaired, but some machines do not answer"
    else:
        headline = "The problem is fixed" if len(fixed) == 1 else f"{len(fixed)} problems are fixed"
    if snapshot.progress.outcome is Outcome.FAILED and not _is_explained(diagnosis, fixed):
        detail = (
            "That does not repair the install, and bootmedic has not found why it stopped. "
            "Support may see more."
        )
        return Verdict(Tone.UNSURE, headline, detail)
    return Verdict(Tone.GOOD, headline, "bootmedic checked again, and finds nothing else to fix.")


def _is_needed(host: Host) -> bool:
    return host.role is not Role.JUMP and not host.removed


def _is_explained(diagnosis: Diagnosis, fixed: Sequence[FixRun]) -> bool:
    """Return whether a cause of the install is known, though it may be gone by now."""
    resolved = any(f.resolved and f.concerns is Concern.INSTALL for f in diagnosis.findings)
    cured = any(run.plan.cures_cause and not run.plan.for_access for run in fixed)
    return resolved or cured or bool(causes_of_install(diagnosis))
