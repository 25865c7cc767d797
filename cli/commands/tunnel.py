import argparse
import sys
from contextlib import closing, suppress
from functools import partial

from bootmedic.cli import console, signals
from bootmedic.cli.opening import mention_marking, opened, with_progress
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import UnusableInput
from bootmedic.core.tunnels.api_tunnel import api_hosts, oc_command, tunnel_to_api
from bootmedic.core.tunnels.forwarding import parse_target
from bootmedic.core.tunnels.tunnels import Tunnel, forward_port


def run(arguments: argparse.Namespace) -> int:
    if arguments.to is not None and not arguments.host:
        raise UnusableInput("--to needs a HOST to go through.", "Name one, such as bootstrap.")
    target = None if arguments.to is None else parse_target(arguments.to)
    with opened(arguments) as case:
        hosts = [case.host(arguments.host)] if arguments.host else api_hosts(case)
        if target:
            mention_marking(case, hosts[0])
            work = partial(forward_port, case, hosts[0].name, target, arguments.port)
        else:
            mention = partial(mention_marking, case)
            work = partial(tunnel_to_api, case, hosts, arguments.port, before_login=mention)
        describe = (lambda: "Opening the tunnel…") if sys.stderr.isatty() else None
        tunnel = with_progress(work, describe)
        with closing(tunnel), suppress(KeyboardInterrupt), signals.deferred() as interrupted:
            console.say(f"{_route(tunnel)} Ctrl+C closes it.")
            print(tunnel.address if target else oc_command(case, tunnel), flush=True)
            _report_until_it_ends(tunnel, interrupted)
            return 1
    return 0


def _route(tunnel: Tunnel) -> str:
    return f"{tunnel.address} leads to {tunnel.target}, as seen from {tunnel.host}."


def _report_until_it_ends(tunnel: Tunnel, interrupted: CancelToken) -> None:
    said, ended = "", False
    while not ended:
        ended = tunnel.ended.wait(0.2)
        interrupted.check()
        if (problem := tunnel.problem) != said:
            console.say(problem or _route(tunnel))
            said = problem
