"""Creates a debug pod for one command, after the user agrees, and removes it afterwards."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from bootmedic.cli import console, report_fix
from bootmedic.cli.opening import with_progress
from bootmedic.core.case.case import Case
from bootmedic.core.errors import BootmedicError
from bootmedic.core.fixes.kinds.debug_pod import DEBUG_POD
from bootmedic.core.fixes.running_pod import DebugPod
from bootmedic.core.model.fix import FixRequest


@contextmanager
def debug_pod(case: Case, node: str, image: str, *, yes: bool) -> Iterator[DebugPod]:
    """Yield a running pod, printing only to standard error. Raises BootmedicError."""
    request = FixRequest(DEBUG_POD, case.host(node).name, image)
    plan = case.fixes.plan(request)
    print(*report_fix.plan(plan, console.Style(sys.stderr)), "", sep="\n", file=sys.stderr)
    if not plan.changes:
        raise BootmedicError("No pod was created, as bootmedic is set to read-only.")
    if not (yes or console.confirm("Go ahead?")):
        advice = "" if console.interactive() else "Pass --yes to go ahead."
        raise BootmedicError("Nothing was changed.", advice)
    run = with_progress(partial(case.fixes.apply, request, plan, console.say), None)
    if (pod := case.pods.get(run.id)) is None:
        raise BootmedicError(run.detail, " ".join(filter(None, (run.next_step, *run.receipts))))
    try:
        yield pod
    finally:
        trouble = case.pods.remove(run.id)
        console.say(trouble or "The debug pod was removed.")
