"""Dials a host through the ProxyCommand that the user's ssh_config gives it."""

import time
from contextlib import ExitStack

from bootmedic.core.concurrency.loop import in_thread
from bootmedic.core.model.observation import PROXY_COMMAND, RouteKind, State
from bootmedic.core.net.proxy_command import ProxyStream
from bootmedic.core.net.stream import AsyncStream, Failure
from bootmedic.core.routing.connectors.protocol import Destination, Provider, Tools
from bootmedic.core.ssh.banner import read_banner
from bootmedic.core.ssh.connector import Connector, Dial, SshOptions
from bootmedic.core.ssh.host_config import HostConfig
from bootmedic.core.ssh.pacing import Slots


class CommandConnector(Connector, Provider):
    """Runs the command. It does not say when it has connected, so the banner is the first sign."""

    label = PROXY_COMMAND
    kind = RouteKind.SSH_CONFIG
    probe_interval = 60  # each probe may be a login to somebody's bastion
    ssh_only = True

    def __init__(self, tools: Tools) -> None:
        # That bastion drops a burst of more than ten handshakes.
        self._slots = Slots(6, hold_seconds=1.5, most=24)

    def offer(self, destination: Destination) -> Connector | None:
        return self if destination.config.proxy_command else None

    async def open(self, dial: Dial) -> AsyncStream:
        command = dial.config.proxy_command or ""
        timeout = max(dial.config.connect_timeout or 0, dial.timeout * 1.4)
        dial.remark = "left to the ProxyCommand"
        async with self._slots.one():
            # Not `dial.begin()`: a command that must log in first deserves a jump's head start.
            dial.began_at = time.monotonic()
            stream = await in_thread(lambda _: ProxyStream(command), "proxy", ProxyStream.close)
            with ExitStack() as on_failure:
                on_failure.callback(stream.close)
                try:
                    dial.banner = await read_banner(stream, timeout)
                except Failure as failure:
                    if time.monotonic() - dial.began_at >= timeout:
                        raise Failure(State.TIMEOUT, f"no answer in {timeout:.1f} s") from None
                    told = await stream.failure() if failure.state is State.RESET else None
                    raise told or failure from None
                on_failure.pop_all()
        return stream

    def ssh_options(self, config: HostConfig, *, windows: bool) -> SshOptions:
        return SshOptions(in_users_config=True)  # the command may hold a password
