"""Builds the pages about one problem: what is wrong, and what to do."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from bootmedic.core.model.finding import Finding, Severity
from bootmedic.core.model.fix import FixRequest, FixRun, Offer
from bootmedic.core.model.status import SEVERITIES
from bootmedic.gui.fixes.panel import Panel
from bootmedic.gui.fixes.plan import notice
from bootmedic.gui.widgets.buttons import Button, disclosure
from bootmedic.gui.widgets.layout import STRETCH, Item, column, frame, row
from bootmedic.gui.widgets.text import Elided, Prose, Verbatim, section
from bootmedic.gui.wizard.page import page, statement

Start = Callable[[FixRequest | FixRun], object]
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_MOST_EVIDENCE = 4


def problem_page(
    finding: Finding,
    offers: Sequence[Offer],
    host: str | None,
    in_vain: FixRun | None,
    start: Start,
    skip: Callable[[], object],
) -> Panel:
    """Return the page that proposes the first of the offers."""
    offer, *others = offers
    if offer.automatic:
        advice = f"{offer.title}."
        more = "bootmedic can do this for you. You see the exact change first, and then decide."
    else:
        advice, more = _SENTENCE_END.split(finding.next_step)[0], ""
    ways = [Button(f"{each.title}…", partial(start, FixRequest(each.fix, host))) for each in others]
    other_ways = [column(section("Other ways"), row(*ways, STRETCH))] if ways else []
    parts = [
        _what_is_wrong(finding),
        statement("next", "accent", "What to do", advice, more),
        details(finding, *other_ways),
    ]
    if in_vain:
        title = "There is another way"
        parts.insert(0, notice("warn", f"“{in_vain.plan.title}” did not help", in_vain.detail))
    else:
        harmless = finding.severity is Severity.NOTE
        title = "bootmedic noticed something" if harmless else "bootmedic found a problem"
    verb = "Show me the fix" if offer.automatic else "Show me how"
    fix = Button(verb, partial(start, FixRequest(offer.fix, host)), css_class="primary")
    return page(title, parts, Button("Skip", skip), fix)


def no_help_page(finding: Finding, run: FixRun, start: Start, skip: Callable[[], object]) -> Panel:
    advice = "Go on, and send support the bundle. It records what was tried, and what happened."
    tried = Prose(f"Tried: {run.plan.title}. {run.detail} {run.next_step}".strip())
    parts = [
        _what_is_wrong(finding),
        statement("next", "accent", "What to do", advice),
        details(finding, tried),
    ]
    buttons = [Button("Undo it…", partial(start, run))] if run.can_undo else []
    again = run if run.can_finish else FixRequest(run.plan.fix, run.plan.host)
    buttons += [
        Button("Try again…", partial(start, again)),
        Button("Continue", skip, css_class="primary"),
    ]
    return page("The fix did not help", parts, *buttons)


def details(finding: Finding, *more: Item) -> QWidget:
    quotes = [
        column(Elided(each.source, "muted", 0.85), Verbatim(each.text), spacing=1)
        for each in finding.evidence[:_MOST_EVIDENCE]
    ]
    evidence = [frame(column(*quotes, margins=10), "inset")] if quotes else []
    words = Prose(f"{finding.explanation} {finding.next_step}")
    return disclosure("Details", words, *evidence, *more)


def _what_is_wrong(finding: Finding) -> QWidget:
    status = SEVERITIES[finding.severity]
    heading = "What it is" if finding.severity is Severity.NOTE else "What is wrong"
    return statement(status.icon, status.colour, heading, f"{finding.title}.")
