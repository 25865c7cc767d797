"""Gives each state an icon, a colour and a word, so that colour is never the only sign."""

from typing import NamedTuple

from bootmedic.core.model.check import CheckOutcome
from bootmedic.core.model.finding import Severity
from bootmedic.core.model.observation import Endpoint, HostReachability, State
from bootmedic.core.model.progress import Outcome, Phase, Progress


class Status(NamedTuple):
    """The icon, colour and word that show a state."""

    icon: str
    colour: str
    word: str


_STYLES = {
    State.OK: ("status-good", "good"),
    State.OPEN: ("status-open", "good"),
    State.NO_ROUTE: ("status-blocked", "warn"),
    State.REMOVED: ("status-removed", "muted"),
    State.UNCHECKED: ("status-unknown", "muted"),
}
SEVERITIES = {
    Severity.CAUSE: Status("status-bad", "bad", "Cause"),
    Severity.PROBLEM: Status("status-warning", "warn", "Problem"),
    Severity.NOTE: Status("status-note", "accent", "Note"),
}
CHECK_OUTCOMES = {
    CheckOutcome.FAILED: Status("status-bad", "bad", "Failed"),
    CheckOutcome.PASSED: Status("status-good", "good", "Passed"),
    CheckOutcome.UNKNOWN: Status("status-unknown", "warn", "Unknown"),
}
NOT_CHECKED = Status("status-removed", "muted", "Not checked")


def of_state(state: State) -> Status:
    return Status(*_STYLES.get(state, ("status-bad", "bad")), state.label)


def of_reach(reach: HostReachability) -> Status:
    return Status("status-busy", "accent", "Checking…") if reach.checking else of_state(reach.state)


def of_endpoint(endpoint: Endpoint) -> Status:
    if endpoint.state is State.UNCHECKED:
        return of_state(endpoint.state)
    if endpoint.excuse and not endpoint.state.works:
        return Status("status-removed", "muted", endpoint.label)
    if endpoint.state is State.OPEN:
        return Status("status-warning", "warn", endpoint.label)
    return of_state(endpoint.state)._replace(word=endpoint.label)


def phase_status(progress: Progress, phase: Phase) -> Status:
    if progress.known:
        if progress.passed(phase):
            return Status("status-good", "good", "done")
        if phase is progress.phase and progress.outcome is Outcome.FAILED:
            return Status("status-bad", "bad", "failed")
        if phase is progress.phase and progress.outcome is not Outcome.UNKNOWN:
            return Status("status-busy", "accent", "unfinished")
    return Status(
        "status-unknown",
        "muted",
        "not reached" if progress.outcome is not Outcome.UNKNOWN else "unknown",
    )
