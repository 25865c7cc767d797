"""Chooses the wizard's next step from the diagnosis and from what the user skipped."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from bootmedic.core.model.cloud import QueryState
from bootmedic.core.model.decision import Course
from bootmedic.core.model.finding import Action, Area, Concern, Finding, Severity
from bootmedic.core.model.fix import FixRun, RunState
from bootmedic.core.model.host import Role
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.snapshot import Diagnosis, Mode, Snapshot
from bootmedic.core.model.wizard_state import WizardState

_TRIED = (RunState.VERIFIED, RunState.UNVERIFIED, RunState.FAILED)
# In the order in which they are asked for: each can make the later ones needless.
_NEEDS = (
    Action.APPROVE_ENDPOINTS,
    Action.CHOOSE_CLOUD,
    Action.ADD_HOST,
    Action.REVIEW_HOST_KEY,
    Action.UNLOCK_KEY,
    Action.CHOOSE_KEY,
    Action.SET_SOURCE_IP,
    Action.SET_JUMP,
)


class Kind(StrEnum):
    """The kinds of page that the wizard shows."""

    CHECKS = "checks"
    UNFINISHED = "unfinished"
    NEED = "need"
    PROBLEM = "problem"
    NO_HELP = "no-help"
    SUMMARY = "summary"


@dataclass(frozen=True, slots=True)
class WizardStep:
    """One page of the wizard, and what it is about."""

    kind: Kind
    subject: str = ""  # what skipping it passes over
    finding: Finding | None = None
    action: Action | None = None  # of a NEED
    fix: str = ""  # the one to propose for a PROBLEM; a finding's id stands for its own steps
    host: str | None = None  # named only to tell two findings apart, as it narrows a fix
    run: FixRun | None = None  # the unfinished one, or the latest that did not help


def next_step(diagnosis: Diagnosis, state: WizardState) -> WizardStep:
    return next(s for s in _steps(diagnosis, state) if s.subject not in state.skipped)


def is_checking(snapshot: Snapshot) -> bool:
    asking = snapshot.cloud is not None and snapshot.cloud.asking is QueryState.UNDER_WAY
    return snapshot.checking or snapshot.awaiting_answers or snapshot.reading_logs or asking


def subject_of(finding: Finding) -> str:
    return " ".join((finding.id, *finding.hosts[:1]))


def runs_of(snapshot: Snapshot, state: WizardState) -> list[FixRun]:
    """Return the fixes that were tried since the wizard began and were not undone."""
    return [r for r in snapshot.fixes if r.updated_at >= state.began_at and r.state in _TRIED]


def runs_for(finding: Finding, snapshot: Snapshot, state: WizardState) -> list[FixRun]:
    return [
        run
        for run in runs_of(snapshot, state)
        if run.plan.finding == finding.id
        and (not finding.hosts or run.plan.host in (None, *finding.hosts))
    ]


def problems(diagnosis: Diagnosis, state: WizardState) -> list[Finding]:
    """Return the causes, and any other independent finding that has a fix, best first."""
    starts_over = diagnosis.decision and diagnosis.decision.course is Course.START_OVER

    def needs_a_page(finding: Finding) -> bool:
        moot = starts_over and finding.concerns is Concern.ACCESS and not finding.fixes
        if moot or finding.resolved or finding.consequence_of:
            return False
        runs = runs_for(finding, diagnosis.snapshot, state)
        if finding.from_logs and any(run.state is RunState.VERIFIED for run in runs):
            return False  # no new check would clear it
        harmless = finding.severity is Severity.NOTE and Action.SET_JUMP in finding.actions
        return finding.severity is Severity.CAUSE or (bool(finding.fixes) and not harmless)

    return [finding for finding in diagnosis.findings if needs_a_page(finding)]


def causes_of_install(diagnosis: Diagnosis) -> list[Finding]:
    return [
        finding
        for finding in diagnosis.findings
        if finding.severity is Severity.CAUSE and finding.concerns is Concern.INSTALL
    ]


def _steps(diagnosis: Diagnosis, state: WizardState) -> Iterator[WizardStep]:
    snapshot = diagnosis.snapshot
    yield from _asking(diagnosis, Action.CONNECT)
    if is_checking(snapshot):
        yield WizardStep(Kind.CHECKS)
    if not snapshot.recorded:
        yield from (
            WizardStep(Kind.UNFINISHED, r.id, run=r) for r in snapshot.fixes if r.unfinished
        )
    needs = [step for action in _NEEDS for step in _asking(diagnosis, action)]
    open_ = problems(diagnosis, state)
    # A cause that is known already comes before any question about access.
    known = [finding for finding in open_ if finding in causes_of_install(diagnosis)]
    yield from (_problem(finding, diagnosis, state) for finding in known)
    yield from needs
    # A finding that was asked about, such as a missing key, gets no second page.
    asked = [step.finding for step in needs if step.action is not Action.SET_JUMP]
    for finding in open_:
        if finding not in (*asked, *known):
            yield _problem(finding, diagnosis, state)
    yield from _asking(diagnosis, Action.ALLOW_LOGIN)
    yield WizardStep(Kind.SUMMARY)


def _problem(finding: Finding, diagnosis: Diagnosis, state: WizardState) -> WizardStep:
    runs = runs_for(finding, diagnosis.snapshot, state)
    tried, latest = {run.plan.fix for run in runs}, runs[-1] if runs else None
    fix = next((name for name in finding.fixes or (finding.id,) if name not in tried), "")
    if not fix:
        return WizardStep(Kind.NO_HELP, subject_of(finding), finding, run=latest)
    first = next(each for each in diagnosis.findings if fix in (each.id, *each.fixes))
    host = next((name for name in finding.hosts if name not in first.hosts), None)
    return WizardStep(Kind.PROBLEM, subject_of(finding), finding, fix=fix, host=host, run=latest)


def _asking(diagnosis: Diagnosis, action: Action) -> Iterator[WizardStep]:
    for finding in diagnosis.findings:
        stands_alone = not (finding.consequence_of or finding.resolved)
        if action in finding.actions and stands_alone and _is_needed(action, finding, diagnosis):
            yield WizardStep(Kind.NEED, action.value, finding, action)


def _is_needed(action: Action, finding: Finding, diagnosis: Diagnosis) -> bool:
    snapshot = diagnosis.snapshot
    if snapshot.recorded or snapshot.mode is not Mode.LIVE:
        return action is Action.CONNECT and not snapshot.recorded
    outcome, explained = snapshot.progress.outcome, causes_of_install(diagnosis)
    if action is Action.ALLOW_LOGIN:
        return outcome is Outcome.FAILED and not explained
    # An installer that hung, or was stopped, logs no failure.
    stopped = outcome in (Outcome.FAILED, Outcome.UNFINISHED)
    blind = stopped and not explained and not _a_host_answers(snapshot)
    if action in (Action.CHOOSE_CLOUD, Action.APPROVE_ENDPOINTS):
        return blind or _access_is_blocked(diagnosis)
    if action is Action.ADD_HOST and finding.severity is not Severity.CAUSE:
        return blind
    if action is Action.SET_JUMP:  # a fix asks for one itself, or makes one needless
        return finding.severity is Severity.CAUSE and not finding.fixes
    if action is Action.CHOOSE_KEY and snapshot.cluster.ssh_keys == ():
        return False  # no key opens it
    return finding.severity is not Severity.NOTE


def _access_is_blocked(diagnosis: Diagnosis) -> bool:
    return any(
        f.severity is Severity.CAUSE and f.concerns is Concern.ACCESS and f.area is not Area.SSH_KEY
        for f in diagnosis.findings
    )


def _a_host_answers(snapshot: Snapshot) -> bool:
    return any(r.state.saw_banner for h, r in snapshot.rows.values() if h.role is not Role.JUMP)
