"""Opens a case for a command, and runs long work with progress and a clean Ctrl+C."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from bootmedic.cli import console
from bootmedic.cli.arguments import options_from
from bootmedic.cli.local_terminal import echo_restored
from bootmedic.cli.passphrases import unlock_keys
from bootmedic.core.case.case import Case
from bootmedic.core.case.environment import Environment
from bootmedic.core.case.opening import open_case
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.model.host import Host
from bootmedic.core.model.snapshot import Mode
from bootmedic.core.own_log.scope import case_scope

T = TypeVar("T")


@contextmanager
def opened(
    arguments: argparse.Namespace,
    *,
    logs_in: bool = True,
    checks: bool = False,
    warns: bool = True,
    **overrides: bool,
) -> Iterator[Case]:
    """`warns` of trouble in the data folder, for a command whose output has no place for it."""
    options = replace(options_from(arguments), **overrides)  # type: ignore[arg-type]
    prompter = console.prompt if console.interactive() else None
    with (
        echo_restored(),
        closing(open_case(arguments.path, options, Environment.real(), None, prompter)) as case,
        case_scope(case.case_id),
    ):
        if logs_in and case.mode is Mode.LIVE and console.interactive():
            unlock_keys(case)
        if logs_in and not checks:  # a check asks while it dials
            describe = (lambda: "Asking the cloud…") if sys.stderr.isatty() else None
            with_progress(case.ask_cloud, describe)
        try:
            yield case
        finally:
            for warning in case.storage_warnings if warns else ():
                console.say(f"Warning: {warning}")


def mention_marking(case: Case, host: Host) -> None:
    if host.role.is_node and case.mode is Mode.LIVE and not case.node_logins_allowed:
        console.say(
            f"Note: up to OpenShift 4.13 this login may mark {host.name} as `ssh: accessed`."
        )


def with_progress(work: Callable[[CancelToken], T], describe: Callable[[], str] | None) -> T:
    with CancelToken().scope() as cancel, closing(console.ProgressLine()) as line:
        future = spawn(lambda: work(cancel), "command")
        while not future.done():
            with suppress(TimeoutError):
                future.exception(0.25)
            if describe and line.wanted and not future.done():
                line.show(describe())
        return future.result()
