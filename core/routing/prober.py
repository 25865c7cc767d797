"""The lower rungs of the ladder: name, TCP and banner."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.host import parse_ip
from bootmedic.core.model.observation import PENALTY_WORDS, ConnectStage, State
from bootmedic.core.net.dialer import Dialer
from bootmedic.core.net.proxy import Proxies
from bootmedic.core.net.proxy_command import ProxyStream
from bootmedic.core.net.stream import Failure, Stream
from bootmedic.core.routing.race import Report, Stage
from bootmedic.core.ssh.attempt import AttemptBuilder
from bootmedic.core.ssh.banner import read_banner
from bootmedic.core.ssh.connection import ConnectionLost
from bootmedic.core.ssh.pacing import PROBE_PENALTY, Penalties, Slots
from bootmedic.core.ssh.route import Route
from bootmedic.core.wording import latency

_SHORTEST_WAIT = 1.0
_RETRY_SECONDS = 0.2


class Prober:
    """Each call records its outcome on the ladder, and raises only LinkDown or Cancelled."""

    def __init__(
        self, dialer: Dialer, proxies: Proxies, penalties: Penalties, timeout: float
    ) -> None:
        self._proxies = proxies
        self._dialer = dialer
        self._penalties = penalties
        self._timeout = timeout
        # Each command may be a login to one bastion, which drops a burst of more than ten.
        self._commands = Slots(6, hold_seconds=1.5)
        self._lock = threading.Lock()
        self._dialling_since: dict[Route, float] = {}

    def forget_refusals(self) -> None:
        self._proxies.forget_refusals()

    def greet(self, builder: AttemptBuilder, report: Report, cancel: CancelToken) -> None:
        """Climb to the banner."""
        self._greet_once(builder, report, cancel)
        # A busy sshd sheds connections at random (MaxStartups), so one reset proves nothing.
        attempt = builder.attempt
        if attempt.state is State.RESET and PENALTY_WORDS not in attempt.detail:
            cancel.sleep(_RETRY_SECONDS)
            builder.restart(builder.jump)
            self._greet_once(builder, report, cancel)

    def dial(
        self,
        builder: AttemptBuilder,
        report: Report,
        cancel: CancelToken,
        timeout: float | None = None,
    ) -> None:
        """Climb to a TCP connection."""
        config, jump, proxy = builder.route.config, builder.jump, builder.route.proxy
        onward = jump or builder.route.connector
        is_name = parse_ip(config.hostname) is None
        try:
            addresses = [config.hostname]
            if proxy:
                self._proxies.prepare(proxy, cancel)
            elif is_name and onward is None:
                report(Stage.DIALLING)
                addresses = self._dialer.resolve(config.hostname, timeout or self._timeout, cancel)
            report(Stage.DIALLING)
            with self._deadline(builder.route, timeout or self._timeout) as seconds:
                started = time.monotonic()
                if onward:
                    builder.stream = onward.forward(config.hostname, config.port, seconds, cancel)
                elif proxy:
                    builder.stream = self._proxies.connect(
                        proxy, config.hostname, config.port, seconds, cancel
                    )
                else:
                    builder.stream = self._dialer.connect(addresses, config.port, seconds, cancel)
            builder.note(latency_ms=round((time.monotonic() - started) * 1000, 1))
            failure = None
        except Failure as error:
            failure = error.with_traceback(None)  # or this frame would be in a cycle
        if failure and failure.state is State.DNS:
            builder.failed(ConnectStage.NAME, failure)
            return
        hops = builder.attempt.route
        resolved = f"resolved by {hops[-1]}" if hops else ", ".join(addresses)
        builder.passed(ConnectStage.NAME, resolved if is_name else "an address needs no lookup")
        if failure:
            builder.failed(ConnectStage.TCP, failure)
        else:
            builder.passed(ConnectStage.TCP, f"connected in {latency(builder.attempt.latency_ms)}")
            report(Stage.CONNECTED)

    def _greet_once(self, builder: AttemptBuilder, report: Report, cancel: CancelToken) -> None:
        cancel.sleep(self._penalties.charge(builder.source, PROBE_PENALTY))
        if command := builder.route.config.proxy_command:
            with self._commands.one(cancel):
                self._greet_through_command(builder, command, report, cancel)
        else:
            self.dial(builder, report, cancel)
            if stream := builder.stream:
                try:
                    self._read_banner(builder, stream, self._timeout, cancel)
                except Failure as failure:
                    if builder.jump and (dead := builder.jump.first_dead()):
                        raise ConnectionLost(dead.host) from None
                    builder.failed(ConnectStage.BANNER, failure)
        if not builder.attempt.state.connected:
            self._penalties.charge(builder.source, -PROBE_PENALTY)

    def _greet_through_command(
        self, builder: AttemptBuilder, command: str, report: Report, cancel: CancelToken
    ) -> None:
        """A command does not say when it has connected, so the banner is its first sign."""
        timeout = max(builder.route.config.connect_timeout or 0, self._timeout * 1.4)
        stream, started = None, time.monotonic()
        try:
            stream = builder.stream = ProxyStream(command)
            builder.passed(ConnectStage.NAME, "left to the ProxyCommand")
            builder.passed(ConnectStage.TCP, "left to the ProxyCommand")
            self._read_banner(builder, stream, timeout, cancel)
            builder.note(latency_ms=round((time.monotonic() - started) * 1000, 1))
        except Failure as failure:
            told = stream.failure() if stream and failure.state is State.RESET else None
            if time.monotonic() - started >= timeout:
                told = Failure(State.TIMEOUT, f"no answer in {timeout:.1f} s")
            if told:
                builder.note(steps=builder.attempt.steps[:1])
            builder.failed(ConnectStage.TCP if told else ConnectStage.BANNER, told or failure)

    def _read_banner(
        self, builder: AttemptBuilder, stream: Stream, timeout: float, cancel: CancelToken
    ) -> None:
        try:
            with cancel.on_cancel(stream.close):
                banner, builder.received = read_banner(stream, timeout)
        finally:
            cancel.check()
        builder.passed(ConnectStage.BANNER, banner)
        builder.reached(State.OPEN, "SSH answers")

    @contextmanager
    def _deadline(self, route: Route, timeout: float) -> Iterator[float]:
        """A second dial of a way that is already silent ends with the first, not later."""
        now = time.monotonic()
        with self._lock:
            first = route not in self._dialling_since
            since = self._dialling_since.setdefault(route, now)
        try:
            yield max(timeout - (now - since), min(_SHORTEST_WAIT, timeout))
        finally:
            if first:
                with self._lock:
                    del self._dialling_since[route]
