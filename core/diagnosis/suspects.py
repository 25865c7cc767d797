"""Quotes the likeliest of the errors that no rule knows."""

from collections import defaultdict
from collections.abc import Sequence

from bootmedic.core.diagnosis.log_findings import Found, count_of, hosts_of
from bootmedic.core.diagnosis.retirement import is_excerpt, persists
from bootmedic.core.model.finding import Area, Concern, Evidence, Finding, Severity
from bootmedic.core.model.logs import ErrorLevel, LogKind
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.reasons import innermost_reason
from bootmedic.core.model.rule import LAST_RESORT
from bootmedic.core.model.snapshot import Snapshot

UNRECOGNISED = "unrecognised-error"

_MOST_SHOWN = 3
_LONGEST_IN_TITLE = 110
_EVERYWHERE = 4  # programs: what so many say at once is an effect, or routine


def unrecognised_errors(snapshot: Snapshot, findings: Sequence[Finding]) -> list[Finding]:
    """Report the likeliest unknown errors; with an exact cause, only fatal installer errors."""
    explained = any(
        f.severity is Severity.CAUSE and f.concerns is Concern.INSTALL and f.weight > LAST_RESORT
        for f in findings
    )
    by_template: defaultdict[str, list[Found]] = defaultdict(list)
    for log in snapshot.logs:
        for hit in log.unknown:
            fatal = log.file.kind is LogKind.INSTALLER and hit.gravity is ErrorLevel.FATAL
            if fatal or not explained:
                by_template[hit.rule].append((log, hit))
    excerpt = is_excerpt(snapshot)
    quoted = " ".join(line.text for f in findings if f.count for line in f.evidence)
    groups = [
        found
        for found in by_template.values()
        if _counts(snapshot, found, excerpt=excerpt)
        and innermost_reason(found[0][1].last.text) not in quoted
    ]
    if not groups:
        return []
    gravest = max(hit.gravity for found in groups for _, hit in found)
    # Hints are not shown beside a cause that a log proves.
    if gravest is ErrorLevel.HINT and any(
        f.count and f.severity is Severity.CAUSE for f in findings
    ):
        return []
    groups.sort(key=lambda found: _rank(snapshot, found), reverse=True)
    return [_finding(snapshot, groups[:_MOST_SHOWN])]


def _counts(snapshot: Snapshot, found: Sequence[Found], *, excerpt: bool) -> bool:
    gravity = max(hit.gravity for _, hit in found)
    if any(log.file.kind is LogKind.INSTALLER for log, _ in found):
        # The installer logs many harmless errors while it works.
        failed = snapshot.progress.outcome is Outcome.FAILED or snapshot.progress.reached is None
        short = all(log.lines < 100 for log, _ in found)
        return gravity >= ErrorLevel.ERROR or (failed and (short or gravity is ErrorLevel.WARNING))
    if excerpt:
        return gravity >= ErrorLevel.ERROR or snapshot.progress.outcome is not Outcome.UNFINISHED
    return gravity >= ErrorLevel.ERROR and persists(found)


def _rank(snapshot: Snapshot, found: Sequence[Found]) -> tuple[object, ...]:
    """Rank an error: first if it ended something, then if grave, specific, constant and late."""
    stop = {line.line for line in snapshot.progress.evidence}
    return max(
        (
            hit.ended_unit or (log.file.kind is LogKind.INSTALLER and hit.last.number in stop),
            hit.gravity,
            len({each.file.title.rpartition(": ")[2] for each, _ in found}) < _EVERYWHERE,
            # An error that is most of what its program says is what stops that program.
            round(min(hit.count / max(log.lines, 1), 0.5), 1) if hit.count > 2 else 0,
            min(hit.streak, 20),
            hit.last.number - log.lines,
        )
        for log, hit in found
    )


def _finding(snapshot: Snapshot, groups: Sequence[Sequence[Found]]) -> Finding:
    best = groups[0]
    quotes = [max(found, key=lambda each: each[1].count) for found in groups]
    reason = innermost_reason(quotes[0][1].last.text)
    if len(reason) > _LONGEST_IN_TITLE:
        reason = reason[:_LONGEST_IN_TITLE].rpartition(" ")[0] + " …"
    several = len(groups) > 1
    return Finding(
        UNRECOGNISED,
        Area.NONE,
        Concern.INSTALL,
        Severity.PROBLEM,
        f"An unrecognised error: {reason}",
        f"No rule knows {'these errors' if several else 'this error'}, and nothing shows that "
        + (
            "they stopped. They are suspects, the likeliest first, and not a proven cause."
            if several
            else "it stopped. It is a suspect, not a proven cause."
        ),
        "Read the quoted error: its last words are usually the reason. Search the product's "
        "knowledge base for them, or quote them to support.",
        hosts=hosts_of(snapshot, best),
        evidence=tuple(
            Evidence(log.file.title, hit.last.text, hit.last.number, log.file.id)
            for log, hit in quotes
        ),
        weight=9,
        count=None if several else count_of(best),
        first_at=min((hit.first.time for _, hit in best if hit.first.time), default=None),
        last_at=max((hit.last.time for _, hit in best if hit.last.time), default=None),
        from_logs=True,
        sampled=any(log.file.live for log, _ in best),
    )
