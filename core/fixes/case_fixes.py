"""Offers and runs an open case's fixes, for the window and the command line."""

from collections.abc import Callable
from functools import partial

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.fixes.catalogue import offers
from bootmedic.core.fixes.context import FixContext
from bootmedic.core.fixes.debug_pods import DebugPods
from bootmedic.core.fixes.history import FixHistory
from bootmedic.core.fixes.kinds.debug_pod import DEBUG_POD
from bootmedic.core.fixes.protocol import Fix, RunContext
from bootmedic.core.fixes.runner import FixRunner, Say
from bootmedic.core.model.finding import Finding
from bootmedic.core.model.fix import FixPlan, FixRequest, FixRun, Offer, RunState
from bootmedic.core.model.snapshot import Mode
from bootmedic.core.own_log.scope import in_case_scope


class CaseFixes(FixRunner):
    """Runs a case's fixes, and leaves the debug pods that they create for `pods` to remove."""

    def __init__(
        self, context: FixContext, history: FixHistory, read_only: Callable[[], bool]
    ) -> None:
        super().__init__(context, history, self._read_setting)
        self.case_id = context.case_id
        self.pods = DebugPods(context, history)
        self.read_only = read_only()  # as last read
        self._setting = read_only

    def offers(self, finding: Finding) -> list[Offer]:
        """List the fixes for a finding. Never blocks."""
        connected = self._context.mode is Mode.LIVE
        return offers(finding, read_only=self.read_only, connected=connected)

    def reread(self) -> None:
        """Read the history again: another bootmedic may have made or undone a fix."""
        self._read_setting()
        self.history.reread()

    def _read_setting(self) -> bool:
        self.read_only = self._setting()
        return self.read_only

    @in_case_scope
    def apply(self, request: FixRequest, plan: FixPlan, say: Say, cancel: CancelToken) -> FixRun:
        return self._with_pod_cleanup(plan, partial(super().apply, request, plan, say), cancel)

    @in_case_scope
    def finish(self, run: str, request: FixRequest | None, say: Say, cancel: CancelToken) -> FixRun:
        stored = self.history.stored(run)
        plan = stored.plan if stored and stored.can_finish else None
        return self._with_pod_cleanup(plan, partial(super().finish, run, request, say), cancel)

    @in_case_scope
    def undo(self, run: str, say: Say, cancel: CancelToken) -> FixRun:
        undone = super().undo(run, say, cancel)
        if undone.state is RunState.UNDONE:
            self.pods.forget(run)
        return undone

    def _with_pod_cleanup(
        self, plan: FixPlan | None, carry_out: Callable[[CancelToken], FixRun], cancel: CancelToken
    ) -> FixRun:
        if plan is None or plan.fix != DEBUG_POD:
            return carry_out(cancel)
        self._require_writable()
        return self.pods.start(carry_out, cancel)

    def _carry_out(self, fix: Fix, work: RunContext) -> FixRun:
        if fix.id == DEBUG_POD:
            self.pods.note_begun(work.run)
        return super()._carry_out(fix, work)
