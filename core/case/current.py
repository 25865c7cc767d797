"""Keeps an open case current: its files, its hosts, its cloud, and an install that is running."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from bootmedic.core.case.checkup import ask_cluster
from bootmedic.core.case.watch import PollIntervals, Watch
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.cloud import QueryState
from bootmedic.core.model.progress import Outcome
from bootmedic.core.model.snapshot import Mode

if TYPE_CHECKING:
    from bootmedic.core.case.case import Case

_LONGEST_SILENCE = timedelta(hours=1)  # of an installer that is still waiting


def keep_current(case: Case, intervals: PollIntervals, cancel: CancelToken) -> None:
    """Each follower cancels its scope when what it learnt takes a new plan."""
    while case.mode is not Mode.ARCHIVE:
        with cancel.scope() as scope, suppress(Cancelled):
            files = partial(_follow_files, case, scope)
            if case.mode is Mode.LIVE:
                others: dict[Callable[[], None], float] = {
                    files: intervals.environment,
                    partial(_follow_cloud, case, scope): intervals.cloud,
                    partial(_follow_install, case, scope): intervals.service,
                }
                Watch(case.observer, case.environment, intervals, others).run(scope)
            while True:
                scope.sleep(intervals.environment)
                files()
        cancel.check()
        case.keys.search(case.directory)
        case.plan()


def _follow_files(case: Case, scope: CancelToken) -> None:
    case.network.host_keys.save()
    case.fixes.reread()
    replan = case.reread(scope)
    case.logs.read(scope)
    if replan:
        scope.cancel()


def _follow_cloud(case: Case, scope: CancelToken) -> None:
    """A cloud login that failed is not repeated unasked: accounts get locked."""
    if case.cloud.report and case.cloud.report.asking is QueryState.ANSWERED:
        case.cloud.ask(lambda: None, scope)
        if case.refresh_hosts():
            scope.cancel()


def _follow_install(case: Case, scope: CancelToken) -> None:
    """Over the bootstrap host's connection as a jump, so that it costs no login."""
    progress, bootstrap = case.directory.progress, case.observer.bootstrap
    logged = progress.last_logged_at
    if progress.outcome is not Outcome.UNFINISHED or not logged:
        return
    if case.environment.now() - logged > _LONGEST_SILENCE:
        return
    if (
        bootstrap
        and case.options.login is not False
        and (link := case.network.connected_jump(bootstrap.name))
    ):
        case.inspector.inspect(bootstrap, link, scope)
    ask_cluster(case, scope)
    if case.refresh_hosts():
        scope.cancel()
