"""The entry point. Each command is imported only when it runs, so that the window opens at once."""

import argparse
import errno
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from bootmedic.cli import signals, streams
from bootmedic.cli.arguments import parse
from bootmedic.core.errors import BootmedicError, Cancelled, UnusableInput
from bootmedic.core.own_log.handler import keeping_log
from bootmedic.core.storage.preferences import PreferenceStore

UNUSABLE_INPUT = 2
INTERNAL_ERROR = 70
BROKEN_PIPE = 141

_log = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> int:
    # paramiko imports `invoke` (0.1 s) for its ssh_config reader, which bootmedic does not use.
    sys.modules.setdefault("invoke", None)  # type: ignore[arg-type]
    streams.prepare()
    arguments = parse(sys.argv[1:] if argv is None else argv)
    debug = getattr(arguments, "debug", False)
    with keeping_log(PreferenceStore.of_user().folder, arguments.command, debug=debug):
        return _run_command(arguments)


def _run_command(arguments: argparse.Namespace) -> int:
    try:
        module = arguments.command.replace("-", "_")
        command = importlib.import_module(f"bootmedic.cli.commands.{module}")
        status: int = command.run(arguments)
        sys.stdout.flush()
    except BootmedicError as error:
        _log.warning("Stopped", exc_info=error)
        _complain(error.cause, error.next_step)
        return getattr(
            arguments, "error_status", UNUSABLE_INPUT if isinstance(error, UnusableInput) else 1
        )
    except (KeyboardInterrupt, Cancelled):
        return signals.INTERRUPTED
    except Exception as error:
        if streams.reader_has_left(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return BROKEN_PIPE
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            _complain("The output could not be written: its disk is full.", "Make room there.")
            return getattr(arguments, "error_status", UNUSABLE_INPUT)
        from bootmedic.core.crash import describe_crash

        _log.error("Internal error", exc_info=error)
        _complain(
            "Something went wrong inside bootmedic.",
            f"Please report this:\n{describe_crash(error)}",
        )
        return INTERNAL_ERROR
    return status


def run() -> NoReturn:
    """Run the program, or one of its worker processes, and exit."""
    if sys.argv[1:] == ["--worker-process"]:
        from bootmedic.core.concurrency.workers import serve

        serve()
    signals.listen()
    streams.hide_warnings()
    signals.exit_process(_main_with_output_flushed())


def _main_with_output_flushed() -> int:
    try:
        status = main()
    except SystemExit as leaving:  # argparse
        status = int(leaving.code or 0)
    if status != signals.INTERRUPTED:  # flushing could wait for a reader that does not read
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError, ValueError):
                stream.flush()
    return status


def _complain(cause: str, next_step: str) -> None:
    from bootmedic.core.text import printable

    print(printable(f"bootmedic: {cause}\n{next_step}".strip()), file=sys.stderr)
