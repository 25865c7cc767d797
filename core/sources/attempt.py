"""Works out how far the latest install attempt got, from the installer's log.

The log accumulates commands, even of different clusters. An attempt is one `create` and every later
command, until another cluster is begun.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from bootmedic.core.model.finding import Evidence
from bootmedic.core.model.progress import (
    FIRST_MILESTONES,
    Activity,
    Method,
    Milestone,
    Outcome,
    Phase,
    Progress,
    RollCall,
    Sighting,
)
from bootmedic.core.platforms.registry import PLATFORMS
from bootmedic.core.sources import installer_messages as said
from bootmedic.core.sources import names
from bootmedic.core.sources.install_log import parse_line
from bootmedic.core.sources.records.joining import Record, records

_API_NAME = re.compile(r"https://api\.([a-z0-9.-]{1,250}):6443")
# After `destroy cluster` only the log still names the cluster and its platform.
_INFRA_ID = re.compile(
    r"""(?:openshiftClusterID\W{1,5}|kubernetes\.io/cluster/)([a-z0-9-]{1,27}-[a-z0-9]{5})(?![\w-])"""
    r"""|(?<![\w-])([a-z0-9-]{1,27}-[a-z0-9]{5})-(?:bootstrap(?:-fip)?|master-0)(?![\w-])"""
)
_PLATFORM = re.compile(
    "|".join(f"(?P<{name}>{p.log_pattern})" for name, p in PLATFORMS.items() if p.log_pattern)
)
_MOST_EVIDENCE = 3
_MOST_SIGHTINGS = 3000
_SEARCHED = 4096  # characters of a message
_FINAL = (Outcome.COMPLETE, Outcome.DESTROYED)


@dataclass
class InstallAttempt:
    """What the installer's log shows of its latest attempt."""

    progress: Progress = field(default_factory=Progress)
    first_line: int = 1
    version: str | None = None
    release_override: str | None = None  # "" when the log does not say with what
    domain: str | None = None
    infra_id: str | None = None
    platform: str | None = None
    provisioned_by_installer: bool = False
    records: int = 0
    # Until this attempt provisions, the files of machines are those of the cluster before it.
    follows_destroy: bool = False
    follows_bootstrap_removal: bool = False


@dataclass
class _Run:
    """One command of the installer, and what it has said of itself."""

    first_line: int = 1
    version: str | None = None
    release_override: str | None = None
    installs: bool = False  # as opposed to gather, analyze or destroy
    before: Progress = field(default_factory=Progress)
    last_asset: tuple[str, Evidence] | None = None  # generated, with no trouble after it

    @property
    def boundary(self) -> int:
        """Return the line before which everything belongs to earlier commands."""
        return self.first_line if self.version else 0


def latest_attempt(lines: Iterable[str]) -> InstallAttempt:
    tracker = _Tracker()
    for record in records(lines):
        tracker.read(record)
    tracker.end_run()
    attempt = tracker.attempt
    attempt.progress = replace(attempt.progress, first_line=attempt.first_line)
    return attempt


class _Tracker:
    def __init__(self) -> None:
        self.attempt = InstallAttempt()
        self._run = _Run()
        self._member_left = False  # the bootstrap host's etcd member

    def read(self, record: Record) -> None:
        head = record.head
        logged = parse_line(head.raw) if head.labelled else None
        message = record.message if len(record.entries) > 1 else head.message.strip()
        line, start = Evidence(names.LOG, message, head.number, names.LOG), message[:_SEARCHED]
        # A paste may have lost the levels, so the installer's own words count without one.
        if not (head.labelled or said.milestone_in(start) or said.reports_failure(start)):
            return
        self._note_command(head.number, start)
        self._note_names(start)
        self.attempt.records += 1
        time = logged.time if logged else None
        progress = self._advance(self.attempt.progress, line, head.level, time)
        if generated := said.GENERATED.match(start):
            self._run.last_asset = generated[1], line
        elif head.level in ("error", "fatal") or said.INTERRUPTED.search(start):
            self._run.last_asset = None
        if time and said.POLLED.match(start):
            progress = replace(progress, polled_at=time)
        if start.startswith(("Host", "Cluster validation: ")):
            progress = replace(progress, roll_call=_called(progress.roll_call, line, head.level))
        if ":22" in start and said.NO_ANSWER_TO_GATHER.search(start):
            progress = replace(progress, gather_failure=line)
        if progress.method in (None, Method.TERRAFORM) and (method := said.method_in(start)):
            progress = replace(progress, method=method)
        if time and time != progress.last_logged_at:
            started = progress.started_at or time
            progress = replace(progress, started_at=started, last_logged_at=time)
        self.attempt.progress = progress

    def end_run(self) -> None:
        progress, (asset, line) = self.attempt.progress, self._run.last_asset or ("", None)
        milestone = said.LAST_ASSETS.get(asset)
        if milestone and line and progress.phase is Phase.CONFIG:
            progress = self._reach(progress, milestone, line)
            self.attempt.progress = replace(progress, activity=Activity.PREPARED)

    def _note_command(self, number: int, message: str) -> None:
        progress, run = self.attempt.progress, self._run
        if banner := said.BANNER.match(message):
            self.end_run()
            self._run = _Run(number, banner[1], before=self.attempt.progress)
            self.attempt.version = self.attempt.version or banner[1]
        elif override := said.OVERRIDE.match(message):
            self._run.release_override = override[1] or ""
            if self.attempt.progress.phase is Phase.CONFIG:
                self.attempt.release_override = self._run.release_override
        elif said.NEW_CLUSTER.match(message):
            self._begin(number, message)
        elif progress.phase is Phase.CONFIG and said.CREATES.match(message) and not run.installs:
            # It reads its inputs afresh, so what earlier commands said of them is over.
            run.installs = True
            advanced_at = max(progress.advanced_at_line, run.boundary)
            self.attempt.progress = replace(progress, advanced_at_line=advanced_at)
        elif progress.phase is Phase.CONFIG and said.GATHERING.match(message):
            # There are hosts, so this log has missed the install itself.
            run.installs, run.last_asset = False, None
            self.attempt.progress = Progress(method=progress.method, advanced_at_line=run.boundary)

    def _note_names(self, message: str) -> None:
        attempt = self.attempt
        if message.startswith("Waiting") and (api := _API_NAME.search(message)):
            attempt.domain = api[1]
        if attempt.infra_id is None and (named := _INFRA_ID.search(message)):
            attempt.infra_id = named[1] or named[2]
        if attempt.platform is None and (named := _PLATFORM.search(message)):
            attempt.platform = named.lastgroup

    def _begin(self, number: int, message: str) -> None:
        old, run, provisions = self.attempt, self._run, message.startswith("Creating")
        unused = old.progress.phase is Phase.CONFIG or (
            provisions and old.progress.reached is Milestone.BOOT_FILES_WRITTEN
        )
        if not (unused and old.progress.outcome is Outcome.UNFINISHED):
            # Without a banner of its own, the attempt starts at this very line.
            fresh = run.version is not None and old.progress.advanced_at_line <= run.first_line
            fresh = fresh and all((e.line or 0) < run.first_line for e in old.progress.evidence)
            self.attempt = InstallAttempt(first_line=run.first_line if fresh else number)
            self.attempt.release_override = run.release_override
            if provisions and unused:  # the same assets, tried again
                self.attempt.release_override = old.release_override
            self._member_left, run.before = False, Progress()
        destroyed = old.follows_destroy or old.progress.outcome is Outcome.DESTROYED
        removed = old.follows_bootstrap_removal or old.progress.bootstrap_removed
        self.attempt.follows_destroy = destroyed and not provisions
        self.attempt.follows_bootstrap_removal = removed and not provisions
        self.attempt.version = run.version or old.version
        self.attempt.provisioned_by_installer |= provisions
        self.attempt.progress = replace(self.attempt.progress, created=True)
        run.installs = True

    def _advance(
        self, progress: Progress, line: Evidence, level: str, time: datetime | None
    ) -> Progress:
        message = line.text[:_SEARCHED]
        if progress.outcome is Outcome.UNKNOWN:
            progress = replace(progress, outcome=Outcome.UNFINISHED)
        if said.DESTROYED.match(message) or (said.PURGED.match(message) and not self._run.installs):
            return replace(progress, outcome=Outcome.DESTROYED, evidence=(line,), activity=None)
        if said.DESTROYING.match(message):
            return replace(progress, destroy_begun=True)
        if said.BOOTSTRAP_REMOVED.match(message):
            progress = replace(progress, bootstrap_removed=True)
        if progress.outcome in _FINAL:
            return progress
        if said.INTERRUPTED.search(message):
            return self._interrupt(progress, line)
        if said.HOST_FAILED.match(message):
            return replace(progress, host_failed=True)
        if progress.host_failed and said.CLUSTER_IN_ERROR.match(message):
            return replace(progress, outcome=Outcome.FAILED, activity=None, evidence=(line,))
        if level in ("error", "fatal") or (not level and said.reports_failure(message)):
            return self._fail(progress, line, fatal=level == "fatal")
        if (limit := said.time_limit(message)) and time:
            progress = replace(progress, waits_until=time + limit)
        if (milestone := said.milestone_in(message)) is None:
            return progress
        if _failure_stands(progress, milestone, message):
            return progress
        if progress.reached is Milestone.BOOTSTRAP_BEGUN and said.INITIALISING.match(message):
            milestone = Milestone.BOOTSTRAP_BEGUN  # it says this before it has reached the API
        if progress.reached is Milestone.HOSTS_VALIDATED and said.NOT_READY.match(message):
            progress = replace(progress, reached=None)
        return self._reach(progress, milestone, line)

    def _reach(self, progress: Progress, milestone: Milestone, line: Evidence) -> Progress:
        self._run.installs = True
        furthest = _further(progress.reached, milestone)
        if milestone is Milestone.CONTROL_PLANE_UP and not self._member_left:
            furthest = milestone  # it follows "Bootstrap status: complete"
        elif milestone.position > Milestone.CONTROL_PLANE_UP.position:
            self._member_left |= not line.text.startswith("Bootstrap status")
        # A milestone that was reached before counts again when a later run logs it after a failure.
        news = furthest is not progress.reached or progress.outcome is Outcome.FAILED
        news = news or milestone.phase is Phase.CONFIG or bool(said.COMMAND_DONE.match(line.text))
        advanced_at = line.line or 0 if news else progress.advanced_at_line
        done = milestone is Milestone.COMPLETE
        activity = Activity.PREPARED if said.COMMAND_DONE.match(line.text) else Activity.WAITING
        return replace(
            progress,
            phase=furthest.phase,
            reached=furthest,
            outcome=Outcome.COMPLETE if done else Outcome.UNFINISHED,
            activity=None if done else activity,
            evidence=(line,),
            advanced_at_line=advanced_at,
            host_failed=progress.host_failed and not news,
            destroy_begun=False,
        )

    def _interrupt(self, progress: Progress, line: Evidence) -> Progress:
        before = self._run.before
        if progress.destroy_begun:
            return progress
        if before.outcome is Outcome.FAILED and before.phase is not Phase.CONFIG:
            # A second wait that was interrupted, and got no further, takes nothing back.
            if progress.reached is before.reached:
                return before
        elif progress.outcome is Outcome.FAILED and progress.phase is not Phase.CONFIG:
            return progress  # only its gathering of logs was cut short
        if not self._run.installs and progress.phase is not Phase.CONFIG:
            return progress
        return replace(
            progress,
            outcome=Outcome.UNFINISHED,
            activity=Activity.INTERRUPTED,
            evidence=(line,),
            advanced_at_line=max(progress.advanced_at_line, self._run.boundary),
        )

    def _fail(self, progress: Progress, line: Evidence, *, fatal: bool) -> Progress:
        start, run = line.text[:_SEARCHED], self._run
        earlier = [e for e in progress.evidence if (e.line or 0) >= run.first_line]
        if progress.activity is Activity.INTERRUPTED and earlier:
            return progress  # what it was waiting for reports that it was cancelled
        phase = said.failed_phase(start)
        if phase is None and said.BOOTSTRAP_FAILED.search(start):  # said of any wait that ran out
            phase = Phase.API if progress.phase is Phase.CONFIG else progress.phase
        if phase is None and not fatal and _is_of_terraform(progress, start):
            phase = Phase.INFRASTRUCTURE
            progress = replace(progress, method=progress.method or Method.TERRAFORM)
        failed_already = progress.outcome is Outcome.FAILED
        if phase is None:
            again = failed_already and (earlier or progress.phase is not Phase.CONFIG)
            if not fatal or again or not run.installs:
                return progress
            phase = progress.phase
        if failed_already and phase is Phase.OPERATORS and not progress.passed(Phase.BOOTSTRAP):
            return progress
        phase = max(progress.phase, phase, key=lambda each: each.position)
        reached = progress.reached
        if phase is not Phase.CONFIG:
            provisioned = phase is Phase.INFRASTRUCTURE and _is_of_terraform(progress, start)
            least = Milestone.PROVISIONING_BEGUN if provisioned else FIRST_MILESTONES[phase]
            reached = _further(reached, said.proved_by_failure(start) or least)
        same_run = failed_already and earlier
        return replace(
            progress,
            phase=phase,
            reached=reached,
            outcome=Outcome.FAILED,
            activity=None,
            evidence=(*(progress.evidence if same_run else ()), line)[-_MOST_EVIDENCE:],
            advanced_at_line=max(progress.advanced_at_line, run.boundary),
        )


def _called(roll: RollCall, line: Evidence, level: str) -> RollCall:
    """Note a line in which the agent-based installer speaks of a host, or of a validation."""
    named, validation = said.AGENT_HOST.match(line.text), said.VALIDATION.match(line.text)
    if not (named or validation):
        return roll
    hosts = roll.hosts
    if named and len(hosts) < _MOST_SIGHTINGS and all(each.host != named[1] for each in hosts):
        hosts = (*hosts, Sighting(named[1], line))
    whole = roll.whole or bool(named and validation and level == "debug")
    return RollCall(hosts, whole, line.line or 0)


def _failure_stands(progress: Progress, milestone: Milestone, message: str) -> bool:
    """Return whether a later command's milestone says nothing new about the phase that failed."""
    if progress.outcome is not Outcome.FAILED:
        return False
    if milestone.position >= Milestone.OPERATORS_READY.position:
        return False
    if progress.host_failed and progress.has_reached(milestone):
        return True
    if progress.passed(Phase.BOOTSTRAP):
        return not said.INITIALISING.match(message)
    # `wait-for install-complete` and `destroy bootstrap` do not check that bootstrap finished.
    return bool(said.INITIALISING.match(message) or said.BOOTSTRAP_REMOVED.match(message))


def _is_of_terraform(progress: Progress, message: str) -> bool:
    """Return whether the message is one of Terraform's errors, which end the attempt."""
    may = progress.method in (None, Method.TERRAFORM, Method.BARE_METAL)
    return may and not progress.passed(Phase.INFRASTRUCTURE) and message.startswith("Error: ")


def _further(one: Milestone | None, other: Milestone) -> Milestone:
    return one if one and one.position > other.position else other
