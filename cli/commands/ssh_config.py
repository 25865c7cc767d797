import argparse
import sys

from bootmedic.cli import console
from bootmedic.cli.opening import opened, with_progress
from bootmedic.core.tunnels.openssh import ssh_command, ssh_config


def run(arguments: argparse.Namespace) -> int:
    with opened(arguments) as case:
        name = case.host(arguments.host).name if arguments.host else None
        describe = (lambda: "Finding the routes…") if sys.stderr.isatty() else None
        with_progress(lambda cancel: case.check(cancel, name), describe)
        export = ssh_command(case, name) if name else ssh_config(case)
    for note in export.notes:
        console.say(f"Note: {note}")
    print(export.text.rstrip("\n"))
    return 0
