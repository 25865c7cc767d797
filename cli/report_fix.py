"""Formats a fix's plan and its outcome as text."""

import textwrap
from collections.abc import Iterator, Sequence

from bootmedic.cli.console import Style
from bootmedic.core.fixes.kinds.debug_pod import DEBUG_POD
from bootmedic.core.model.fix import FixPlan, FixRun, Instruction, Risk, RunState

_GOOD = (RunState.VERIFIED, RunState.UNDONE)
_LABEL = 10


def plan(shown: FixPlan, style: Style) -> Iterator[str]:
    yield style(shown.title, "bold")
    for note in shown.notes:
        yield from _wrapped(note, style, "  ")
    yield ""
    steps = [Instruction(change.label, change.command, change.host) for change in shown.changes]
    if shown.confirm:
        yield "To see the fault for yourself:"
        yield from instructions(shown.confirm, style)
        yield "\nTo repair it:"
    yield from instructions([*steps, *shown.instructions], style)
    risk = "" if shown.risk is Risk.NONE else f"{shown.risk.capitalize()}. {shown.caution}"
    facts = {
        "Who": shown.who,
        "Account": shown.account,
        "Risk": risk,
        "Undo": shown.undo,
        "Proof": shown.proof,
    }
    yield ""
    for label, text in facts.items():
        if text:
            yield from _wrapped(text, style, f"  {label + ':':<{_LABEL - 1}}")
    if shown.request:
        yield "\nIf that is not you, send them this:\n"
        yield from (style(f"  {line}".rstrip()) for line in shown.request.splitlines())


def instructions(steps: Sequence[Instruction], style: Style) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        yield from _wrapped(step.text, style, f"  {number}. ")
        where = f"[{', '.join((step.host, *step.also_on))}] " if step.host else ""
        for line in step.command.splitlines():
            yield style(f"     {where}$ {line}", "blue")
        if step.attachment:
            yield style(f"     --- {step.attachment.name}", "bold")
            yield from (
                style(f"     {line}".rstrip()) for line in step.attachment.text.splitlines()
            )


def outcome(run: FixRun, style: Style) -> Iterator[str]:
    colour = "green" if run.state in _GOOD else "red"
    yield style(" ".join(filter(None, (f"{run.label}.", run.detail))), "bold", colour)
    for text in (*run.receipts, run.next_step):
        yield from _wrapped(text, style, "  ")
    if run.is_open and run.plan.fix == DEBUG_POD:
        shell = f"`bootmedic debug PATH {run.plan.host}` opens a shell in a new one."
        yield from _wrapped(f"The pod is removed as this command ends. {shell}", style, "  ")
    elif run.is_open:
        yield "  The opening stays until you close it with `bootmedic undo`."
    elif run.state not in _GOOD and run.can_undo:
        yield "  `bootmedic undo` reverts what was changed."
    if run.state is RunState.VERIFIED and run.plan.afterwards:
        yield "\nNext:"
        yield from instructions(run.plan.afterwards, style)


def _wrapped(text: str, style: Style, first: str) -> list[str]:
    return textwrap.wrap(
        style(text),
        style.width,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    )
