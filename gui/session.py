"""Opens a case for the window, and connects it to Qt's signals."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from bootmedic.core.case import opening
from bootmedic.core.case.case import Case
from bootmedic.core.case.environment import Environment
from bootmedic.core.case.options import Options
from bootmedic.core.case.runner import CaseRunner
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.concurrency.workers import WorkerPool
from bootmedic.core.errors import BootmedicError
from bootmedic.core.model.poll_intervals import PollIntervals
from bootmedic.core.model.snapshot import Diagnosis
from bootmedic.core.practice.scenarios import Scenario
from bootmedic.core.prompts import Prompter
from bootmedic.gui import background

T = TypeVar("T")


@dataclass(frozen=True)
class Opened:
    """A case that has been opened in the background, with what closes it."""

    case: Case
    diagnosis: Diagnosis
    resources: ExitStack
    practice: bool


def open_case(
    source: str | bytes | Scenario,
    options: Options,
    environment: Environment | None,
    prompter: Prompter,
    cancel: CancelToken,
) -> Opened:
    """Open a case whose logs are scanned by worker processes. Run it in the background."""
    path: str | bytes
    with ExitStack() as resources:
        if isinstance(source, Scenario):
            from bootmedic.core.practice.cluster import PracticeCluster

            cluster = resources.enter_context(closing(PracticeCluster(source)))
            path, environment = str(cluster.path), cluster.environment
        else:
            path, environment = source, environment or Environment.real()
        workers = resources.enter_context(closing(WorkerPool()))
        environment = replace(environment, run_job=workers.run)
        options = replace(options, ask_before_connecting=True)
        case = resources.enter_context(
            closing(opening.open_case(path, options, environment, cancel, prompter))
        )
        if path != "-" and isinstance(path, str):
            case.note_as_recent()
        case.expect_check()
        diagnosis = case.diagnosis()
        cancel.check()
        return Opened(case, diagnosis, resources.pop_all(), isinstance(source, Scenario))


class Session(QObject):
    """An open case as the window sees it. No method blocks."""

    diagnosed = Signal(object)

    def __init__(self, opened: Opened, intervals: PollIntervals | None, parent: QObject) -> None:
        super().__init__(parent)
        self.case = opened.case
        self.diagnosis = opened.diagnosis
        self.practice = opened.practice
        self._resources = opened.resources
        self._runner = CaseRunner(
            self.case,
            background.on_gui_thread(self, self._take),
            background.on_gui_thread(self, _raise),
            intervals,
        )

    def begin(self) -> None:
        """Start checking. Call it once the pages are built, which checking would slow down."""
        self._runner.begin()

    def check_again(self, host: str | None = None) -> None:
        self._runner.check_again(host)

    def change(
        self,
        work: Callable[[Case], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[BootmedicError], object] | None = None,
    ) -> None:
        """Change a setting in the background, then check the cluster again."""

        def changed(result: T) -> None:
            self.check_again()
            if done:
                done(result)

        background.run(self, lambda: work(self.case), changed, failed)

    def stop(self) -> Callable[[], None]:
        """Stop at once, and return the clean-up, which may block."""
        self._runner.stop()
        return self._resources.close

    def _take(self, diagnosis: Diagnosis) -> None:
        self.diagnosis = diagnosis
        self.diagnosed.emit(diagnosis)


def _raise(error: BaseException) -> None:
    raise error
