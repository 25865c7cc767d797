"""Tracks the debug pods that a case creates, and removes them when it closes."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError
from bootmedic.core.fixes.context import FixContext
from bootmedic.core.fixes.history import FixHistory
from bootmedic.core.fixes.runner import FixRunner
from bootmedic.core.fixes.running_pod import DebugPod
from bootmedic.core.fixes.source import Source
from bootmedic.core.model.fix import FixRun, RunState


class DebugPods:
    """Starts and removes a case's debug pods. Every method but `get` may block."""

    def __init__(self, context: FixContext, history: FixHistory) -> None:
        self._context = context
        self._history = history
        self._running: dict[str, DebugPod] = {}  # by run
        self._begun: list[str] = []  # the runs of the `start` that is under way
        self._lifetime = CancelToken()
        # Closing waits for both.
        self._starting, self._removing = threading.Lock(), threading.RLock()

    def learn_nodes(self, cancel: CancelToken) -> None:
        """Read the nodes from the API, for a command that makes no diagnosis."""
        self._context.refresh([Source.API], None, cancel)

    def get(self, run: str) -> DebugPod | None:
        return self._running.get(run)

    def start(self, carry_out: Callable[[CancelToken], FixRun], cancel: CancelToken) -> FixRun:
        """Run a debug pod's fix, and remove what it created unless it ends verified."""
        atexit.register(self.close)  # a window that quits waits only briefly for its case to close
        with (
            self._one_at_a_time(cancel),
            cancel.scope() as scope,
            self._lifetime.on_cancel(scope.cancel),
        ):
            try:
                run = carry_out(scope)
                scope.check()
            except BaseException:
                for begun in self._begun:
                    self.remove(begun)
                raise
            finally:
                self._begun.clear()
            if run.state is RunState.VERIFIED:
                self._running.setdefault(
                    run.id, DebugPod(self._context, run.id, run.plan.host or "")
                )
                self._offer_routes()
                return run
            left = self.remove(run.id)
            outcome = left or ("Nothing is left in the cluster." if run.applied_changes else "")
            now = self._history.stored(run.id) or run
            return replace(run, state=RunState.FAILED, changes=now.changes, receipts=(outcome,))

    def note_begun(self, run: str) -> None:
        self._begun.append(run)

    def remove(self, run: str) -> str:
        """Remove a run's pod. If that fails, return a message; the run stays open in history."""
        # What was made before read-only was turned on must still go.
        runner = FixRunner(self._context, self._history, lambda: False)
        with self._removing:
            self.forget(run)
            stored = self._history.stored(run)
            if stored is None or not stored.can_undo:
                return ""
            try:
                undone = runner.undo(run, lambda _: None, CancelToken())
            except BootmedicError as error:
                why = error.cause
            else:
                why = "" if undone.state is RunState.UNDONE else undone.detail
        return why and (
            f"The debug pod could not be removed. {why} Remove it later from History, or with "
            f"`bootmedic undo PATH --run {run}`."
        )

    def forget(self, run: str) -> None:
        if pod := self._running.pop(run, None):
            self._offer_routes()
            pod.disconnect()

    def close(self) -> None:
        self._lifetime.cancel()
        with self._starting, self._removing:
            for run in list(self._running):
                self.remove(run)
        atexit.unregister(self.close)

    @contextmanager
    def _one_at_a_time(self, cancel: CancelToken) -> Iterator[None]:
        while not self._starting.acquire(timeout=0.2):
            cancel.check()
        try:
            yield
        finally:
            self._starting.release()

    def _offer_routes(self) -> None:
        network = self._context.case.network
        network.connectors[:] = self._running.copy().values()
        network.connections.reconsider()
