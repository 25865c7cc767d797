"""Gives `fix` and `undo` their consent, progress and exit status."""

import sys
from collections.abc import Callable, Iterable

from bootmedic.cli import console, report_fix
from bootmedic.cli.opening import with_progress
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.model.fix import FixRun, RunState
from bootmedic.core.model.snapshot import Snapshot

FAILED = 1


def show(lines: Iterable[str]) -> None:
    print("\n".join(lines), flush=True)


def agreed(question: str, *, yes: bool) -> bool:
    if yes or console.confirm(f"\n{question}"):
        return True
    print("\nNothing was changed." + ("" if console.interactive() else " Pass --yes to go ahead."))
    return False


def run_and_report(work: Callable[[Callable[[str], object], CancelToken], FixRun]) -> int:
    latest = ["Working…"]

    def say(text: str) -> None:
        if text != latest[0] and not sys.stderr.isatty():
            console.say(text)
        latest[0] = text

    run = with_progress(
        lambda cancel: work(say, cancel), (lambda: latest[0]) if sys.stderr.isatty() else None
    )
    show(["", *report_fix.outcome(run, console.Style(sys.stdout))])
    return 0 if run.state in (RunState.VERIFIED, RunState.UNDONE) else FAILED


def run_named(snapshot: Snapshot, name: str) -> FixRun:
    if run := next((each for each in snapshot.fixes if each.id == name), None):
        return run
    raise UnusableInput(f"The history has no fix {name!r}.", "`bootmedic history PATH` lists them.")
