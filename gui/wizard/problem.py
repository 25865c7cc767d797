"""Builds the pages about one problem: what is wrong, and what to do."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from bootmedic.core.model.finding import Evidence, Finding, Severity
from bootmedic.core.model.fix import FixRequest, FixRun, Offer
from bootmedic.core.model.status import SEVERITIES
from bootmedic.gui.fixes.panel import Panel
from bootmedic.gui.fixes.plan import notice
from bootmedic.gui.widgets.buttons import Button, disclosure
from bootmedic.gui.widgets.icons import Glyph
from bootmedic.gui.widgets.layout import STRETCH, TOP, Item, add, column, frame, row
from bootmedic.gui.widgets.text import Elided, Prose, Verbatim, section
from bootmedic.gui.wizard.page import card, page, statement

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
    other_ways = [frame(column(section("You can also"), row(*ways, STRETCH)))] if ways else []
    parts = [
        _explained(finding),
        statement("next", "accent", "What to do", advice, more),
        *other_ways,
        *([disclosure("Details", *rest)] if (rest := _more(finding, advice)) else []),
    ]
    if in_vain:
        said = f"{in_vain.detail} There is another way.".strip()
        parts.insert(0, notice("warn", f"“{in_vain.plan.title}” did not help", said))
    verb = "Show me the fix" if offer.automatic else "Show me how"
    fix = Button(verb, partial(start, FixRequest(offer.fix, host)), css_class="primary")
    return page(finding.title, parts, Button("Skip", skip), fix)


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
    words = Prose(f"{finding.explanation} {finding.next_step}")
    return disclosure("Details", words, *_quotes(finding.evidence[:_MOST_EVIDENCE]), *more)


def _explained(finding: Finding) -> QWidget:
    """Say what the finding means, with its first piece of evidence."""
    status = SEVERITIES[finding.severity]
    heading = "What it is" if finding.severity is Severity.NOTE else "What is wrong"
    words = column(section(heading), Prose(finding.explanation or finding.title, scale=1.05))
    if finding.evidence:
        add(words, section("How bootmedic knows"), *_quotes(finding.evidence[:1]))
    return card(row((Glyph(status.icon, status.colour, 28), TOP), (words, 1), spacing=16))


def _more(finding: Finding, advice: str) -> list[QWidget]:
    """Return what the page has not shown of the finding's advice and evidence."""
    next_step = [] if finding.next_step == advice else [Prose(finding.next_step)]
    return [*next_step, *_quotes(finding.evidence[1:_MOST_EVIDENCE])]


def _quotes(evidence: Sequence[Evidence]) -> list[QWidget]:
    quotes = [
        column(Elided(each.source, "muted", 0.85), Verbatim(each.text), spacing=1)
        for each in evidence
    ]
    return [frame(column(*quotes, margins=10), "inset")] if quotes else []


def _what_is_wrong(finding: Finding) -> QWidget:
    status = SEVERITIES[finding.severity]
    heading = "What it is" if finding.severity is Severity.NOTE else "What is wrong"
    return statement(status.icon, status.colour, heading, f"{finding.title}.")
