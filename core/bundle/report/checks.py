"""Renders the live checks: hosts against checks, and what each that did not pass printed."""

from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from bootmedic.core.bundle.report.markup import badge, icon, prose, section, tag
from bootmedic.core.bundle.report.words import clipped
from bootmedic.core.model.check import Check, CheckOutcome
from bootmedic.core.model.check_table import (
    NONE_RECORDED,
    CheckTable,
    HostChecks,
    host_label,
    hosts_label,
    kind_of,
    name_of,
    same_runs,
)
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.core.model.status import CHECK_OUTCOMES, NOT_CHECKED

_MOST_EXPLAINED, _MOST_RUNS, _MOST_NAMED = 200, 12, 8
_LONGEST_OUTPUT = 8000


def checks(diagnosis: Diagnosis) -> Element | None:
    table = CheckTable(diagnosis.checks)
    if not table.rows:
        none = tag("p", NONE_RECORDED, css_class="muted")
        return section("checks", "Checks", none) if diagnosis.snapshot.hosts else None
    alike = [*table.alike(CheckOutcome.FAILED), *table.alike(CheckOutcome.UNKNOWN)]
    explained = {f"check-{at}": each for at, each in enumerate(alike[:_MOST_EXPLAINED], 1)}
    anchors = {check: anchor for anchor, each in explained.items() for check in each}
    more = tag("p", f"Open the bundle in bootmedic for {len(alike) - len(explained)} more.")
    card = tag(
        "div",
        tag("p", table.summary),
        _matrix(table, anchors) if table.filled else None,
        *(_account(anchor, each) for anchor, each in explained.items()),
        more if len(alike) > len(explained) else None,
        *map(_not_inspected, table.not_inspected()),
        css_class="card checks",
    )
    return section("checks", "Checks", card)


def _matrix(table: CheckTable, anchors: Mapping[Check, str]) -> Element:
    groups = (tag("th", name, colspan=len(ids), scope="colgroup") for name, ids in table.groups)
    kinds = map(kind_of, table.columns)
    titles = (tag("th", kind.title, scope="col", title=kind.question) for kind in kinds)
    head = tag("thead", tag("tr", tag("td"), *groups), tag("tr", tag("td"), *titles))
    body = tag("tbody", *(_row(row, table.columns, anchors) for row in table.filled))
    return tag("div", tag("table", head, body), css_class="matrix")


def _row(row: HostChecks, columns: Sequence[str], anchors: Mapping[Check, str]) -> Element:
    cells = (_cell(row.checks.get(check_id), anchors) for check_id in columns)
    return tag("tr", tag("th", host_label(row.host), scope="row"), *cells)


def _cell(check: Check | None, anchors: Mapping[Check, str]) -> Element:
    if check is None:
        return tag("td", "–", css_class="muted", title="Does not apply")
    status = CHECK_OUTCOMES[check.outcome]
    mark = [icon(status.icon, status.colour), tag("span", status.word, css_class="spoken")]
    if anchor := anchors.get(check):
        mark = [tag("a", *mark, href=f"#{anchor}")]
    return tag("td", *mark, title=check.detail)


def _account(anchor: str, alike: Sequence[Check]) -> Element:
    first = alike[0]
    summary = tag(
        "summary",
        badge(CHECK_OUTCOMES[first.outcome]),
        " ",
        tag("strong", name_of(first.id)),
        f" on {hosts_label(alike, _MOST_NAMED)}: ",
        *prose(first.detail),
    )
    # A link to something within closed details opens them.
    question = tag("p", kind_of(first.id).question, css_class="muted", id=anchor)
    return tag("details", summary, question, *_runs(alike))


def _runs(alike: Sequence[Check]) -> Iterator[Element]:
    runs = same_runs(alike)
    for same in runs[:_MOST_RUNS]:
        command, output = same[0].command, same[0].output
        yield tag(
            "figure",
            tag("figcaption", f"On {hosts_label(same, _MOST_NAMED)}", css_class="small muted"),
            tag("pre", clipped(command, _LONGEST_OUTPUT), css_class="accent") if command else None,
            tag("pre", clipped(output, _LONGEST_OUTPUT)) if output else None,
            css_class="inset",
        )
    if rest := [check for same in runs[_MOST_RUNS:] for check in same]:
        yield tag("p", f"Open the bundle in bootmedic for {hosts_label(rest)}.", css_class="muted")


def _not_inspected(alike: Sequence[Check]) -> Element:
    summary = tag(
        "summary", badge(NOT_CHECKED), f" on {hosts_label(alike)}: ", *prose(alike[0].detail)
    )
    return tag("details", summary, tag("p", hosts_label(alike, len(alike)), css_class="muted"))
