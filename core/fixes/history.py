"""Records a cluster's fixes as events on disk, and reads them back as runs."""

import hashlib
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from bootmedic.core.errors import BootmedicError, reason
from bootmedic.core.model.fix import (
    AccountIds,
    FixEvent,
    FixEventKind,
    FixPlan,
    FixRun,
    Instruction,
    RunState,
)
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.storage.ledger import Ledger

if TYPE_CHECKING:
    from filelock import BaseFileLock

_ENDINGS = {
    FixEventKind.VERIFIED: RunState.VERIFIED,
    FixEventKind.UNVERIFIED: RunState.UNVERIFIED,
    FixEventKind.FAILED: RunState.FAILED,
    FixEventKind.UNDO_INTENDED: RunState.UNDO_INTERRUPTED,
    FixEventKind.UNDONE: RunState.UNDONE,
}
_LOCK_SECONDS = 1  # longer than anybody holds it just to see whether it is free

_log = logging.getLogger(__name__)


class FixHistory:
    """Writes the events of fixes, and locks each run against other threads and processes."""

    def __init__(
        self,
        ledger: Ledger[FixEvent],
        redactor: Redactor,
        now: Callable[[], datetime],
        changed: Callable[[], object],
    ) -> None:
        self.ledger = ledger
        self.runs: tuple[FixRun, ...] = ()  # oldest first, as last read
        self._redactor = redactor
        self._now = now
        self._changed = changed
        self._reading = threading.Lock()

    def reread(self) -> None:
        with self._reading:
            before = self.runs
            self.runs = tuple(map(self._with_live_state, runs_from(self.ledger.read())))
        if self.runs != before:
            self._changed()

    def stored(self, run: str) -> FixRun | None:
        """Read one run from disk, ignoring whether it is locked."""
        return next((each for each in runs_from(self.ledger.read()) if each.id == run), None)

    def account_ids(self, run: str) -> AccountIds:
        """Return the account ids recorded for a run. Version 1 of the history has none."""
        events = (event for event in reversed(self.ledger.read()) if event.run == run)
        return next((event.account_ids for event in events if event.account_ids), ())

    @contextmanager
    def lock_run(self, run: str) -> Iterator[None]:
        """Lock a run against other threads and processes. A killed process loses its lock."""
        lock = self._lock(run)
        try:
            self.ledger.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire(_LOCK_SECONDS)
        except TimeoutError:
            raise BootmedicError(
                "Another bootmedic is working on this fix.", "Wait until it has finished."
            ) from None
        except OSError as error:
            raise self._unwritable(error) from None
        try:
            yield
        finally:
            lock.release()
            self.reread()

    def lock_fix(self, plan: FixPlan) -> AbstractContextManager[None]:
        """Lock a fix and its host, so that two runs cannot both reboot that host, say."""
        return self.lock_run(hashlib.sha256(f"{plan.fix} {plan.host}".encode()).hexdigest()[:16])

    def commit(
        self,
        run: str,
        happened: FixEventKind,
        change: int | None = None,
        plan: FixPlan | None = None,
        account_ids: AccountIds = (),
    ) -> None:
        """Write an event durably or raise, so that nothing is changed without a record."""
        _log.info("Fix run %s: %s, change %s %s", run, happened, change, plan.fix if plan else "")
        try:
            self.ledger.commit(
                FixEvent(self._now(), run, happened, change, plan=plan, account_ids=account_ids)
            )
        except OSError as error:
            raise self._unwritable(error) from None
        self.reread()

    def note(
        self,
        run: str,
        happened: FixEventKind,
        change: int | None = None,
        detail: str = "",
        next_step: str = "",
        afterwards: tuple[Instruction, ...] = (),
    ) -> None:
        detail, next_step = self._redactor.text(detail), self._redactor.text(next_step)
        _log.info("Fix run %s: %s, change %s %s", run, happened, change, detail)
        self.ledger.append(
            FixEvent(self._now(), run, happened, change, detail, next_step, afterwards=afterwards)
        )

    def _with_live_state(self, run: FixRun) -> FixRun:
        if not run.unfinished:
            return run
        if self._is_held(run.id):
            return replace(run, state=RunState.RUNNING)
        return self.stored(run.id) or run  # it may have ended since it was read

    def _lock(self, name: str) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self.ledger.path.with_name(f"fix-{name}.lock"), thread_local=False)

    def _is_held(self, run: str) -> bool:
        try:
            with self._lock(run).acquire(timeout=0):
                return False
        except TimeoutError:
            return True
        except OSError:
            return False

    def _unwritable(self, error: OSError) -> BootmedicError:
        return BootmedicError(
            f"The history cannot be written in {self.ledger.path.parent}: {reason(error).lower()}. "
            "bootmedic changes nothing that it cannot record.",
            "Free some space there, or set BOOTMEDIC_DATA_DIR to another folder.",
        )


def runs_from(events: Iterable[FixEvent]) -> list[FixRun]:
    """Build runs from their events. A run without a final event counts as interrupted."""
    runs: dict[str, FixRun] = {}
    for event in events:
        if event.plan and event.run.isalnum():  # the id becomes part of a file's name
            count = len(event.plan.changes)
            runs[event.run] = FixRun(
                event.run,
                event.plan,
                event.time,
                event.time,
                RunState.INTERRUPTED,
                (FixEventKind.INTENDED,) * count,
                ("",) * count,
            )
        elif event.run in runs:
            with suppress(IndexError):
                runs[event.run] = _after(runs[event.run], event)
    return list(runs.values())


def _after(run: FixRun, event: FixEvent) -> FixRun:
    run = replace(run, updated_at=event.time)
    if event.afterwards:
        run = replace(run, plan=replace(run.plan, afterwards=event.afterwards))
    if event.change is None:
        state = _ENDINGS.get(event.happened, RunState.INTERRUPTED)
        return replace(run, state=state, detail=event.detail, next_step=event.next_step)
    changes, receipts = list(run.changes), list(run.receipts)
    changes[event.change], receipts[event.change] = event.happened, event.detail
    return replace(run, changes=tuple(changes), receipts=tuple(receipts))
