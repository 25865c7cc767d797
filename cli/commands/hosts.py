import argparse
import sys

from bootmedic.cli import console, report_text
from bootmedic.cli.opening import opened
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.host import Role


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments, logs_in=False, warns=False) as case:
        if arguments.remove:
            case.settings.remove_host(case.host(arguments.remove))
        if arguments.add:
            case.settings.add_host(arguments.add, Role(arguments.role), arguments.name)
        case.reload(CancelToken())
        snapshot = case.diagnosis().snapshot
    rows: list[list[report_text.Cell]] = [
        [
            (host.name, ()),
            (host.role, ()),
            *((text, ()) for text in where),
            ("removed" if host.removed else "", ()),
        ]
        for host in snapshot.hosts
        for where in [(a.address, a.scope.value, a.source) for a in host.addresses]
        or [("", "", "")]
    ]
    heads = ("HOST", "ROLE", "ADDRESS", "SCOPE", "SOURCE", "")
    print(
        "\n".join(report_text.table(heads, rows, console.Style(sys.stdout)))
        or "No hosts are known."
    )
    for warning in snapshot.warnings:
        console.say(f"Warning: {warning}")
    return 0
