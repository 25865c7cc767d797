"""Arranges the live checks for display: hosts against checks, and what did not pass."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby

from bootmedic.core.model.check import CHECK_KINDS, INSPECTION, Check, CheckKind, CheckOutcome
from bootmedic.core.model.host import Role
from bootmedic.core.model.snapshot import Diagnosis, Mode, Snapshot
from bootmedic.core.model.status import CHECK_OUTCOMES, NOT_CHECKED, Status
from bootmedic.core.wording import count, listing

_ROWS_BEFORE_FOLDING = 10
_NO_CHECKS = {
    Mode.OFFLINE: "This case was opened with --offline. Open it without that to check the hosts.",
    Mode.FILES_ONLY: "This may be somebody else's cluster, so only its files were read. "
    "If you are meant to work on it, connect to check the hosts.",
    Mode.ARCHIVE: "bootmedic never dials the addresses in an archive or a loose log. To check the "
    "hosts, open the install directory on a computer that can reach them.",
    Mode.LIVE: "A host can be checked once bootmedic knows its address and can log in to it.",
}
NONE_RECORDED = (
    "This bundle recorded none. To get them, export one from the install directory, on a computer "
    "that can log in to the hosts."
)


def kind_of(check_id: str) -> CheckKind:
    return CHECK_KINDS.get(check_id) or CheckKind("Other", check_id, "")


def name_of(check_id: str) -> str:
    """Name a check where no heading shows its group."""
    kind = kind_of(check_id)
    return f"{kind.group} › {kind.title}"


def host_label(host: str | None) -> str:
    return "This computer" if host is None else host


def hosts_label(checks: Iterable[Check], most: int = 4) -> str:
    """List the hosts of some checks, for use within a sentence."""
    return listing(list(dict.fromkeys(check.host or "this computer" for check in checks)), most)


def why_no_checks(snapshot: Snapshot) -> str:
    """Say why a case has no live checks, and how to get them."""
    return NONE_RECORDED if snapshot.recorded else _NO_CHECKS[snapshot.mode]


@dataclass(frozen=True, slots=True)
class HostChecks:
    """One host's checks: a row of the table."""

    host: str | None
    checks: Mapping[str, Check]  # by id
    # Says why. Such a host may still have checks that were made from elsewhere.
    not_inspected: Check | None

    @property
    def status(self) -> Status:
        for outcome in (CheckOutcome.FAILED, CheckOutcome.PASSED, CheckOutcome.UNKNOWN):
            checks = self.having(outcome)
            if checks and (outcome is CheckOutcome.FAILED or not self.not_inspected):
                return CHECK_OUTCOMES[outcome]._replace(word=f"{len(checks)} {outcome}")
        return NOT_CHECKED

    def having(self, outcome: CheckOutcome) -> list[Check]:
        return [check for check in self.checks.values() if check.outcome is outcome]


class CheckTable:
    """Hosts against checks. It has only the columns that some host has."""

    def __init__(self, checks: Iterable[Check]) -> None:
        by_host: defaultdict[str | None, dict[str, Check]] = defaultdict(dict)
        for check in checks:
            by_host[check.host][check.id] = check
        reasons = {host: cells.pop(INSPECTION, None) for host, cells in by_host.items()}
        self.rows = {host: HostChecks(host, by_host[host], why) for host, why in reasons.items()}
        self.filled = [row for row in self.rows.values() if row.checks]
        self._cells = [check for row in self.filled for check in row.checks.values()]
        self.columns = _in_groups(dict.fromkeys(check.id for check in self._cells))

    @property
    def groups(self) -> list[tuple[str, list[str]]]:
        """Each group's heading, with its columns."""
        grouped = groupby(self.columns, lambda check_id: kind_of(check_id).group)
        return [(group, list(ids)) for group, ids in grouped]

    @property
    def summary(self) -> str:
        failed = [check for check in self._cells if check.outcome is CheckOutcome.FAILED]
        sentences = []
        if failed:
            sentences.append(f"{count(len(failed), 'check')} failed, on {hosts_label(failed, 3)}.")
        elif self._cells:
            sentences.append("No check failed.")
        if rest := tally(check for check in self._cells if check.outcome != CheckOutcome.FAILED):
            sentences.append(f"{rest}.")
        if left_out := sum(bool(row.not_inspected) for row in self.rows.values()):
            # First, or "No check failed" would pass for health.
            at = len(sentences) if failed else 0
            sentences.insert(at, f"{count(left_out, 'host was', 'hosts were')} not checked.")
        return " ".join(sentences)

    def alike(self, outcome: CheckOutcome) -> list[list[Check]]:
        """Return the checks with that outcome, by column. Those that say the same share a list."""
        checks = (check for check in self._cells if check.outcome is outcome)
        return _saying_the_same(sorted(checks, key=lambda check: self.columns.index(check.id)))

    def not_inspected(self) -> list[list[Check]]:
        """Return why hosts were not inspected. Those with the same reason share a list."""
        return _saying_the_same(filter(None, (row.not_inspected for row in self.rows.values())))

    def folded(self, snapshot: Snapshot) -> list[tuple[str, HostChecks]]:
        """Label the rows that have checks. In a long table, workers that agree share one."""
        long = len(self.filled) > _ROWS_BEFORE_FOLDING
        workers = {host.name for host in snapshot.hosts if long and host.role is Role.WORKER}
        groups: defaultdict[object, list[HostChecks]] = defaultdict(list)
        for row in self.filled:
            outcomes = frozenset((check.id, check.outcome) for check in row.checks.values())
            groups[outcomes if row.host in workers else row.host].append(row)
        return [
            (host_label(first.host) + (f" +{len(others)} more" if others else ""), first)
            for first, *others in groups.values()
        ]


def tally(checks: Iterable[Check]) -> str:
    """Count the outcomes, as in "1 failed, 12 passed, 2 unknown"."""
    counts = Counter(check.outcome for check in checks)
    return ", ".join(
        f"{counts[outcome]} {outcome}" for outcome in CHECK_OUTCOMES if counts[outcome]
    )


def same_runs(checks: Iterable[Check]) -> list[list[Check]]:
    """Return the checks that ran or printed something. Those that did the same share a list."""
    runs: defaultdict[tuple[str, str], list[Check]] = defaultdict(list)
    for check in checks:
        if check.command or check.output:
            runs[check.command, check.output].append(check)
    return list(runs.values())


def failures_by_host(diagnosis: Diagnosis) -> Counter[str | None]:
    return Counter(c.host for c in diagnosis.checks if c.outcome is CheckOutcome.FAILED)


def _in_groups(ids: Mapping[str, None]) -> list[str]:
    ordered = [check_id for check_id in CHECK_KINDS | dict(ids) if check_id in ids]
    groups = [kind_of(check_id).group for check_id in ordered]
    return sorted(ordered, key=lambda check_id: groups.index(kind_of(check_id).group))


def _saying_the_same(checks: Iterable[Check]) -> list[list[Check]]:
    groups: defaultdict[tuple[str, str], list[Check]] = defaultdict(list)
    for check in checks:
        groups[check.id, check.detail].append(check)
    return list(groups.values())
