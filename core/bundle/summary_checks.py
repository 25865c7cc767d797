"""Renders the live checks as Markdown, within the room that a ticket has left."""

from collections.abc import Iterator, Sequence

from bootmedic.core.bundle.markdown import fenced, inline
from bootmedic.core.bundle.report.words import clipped
from bootmedic.core.model.check import Check, CheckOutcome
from bootmedic.core.model.check_table import (
    CheckTable,
    HostChecks,
    hosts_label,
    name_of,
    same_runs,
    why_no_checks,
)
from bootmedic.core.model.snapshot import Diagnosis

_MOST_ROWS, _MOST_EXPLAINED, _MOST_REASONS = 40, 12, 6
_NAME, _LINE, _OUTPUT = 80, 400, 800  # the most characters of each
_MARKS = {CheckOutcome.PASSED: "ok", CheckOutcome.FAILED: "**FAIL**", CheckOutcome.UNKNOWN: "?"}
_THE_REST = "bootmedic's Checks page and `diagnose --json` have the rest."


def check_blocks(diagnosis: Diagnosis, room: int) -> Iterator[str]:
    """Yield blocks of no more than `room` characters in all, and say if some are left out."""
    snapshot, table = diagnosis.snapshot, CheckTable(diagnosis.checks)
    if not (table.rows or snapshot.hosts):
        return
    rows, reasons = table.folded(snapshot), table.not_inspected()
    alike = [*table.alike(CheckOutcome.FAILED), *table.alike(CheckOutcome.UNKNOWN)]
    summary = table.summary or f"None was run. {why_no_checks(snapshot)}"
    blocks = [
        f"### Checks\n\n{inline(summary, _LINE)}",
        _table(table.columns, rows[:_MOST_ROWS]) if rows else "",
        *map(_account, alike[:_MOST_EXPLAINED]),
        *(_line("**Not checked**", each) for each in reasons[:_MOST_REASONS]),
    ]
    whole = not (rows[_MOST_ROWS:] or alike[_MOST_EXPLAINED:] or reasons[_MOST_REASONS:])
    room -= len(_THE_REST) + 2
    for block in filter(None, blocks):
        if (room := room - len(block) - 2) < 0:
            whole = False
            break
        yield block
    if not whole:
        yield _THE_REST


def _table(columns: Sequence[str], rows: Sequence[tuple[str, HostChecks]]) -> str:
    lines = [["Host", *(_cell(name_of(key)) for key in columns)], ["---", *[":-:"] * len(columns)]]
    for label, row in rows:
        checks = map(row.checks.get, columns)
        lines.append([_cell(label), *(_MARKS[each.outcome] if each else "–" for each in checks)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(text: str) -> str:
    return inline(text.replace("|", "¦"), _NAME)  # a bar ends the cell, even within code


def _account(alike: Sequence[Check]) -> str:
    first = alike[0]
    line = _line(f"**{first.outcome.capitalize()}:** {inline(name_of(first.id), _NAME)}", alike)
    if not (runs := same_runs(alike)):
        return line
    shown = runs[0][0]
    command = shown.command if len(shown.command) <= _OUTPUT else ""  # half is worse than none
    return "\n\n".join(
        (
            line,
            "<details><summary>Command and output</summary>",
            *([f"On {inline(hosts_label(runs[0]), _LINE)}:"] if len(runs) > 1 else []),
            *map(fenced, filter(None, (command, clipped(shown.output, _OUTPUT)))),
            "</details>",
        )
    )


def _line(what: str, alike: Sequence[Check]) -> str:
    return f"{what} on {inline(hosts_label(alike), _LINE)}: {inline(alike[0].detail, _LINE)}"
