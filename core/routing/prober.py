"""Runs the first stages of an attempt: name, TCP and banner."""

import asyncio
import time
from functools import partial

from bootmedic.core.model.host import parse_ip
from bootmedic.core.model.observation import PENALTY_WORDS, ConnectStage, State
from bootmedic.core.net.stream import Failure
from bootmedic.core.routing.race import Report, Stage
from bootmedic.core.ssh.attempt import AttemptBuilder
from bootmedic.core.ssh.banner import read_banner
from bootmedic.core.ssh.connection import ConnectionLost
from bootmedic.core.ssh.connector import Dial
from bootmedic.core.ssh.pacing import PROBE_PENALTY, Penalties
from bootmedic.core.wording import latency

_SHORTEST_WAIT = 1.0
_RETRY_SECONDS = 0.2


class Prober:
    """Records each outcome in the builder. It raises only ConnectionLost, if the jump is gone."""

    def __init__(self, penalties: Penalties, timeout: float) -> None:
        self._penalties = penalties
        self._timeout = timeout
        self._first_dials: dict[object, Dial] = {}

    async def read_banner(self, builder: AttemptBuilder, report: Report) -> None:
        """Connect, and read the SSH banner."""
        await self._read_banner_once(builder, report)
        # A busy sshd sheds connections at random (MaxStartups), so one reset proves nothing.
        attempt = builder.attempt
        if attempt.state is State.RESET and PENALTY_WORDS not in attempt.detail:
            await asyncio.sleep(_RETRY_SECONDS)
            builder.restart(builder.jump)
            await self._read_banner_once(builder, report)

    async def connect(
        self, builder: AttemptBuilder, report: Report, timeout: float | None = None
    ) -> None:
        """Make the TCP connection, from the builder's jump or through the route's connector."""
        route, config = builder.route, builder.route.config
        path = route.hop, config.hostname, config.port
        dial = Dial(config, timeout or self._timeout, partial(self._begin, path, report))
        try:
            if route.connector:
                builder.stream = await route.connector.open(dial)
            elif builder.jump:
                builder.stream = await builder.jump.forward(
                    config.hostname, config.port, dial.begin()
                )
        except Failure as failure:
            _note_failure(builder, dial, failure)
        else:
            builder.banner = dial.banner
            builder.note(latency_ms=round((time.monotonic() - dial.began_at) * 1000, 1))
            _note_name(builder, dial)
            connected = f"connected in {latency(builder.attempt.latency_ms)}"
            builder.passed(ConnectStage.TCP, dial.remark or connected)
            report(Stage.CONNECTED)
        finally:
            if self._first_dials.get(path) is dial:
                del self._first_dials[path]

    async def _read_banner_once(self, builder: AttemptBuilder, report: Report) -> None:
        if pause := self._penalties.charge(builder.source, PROBE_PENALTY):
            await asyncio.sleep(pause)
        await self.connect(builder, report)
        if builder.stream:
            try:
                builder.banner = builder.banner or await read_banner(builder.stream, self._timeout)
            except Failure as failure:
                if builder.jump and (dead := builder.jump.first_dead()):
                    raise ConnectionLost(dead.host) from None
                builder.failed(ConnectStage.BANNER, failure)
            else:
                builder.passed(ConnectStage.BANNER, builder.banner.line)
                builder.reached(State.OPEN, "SSH answers")
        if not builder.attempt.state.connected:
            self._penalties.charge(builder.source, -PROBE_PENALTY)

    def _begin(self, path: object, report: Report, dial: Dial) -> float:
        """Return a dial's timeout. A second dial of a silent path ends with the first."""
        report(Stage.DIALLING)
        silent_for = dial.began_at - self._first_dials.setdefault(path, dial).began_at
        return max(dial.timeout - silent_for, min(_SHORTEST_WAIT, dial.timeout))


def _note_failure(builder: AttemptBuilder, dial: Dial, failure: Failure) -> None:
    if failure.state is State.DNS:
        builder.failed(ConnectStage.NAME, failure)
        return
    _note_name(builder, dial)
    if failure.state.connected:  # the connector itself waited for the banner
        builder.passed(ConnectStage.TCP, dial.remark)
    builder.failed(ConnectStage.BANNER if failure.state.connected else ConnectStage.TCP, failure)


def _note_name(builder: AttemptBuilder, dial: Dial) -> None:
    hops = builder.attempt.route
    if parse_ip(dial.config.hostname):
        how = "an address needs no lookup"
    else:
        how = f"resolved by {hops[-1]}" if hops else ", ".join(dial.addresses)
    builder.passed(ConnectStage.NAME, dial.remark or how)
