import argparse
import sys
from functools import partial

from bootmedic.cli import console
from bootmedic.cli.fixing import agreed, run_and_report, run_named, show
from bootmedic.cli.opening import opened
from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.fix import FixRun, RunState
from bootmedic.core.model.snapshot import Snapshot


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments, checks=True) as case:
        snapshot, style = case.snapshot(), console.Style(sys.stdout)
        chosen = run_named(snapshot, arguments.run) if arguments.run else _latest(snapshot)
        if chosen is None or chosen.state is RunState.UNDONE:
            print("There is nothing to undo.")
            return 0
        plan = chosen.plan
        if not chosen.can_undo:
            earlier = [each for each in snapshot.fixes if each.can_undo]
            hint = f" An earlier one can: --run {earlier[-1].id}." if earlier else ""
            running = chosen.state is RunState.RUNNING
            why = "Another bootmedic is working on it." if running else plan.undo
            raise BootmedicError(f"“{plan.title}” cannot be undone.", f"{why}{hint}")
        changes = (f"  - {plan.changes[position].summary}" for position in chosen.applied_changes)
        show(
            [style(f"Undo: {plan.title}", "bold"), *map(style, (*changes, plan.undo, plan.account))]
        )
        if not agreed("Undo it?", yes=arguments.yes):
            return 0
        return run_and_report(partial(case.fixes.undo, chosen.id))


def _latest(snapshot: Snapshot) -> FixRun | None:
    """Return the latest run that is unfinished or changed something, and was not undone."""
    runs = (run for run in reversed(snapshot.fixes) if run.applied_changes or run.unfinished)
    return next((run for run in runs if run.state is not RunState.UNDONE), None)
