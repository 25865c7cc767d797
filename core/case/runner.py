"""Runs a case in the background, and tells a listener whenever its diagnosis changes."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from bootmedic.core.case.case import Case
from bootmedic.core.case.watch import PollIntervals
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.snapshot import Diagnosis

_PUBLISH_SECONDS = 0.15
_PUBLISH_SECONDS_PER_HOST = 0.001


class CaseRunner:
    """The listeners are called on background threads. No method blocks."""

    def __init__(
        self,
        case: Case,
        on_diagnosis: Callable[[Diagnosis], None],
        on_error: Callable[[BaseException], None],
        intervals: PollIntervals | None = None,
    ) -> None:
        self.case = case
        self._on_diagnosis = on_diagnosis
        self._on_error = on_error
        self._cadence = intervals or PollIntervals()
        self._lifetime = CancelToken()
        self._round = CancelToken()
        self._turn = threading.Lock()
        self._start(self._publish)

    def begin(self) -> None:
        self._begin_round(None, first=True)

    def check_again(self, host: str | None = None) -> None:
        """Read the files again and diagnose afresh: one host, or all. Call it after any change."""
        self._begin_round(host, first=False)

    def stop(self) -> None:
        """The case stays open."""
        spawn(self._lifetime.cancel, "stop")

    def _begin_round(self, host: str | None, *, first: bool) -> None:
        earlier, cancel = self._round, CancelToken()
        self._round = cancel
        self.case.checks.expect()

        def run() -> None:
            earlier.cancel()  # closes sockets, so not on the caller's thread
            with self._turn, self._lifetime.on_cancel(cancel.cancel):
                cancel.check()
                if not first:
                    self._reload(cancel)
                self.case.check(cancel, host)
                self.case.watch(cancel, self._cadence)

        self._start(run)

    def _reload(self, cancel: CancelToken) -> None:
        try:
            self.case.reload(cancel)
        except Exception:
            if not cancel.cancelled:  # or the next round is expected
                self.case.checks.withdraw()
            raise

    def _publish(self) -> None:
        with self._lifetime.on_cancel(self.case.changed.set):
            while self.case.changed.wait() and not self._lifetime.cancelled:
                self.case.changed.clear()
                diagnosis = self.case.diagnosis()
                self._on_diagnosis(diagnosis)
                hosts = len(diagnosis.snapshot.hosts)
                self._lifetime.sleep(_PUBLISH_SECONDS + hosts * _PUBLISH_SECONDS_PER_HOST)

    def _start(self, work: Callable[[], None]) -> None:
        def report(done: Future[None]) -> None:
            error = done.exception()
            if error and not isinstance(error, Cancelled) and not self._lifetime.cancelled:
                self._on_error(error)

        spawn(work, "case").add_done_callback(report)
