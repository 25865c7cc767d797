"""Retires the errors that were over, or could block nothing, when the evidence ends."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bootmedic.core.model.finding import Area, Concern
from bootmedic.core.model.host import Role
from bootmedic.core.model.logs import INSTALLER_LOG, Hit, LogKind, Proof, ScannedLog
from bootmedic.core.model.progress import Activity, Method, Milestone, Outcome, Phase, Progress
from bootmedic.core.model.rule import LogRule
from bootmedic.core.model.snapshot import Snapshot

SETTLING = timedelta(minutes=5)  # an error is over after this long, or two of its own pauses

_EXCERPT = 500  # lines in all: too few for silence or a single line to mean anything
_PERSISTS = 120  # seconds
_CLOCK_ERROR = timedelta(hours=1)
_REGISTERING = timedelta(minutes=2)  # a new host fails its validations until it has been measured
_POLLED = re.compile(r"Still waiting for ")
_VALIDATION = re.compile(r"(?:Host \S+|Cluster) validation: ")
_BUNDLE_STAMP = re.compile(r"log-bundle-(\d{14})")
_YEAR = timedelta(days=365)
_NAMESPACE = re.compile(r"(?:^|/)namespaces/([^/]+)/")
_OF_THE_RELEASE = re.compile(r"(?:openshift-(?!marketplace|must-gather|insights)|kube-|assisted-)")
_SAID_ONCE = (LogKind.INSTALLER, LogKind.STATUS)
_BOOTSTRAP_BECOMES_A_NODE = (Method.SINGLE_NODE, Method.AGENT, Method.ASSISTED)


def without_retired(snapshot: Snapshot) -> Snapshot:
    errors, rules = _ErrorFilter(snapshot), {rule.id: rule for rule in snapshot.rules}

    def pruned(log: ScannedLog) -> ScannedLog:
        if not (log.hits or log.unknown):
            return log
        if errors.is_irrelevant(log):
            return replace(log, hits=(), unknown=())
        hits = (h for h in log.hits if h.rule in rules and errors.is_active(log, h, rules[h.rule]))
        unknown = (hit for hit in log.unknown if errors.is_active(log, hit, None))
        return replace(log, hits=tuple(hits), unknown=tuple(unknown))

    return replace(snapshot, logs=tuple(map(pruned, snapshot.logs)))


def is_of_earlier_attempt(progress: Progress, log: ScannedLog) -> bool:
    """Return whether a log ends before this attempt began, and was not gathered by it."""
    began, ended = progress.started_at, log.ended_at
    if not (progress.created and began and ended) or log.file.live:
        return False
    if stamp := _BUNDLE_STAMP.search(log.file.id):
        last = (progress.last_logged_at or began).astimezone(began.tzinfo) + _CLOCK_ERROR
        if f"{began:%Y%m%d%H%M%S}" <= stamp[1] <= f"{last:%Y%m%d%H%M%S}":
            return False
    return log.file.id != INSTALLER_LOG and ended < began - _CLOCK_ERROR


def is_excerpt(snapshot: Snapshot) -> bool:
    return sum(log.lines for log in snapshot.logs if log.file.kind not in _SAID_ONCE) <= _EXCERPT


def persists(found: Sequence[tuple[ScannedLog, Hit]]) -> bool:
    """Return whether an error kept occurring, as far as its logs can show."""
    final_errors = [log.file.title for log, hit in found if hit.last.number > log.lines - 3]
    if len(final_errors) > len(set(final_errors)):  # of a container that keeps being restarted
        return True
    return any(
        log.file.kind in _SAID_ONCE or hit.ended_unit or not hit.last.time or _recurs(log, hit)
        for log, hit in found
    )


def _recurs(log: ScannedLog, hit: Hit) -> bool:
    span = (log.ended_at - log.began_at).total_seconds() if log.began_at and log.ended_at else 0
    cut_short = log.file.live and log.lines >= _EXCERPT  # only a journal's last lines are fetched
    return hit.streak >= 3 and hit.streak_seconds >= (
        min(_PERSISTS, span / 2) if cut_short else _PERSISTS
    )


class _ErrorFilter:
    def __init__(self, snapshot: Snapshot) -> None:
        self._progress = snapshot.progress
        self._now = snapshot.taken_at
        self._excerpt = is_excerpt(snapshot)
        self._clock_rules = {rule.id for rule in snapshot.rules if rule.area is Area.CLOCK}
        ends: defaultdict[str | None, list[datetime]] = defaultdict(list)
        self._proofs: defaultdict[str | None, list[Proof]] = defaultdict(list)
        for log in snapshot.logs:
            if log.file.kind not in _SAID_ONCE and not is_of_earlier_attempt(self._progress, log):
                ends[log.file.host] += filter(None, [log.ended_at])
            self._proofs[log.file.host] += (proof for proof in log.proofs if proof.just_then)
        self._ends = {host: _end_of(times, host) for host, times in ends.items() if times}

    def is_irrelevant(self, log: ScannedLog) -> bool:
        if self._progress.outcome is Outcome.COMPLETE:
            return True
        if (space := _NAMESPACE.search(log.file.id)) and not _OF_THE_RELEASE.match(space[1]):
            return True
        wrong_clock = any(hit.rule in self._clock_rules for hit in log.hits)
        return is_of_earlier_attempt(self._progress, log) and not wrong_clock

    def is_active(self, log: ScannedLog, hit: Hit, rule: LogRule | None) -> bool:
        if hit.cleared_at or self._blocks_nothing(log, hit, rule):
            return False
        if log.file.id == INSTALLER_LOG and self._is_outdated(hit):
            return False
        if rule and (rule.lasting or (rule.concerns is Concern.ACCESS and not rule.transient)):
            return True
        if log.file.id == INSTALLER_LOG:
            return hit.last.number >= self._progress.advanced_at_line
        if self._was_overtaken(log, hit):
            return False
        return log.file.kind in _SAID_ONCE or hit.ended_unit or not self._stopped(log, hit, rule)

    def _is_outdated(self, hit: Hit) -> bool:
        """Return whether the state that the installer reported has changed, or soon will."""
        progress, first, last = self._progress, hit.first.time, hit.last.time
        if progress.passed(Phase.BOOTSTRAP) and hit.last.number < progress.advanced_at_line:
            return True  # even a lasting error did not stop it
        if _POLLED.match(hit.last.text):
            return bool(last and progress.polled_at and progress.polled_at - last > SETTLING)
        if not _VALIDATION.match(hit.last.text):
            return False
        fresh = first is not None and timedelta(0) <= self._now - first < _REGISTERING
        waiting = progress.activity is Activity.WAITING
        return (fresh and waiting) or progress.has_reached(Milestone.HOSTS_VALIDATED)

    def _blocks_nothing(self, log: ScannedLog, hit: Hit, rule: LogRule | None) -> bool:
        """Return whether the install is past the stage that this error could have blocked."""
        progress = self._progress
        if log.file.id == INSTALLER_LOG:
            since_then = hit.last.number > progress.advanced_at_line
        else:
            latest = max((proof.line.number for proof in log.proofs), default=log.lines)
            since_then = progress.inferred and hit.last.number > latest
        if rule and rule.cleared_after and progress.passed(rule.cleared_after) and not since_then:
            return True
        return (
            log.file.role is Role.BOOTSTRAP
            and (rule is None or rule.concerns is Concern.INSTALL)
            and progress.passed(Phase.BOOTSTRAP)
            and progress.method not in _BOOTSTRAP_BECOMES_A_NODE
            and not (progress.inferred and (since_then or log.file.kind is LogKind.STATUS))
        )

    def _was_overtaken(self, log: ScannedLog, hit: Hit) -> bool:
        """Return whether a milestone followed the error, in the same log or on the same host."""
        if any(proof.just_then and proof.line.number > hit.last.number for proof in log.proofs):
            return True
        time, proofs = hit.last.time, self._proofs[log.file.host] if log.file.host else ()
        later = (proof.line.time for proof in proofs if proof.line.time)
        return time is not None and any(_in_year_of(time, each) > time for each in later)

    def _stopped(self, log: ScannedLog, hit: Hit, rule: LogRule | None) -> bool:
        transient = rule is not None and rule.transient
        if (time := hit.last.time) is None or (self._excerpt and not transient):
            return False
        ends = [log.ended_at]
        # A container that has exited logs no more, so the other logs tell how time went on.
        passing = transient or rule is None
        if log.file.kind is LogKind.CONTAINER or (passing and log.file.host):
            ends.append(self._ends.get(log.file.host))
        elif passing and not self._excerpt:
            ends.append(self._ends.get(None))
        end = max((_in_year_of(time, each) for each in ends if each), default=time)
        return end - time > max(SETTLING, 2 * timedelta(seconds=hit.pause_seconds))


def _end_of(times: list[datetime], host: str | None) -> datetime:
    """Return when the logs end. Of many hosts' logs, ignore the latest tenth as clock skew."""
    ordered = sorted(_in_year_of(times[0], time) for time in times)
    return ordered[-1] if host or len(ordered) < 20 else ordered[len(ordered) * 9 // 10]


def _in_year_of(reference: datetime, time: datetime) -> datetime:
    """Move a time to the year nearest the reference, since most stamps' years are guessed."""
    if abs(time - reference) < _YEAR * 0.9:
        return time
    years = round((reference - time) / _YEAR)
    leap_day = (time.month, time.day) == (2, 29)
    return time.replace(year=time.year + years, day=28 if leap_day else time.day)
