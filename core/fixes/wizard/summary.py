"""Builds the wizard's last page: what is fixed, what is left, and how the install goes on."""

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
    verdict = _verdict(diagnosis, len(fixed), len(left))
    return WizardSummary(verdict, fixed, left, leads, diagnosis.decision)


def _verdict(diagnosis: Diagnosis, fixed: int, left: int) -> Verdict:
    plain = diagnosis.verdict
    if is_checking(diagnosis.snapshot) or not (fixed or left):
        return plain
    if left:
        headline = f"{count(left, 'problem is', 'problems are')} still there"
        return Verdict(Tone.UNSURE, headline, plain.detail)
    headline = "The problem is fixed" if fixed == 1 else f"{fixed} problems are fixed"
    if diagnosis.snapshot.progress.outcome is Outcome.FAILED and not _explanations(diagnosis):
        detail = "bootmedic has not found why the install itself stopped. Support may see more."
        return Verdict(Tone.GOOD, headline, detail)
    return Verdict(Tone.GOOD, headline, "bootmedic checked again, and finds nothing else to fix.")


def _explanations(diagnosis: Diagnosis) -> list[Finding]:
    resolved = (f for f in diagnosis.findings if f.resolved and f.concerns is Concern.INSTALL)
    return [*causes_of_install(diagnosis), *resolved]
