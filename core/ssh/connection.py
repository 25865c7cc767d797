"""Holds a logged-in connection to one host, and connects onwards from it."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress

import paramiko

from bootmedic.core.concurrency.loop import result_of
from bootmedic.core.model.host import parse_ip
from bootmedic.core.model.observation import Attempt, State
from bootmedic.core.net.dialer import refuse_metadata_service
from bootmedic.core.net.stream import AsyncStream, Failure, reported_state
from bootmedic.core.ssh.channel_stream import ChannelStream
from bootmedic.core.ssh.route import Route
from bootmedic.core.ssh.transport import LOST, Forward, ForwardRefused, Transport

_PING_AFTER_SECONDS = 0.5
_LONGEST_LOOKUP_SECONDS = 40


class ConnectionLost(Exception):
    """The connection itself is gone, so nothing was learnt about what lies behind it."""

    def __init__(self, host: str) -> None:
        super().__init__(f"the connection to {host} was lost")
        self.host = host


class SshConnection:
    """A login to one host, and through `parent` the jumps that lead there."""

    def __init__(
        self, route: Route, transport: Transport, attempt: Attempt, parent: "SshConnection | None"
    ) -> None:
        self.route = route
        self.host = route.host
        self.transport = transport
        self.attempt = attempt
        self.parent = parent
        self._retired = False
        self._dependants: set[SshConnection] = set()

    @property
    def hops(self) -> tuple[str, ...]:
        """The hops before a host that lies behind this one."""
        return (*self.attempt.route, self.host)

    @property
    def alive(self) -> bool:
        return self.first_dead() is None and not any(link._retired for link in self.chain())

    def close(self) -> None:
        self.transport.close()
        for link in self.chain():
            link._dependants.discard(self)
            if link._retired:
                link.retire()

    def hold_route(self) -> None:
        """Keep the hops before this link open for as long as it is, even if they are retired."""
        for link in self.chain():
            if link is not self:
                link._dependants.add(self)

    def retire(self) -> None:
        """Use it for nothing new. A terminal behind it may yet outlast a short outage."""
        self._retired = True
        if not self._dependants:
            self.transport.close()

    def chain(self) -> Iterator["SshConnection"]:
        """Yield the connections from the first hop to this one."""
        if self.parent:
            yield from self.parent.chain()
        yield self

    def first_dead(self) -> "SshConnection | None":
        return next((link for link in self.chain() if not link.transport.is_active()), None)

    def ping(self) -> float:
        """Ask every hop for a sign of life, and return when that was."""
        asked_at = time.monotonic()
        for link in self.chain():
            link.transport.ping()
        return asked_at

    def first_silent(self, asked_at: float) -> "SshConnection | None":
        return next((link for link in self.chain() if link.transport.heard_at < asked_at), None)

    async def responds(self, timeout: float) -> bool:
        """Ping every hop. A connection that slept with the laptop looks open until it is asked."""
        asked_at = self.ping()
        while self.alive and (silent := self.first_silent(asked_at)):
            if time.monotonic() > asked_at + timeout:
                silent.retire()
                return False
            await asyncio.sleep(0.01)
        return self.alive

    async def forward(self, address: str, port: int, timeout: float) -> AsyncStream:
        """Connect from the host to `address`. Raises Failure or ConnectionLost."""
        refuse_metadata_service(address)
        try:
            forward = self.transport.request_forward(address, port)
        except LOST:
            raise self._down() from None
        try:
            return ChannelStream(self.transport, await self._answer(forward, timeout))
        except ForwardRefused as refusal:
            if refusal.prohibited:
                detail = f"{self.host} does not allow forwarding"
                raise Failure(State.NO_ROUTE, detail, self.host, forbidden=True) from None
            detail = f"{refusal.words.lower()} (says {self.host})"
            raise Failure(reported_state(refusal.words), detail) from None
        except EOFError:
            raise self._down() from None
        except (Failure, ConnectionLost, asyncio.CancelledError):
            self.transport.abandon(forward)
            raise

    async def _answer(self, forward: Forward, timeout: float) -> paramiko.Channel:
        first_wait = min(_PING_AFTER_SECONDS, timeout / 4)
        with suppress(TimeoutError):
            return await result_of(forward.answer, first_wait)
        # Silence could be the host's or the jump's own; a ping tells them apart.
        asked_at = self.ping()
        with suppress(TimeoutError):
            return await result_of(forward.answer, timeout - first_wait)
        silent = self.first_silent(asked_at)
        if silent is None:
            raise Failure(State.TIMEOUT, f"no answer to {self.host} in {round(timeout, 1):g} s")
        if not silent._is_looking_up_a_name():
            silent.retire()
            raise ConnectionLost(silent.host)
        if silent is self and not parse_ip(forward.destination[0]):
            raise Failure(State.DNS, f"{self.host} got no answer from its DNS in {timeout:g} s")
        raise Failure(State.NO_ROUTE, f"{silent.host} is stuck in a DNS lookup", silent.host)

    def _is_looking_up_a_name(self) -> bool:
        """Whether sshd may be resolving a name for us, during which it answers nothing at all."""
        return any(
            not parse_ip(forward.destination[0])
            and self.transport.heard_at < forward.asked_at + _PING_AFTER_SECONDS
            and time.monotonic() < self.transport.heard_at + _LONGEST_LOOKUP_SECONDS
            for forward in self.transport.pending_forwards()
        )

    def _down(self) -> ConnectionLost:
        return ConnectionLost((self.first_dead() or self).host)
