import argparse
import re
import sys
from concurrent.futures import wait
from contextlib import closing

from bootmedic.cli import console
from bootmedic.cli.opening import mention_marking, opened, with_progress
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, UnusableInput
from bootmedic.core.transfers.copying import AlreadyExists, IfExists
from bootmedic.core.transfers.names import shown
from bootmedic.core.transfers.progress import Progress
from bootmedic.core.transfers.transfers import HostFiles

# One letter before the colon is a Windows drive; a slash before it makes any path local.
_REMOTE = re.compile(r"(\[[^\]/]+\]|[^/\\:]{2,}):(.*)", re.DOTALL)


def run(arguments: argparse.Namespace) -> int:
    source, target = _REMOTE.fullmatch(arguments.source), _REMOTE.fullmatch(arguments.target)
    remote = source or target
    if remote is None or (source and target):
        raise UnusableInput(
            "Exactly one of the two paths must be on a host.",
            "Write it as HOST:PATH, and a local path that holds a colon as ./PATH.",
        )
    path, to = (remote[2], arguments.target) if source else (arguments.source, remote[2])
    if_exists = IfExists.REPLACE if arguments.force else IfExists.REFUSE
    with opened(arguments) as case:
        host = case.host(remote[1])
        mention_marking(case, host)
        with closing(HostFiles(case, host.name)) as files:
            copy = files.download if source else files.upload
            progress, cancel = Progress(), CancelToken()
            work = spawn(lambda: copy(path, to, if_exists, progress, cancel), "copy")
            try:
                with_progress(
                    lambda _: wait([work]), progress.describe if sys.stderr.isatty() else None
                )
            except KeyboardInterrupt:
                cancel.cancel()  # and wait below, while it removes what it had written
            try:
                copied = work.result()
            except AlreadyExists as error:
                raise BootmedicError(error.cause, "Add --force to replace it.") from None
    for line in filter(None, (*copied.remarks, copied.advice)):
        console.say(line)
    print(shown(f"{'' if source else f'{host.name}:'}{copied.path} ({copied.summary})"))
    return 0 if copied.whole else 1
