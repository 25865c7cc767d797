"""Renders a diagnosis as Markdown, short enough for a ticket however large the cluster is."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bootmedic.core.bundle.report.words import clipped, origin, recorded, visible
from bootmedic.core.model.decision import Course, Decision
from bootmedic.core.model.finding import Finding, Severity
from bootmedic.core.model.observation import State
from bootmedic.core.model.outline import nested
from bootmedic.core.model.snapshot import Diagnosis, Snapshot
from bootmedic.core.platforms.registry import cluster_summary
from bootmedic.core.wording import listing

_MOST_IN_FULL, _MOST_NAMED, _MOST_EVIDENCE = 4, 6, 3
_NAME, _TITLE, _PARAGRAPH = 80, 200, 800  # the most characters of each

# A word, or a command that a finding has put in backticks.
_WORD = re.compile(r"(?P<code>\(?`[^`]+`[.,;:)]*)(?= |$)|[^ ]+")
# What a tracker would take for markup, a link, an emoji, a mention or another ticket.
_ACTIVE = re.compile(r"[\\`*\[\]<>{}|~&#@$]|\b_|_\b|://|www\.|^!.|:[a-z_+-]+:", re.IGNORECASE)
_BLOCK_MARK = re.compile(r"^(?=[-+=])|(?<=\d)(?=[.)]( |$))")


def markdown_summary(diagnosis: Diagnosis) -> str:
    """Return the summary of a diagnosis that is redacted already."""
    snapshot, verdict = diagnosis.snapshot, diagnosis.verdict
    cluster = snapshot.cluster
    entries = nested(diagnosis.findings)
    causes = [entry for entry in entries if entry[0].severity is Severity.CAUSE]
    problems = [entry for entry in entries if entry[0].severity is Severity.PROBLEM]
    in_full = (causes or problems)[:_MOST_IN_FULL]
    facts = filter(
        None, (cluster.title, cluster_summary(cluster), cluster.region, cluster.infra_id)
    )
    blocks = [
        f"## {_inline(verdict.headline, _TITLE)}",
        _paragraph(verdict.detail),
        f"**Cluster:** {_inline(' · '.join(facts), _TITLE)}",
        *(block for entry in in_full for block in _finding(*entry)),
        *_others([entry[0] for entry in entries if entry not in in_full]),
        *_decision(diagnosis.decision),
        *_hosts(snapshot),
        f"{recorded(snapshot)}, by bootmedic.",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _finding(finding: Finding, consequences: Sequence[Finding]) -> Iterator[str]:
    yield f"### {finding.severity.capitalize()}: {_inline(finding.title, _TITLE)}"
    yield _paragraph(finding.explanation)
    if quotes := finding.evidence[:_MOST_EVIDENCE]:
        lines = (f"{clipped(origin(q), _NAME)}: {clipped(q.text, _PARAGRAPH)}" for q in quotes)
        yield _fenced("\n".join(lines))
    yield finding.repeats
    if finding.next_step:
        yield f"**Next:** {_inline(finding.next_step, _PARAGRAPH)}"
    if 0 < len(finding.command) <= _PARAGRAPH:  # half a command is worse than none
        yield _fenced(finding.command)
    if consequences:
        yield "What follows from it:"
        yield _bullets([each.title for each in consequences])


def _decision(decision: Decision | None) -> Iterator[str]:
    if decision and decision.course is not Course.NOTHING:
        yield f"### What now: {_inline(decision.title, _TITLE)}"
        yield _paragraph(decision.reason)
        for step in decision.steps:
            yield _paragraph(step.text)
            if 0 < len(step.command) <= _PARAGRAPH:
                yield _fenced(step.command)


def _others(findings: Sequence[Finding]) -> Iterator[str]:
    if findings:
        yield "### Also found"
        yield _bullets([f"{each.severity.capitalize()}: {each.title}" for each in findings])


def _hosts(snapshot: Snapshot) -> Iterator[str]:
    names: defaultdict[State, list[str]] = defaultdict(list)
    for reach in sorted(snapshot.reaches, key=lambda reach: not reach.state.fails):
        names[reach.state].append(clipped(reach.host, _NAME))
    if names:
        yield "### Hosts"
        yield "\n".join(
            f"- {state.label} ({len(hosts)}): {_inline(listing(hosts, _MOST_NAMED), _PARAGRAPH)}"
            for state, hosts in names.items()
        )


def _bullets(items: Sequence[str]) -> str:
    lines = [f"- {_paragraph(item, _TITLE)}" for item in items[:_MOST_NAMED]]
    if more := len(items[_MOST_NAMED:]):
        lines.append(f"- and {more} more")
    return "\n".join(lines)


def _paragraph(text: str, most: int = _PARAGRAPH) -> str:
    """Escape text for the start of a line, where a dash or a number would begin a list."""
    first, space, rest = _inline(text, most).partition(" ")
    if "`" not in first:
        first = _BLOCK_MARK.sub(r"\\", first, count=1)
    return first + space + rest


def _inline(text: str, most: int) -> str:
    """Make one line, with doubtful words set as code: no backslash stops a link or a mention."""

    def tamed(word: re.Match[str]) -> str:
        if word["code"] or not _ACTIVE.search(word[0]):
            return word[0]
        core = word[0].rstrip(".,;:")
        ticks, pad = _ticks(core, 1), " " if "`" in core else ""
        return f"{ticks}{pad}{core}{pad}{ticks}{word[0][len(core) :]}"

    return _WORD.sub(tamed, clipped(visible(" ".join(text.split())), most))


def _fenced(text: str) -> str:
    fence = _ticks(text, 3)
    return f"{fence}\n{visible(text)}\n{fence}"


def _ticks(text: str, least: int) -> str:
    """Return more backticks than the text has in a row, so that it cannot close them."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
