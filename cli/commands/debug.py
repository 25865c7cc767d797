import argparse
from contextlib import closing

from bootmedic.cli.debug_pod import debug_pod
from bootmedic.cli.opening import opened, with_progress
from bootmedic.cli.remote_shell import join_streams, terminal_for, terminal_type
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import BootmedicError


def run(arguments: argparse.Namespace) -> int:
    command = " ".join(arguments.remote) or None
    size = terminal_for(command, forced=arguments.tty)
    with opened(arguments) as case:
        with_progress(case.pods.learn_nodes, None)
        with debug_pod(case, arguments.node, arguments.image, yes=arguments.yes) as pod:
            with closing(pod.shell(command, size, terminal_type(), CancelToken())) as shell:
                join_streams(shell, size)
            if shell.exit_status < 0:
                raise BootmedicError(pod.why_ended(shell), "Run the command again.")
            return shell.exit_status
