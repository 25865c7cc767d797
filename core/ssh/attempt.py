"""Builds the record of one attempt, stage by stage."""

from dataclasses import replace
from typing import Any

from bootmedic.core.model.observation import Attempt, ConnectStage, State, Step
from bootmedic.core.net.stream import AsyncStream, Failure
from bootmedic.core.ssh.banner import Banner
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.route import Route


class AttemptBuilder:
    """Holds an attempt that is under way, with its jump and its open stream."""

    def __init__(self, route: Route) -> None:
        self.route = route
        self.jump: SshConnection | None = None
        self.stream: AsyncStream | None = None
        self.banner: Banner | None = None
        self.restart(None)

    @property
    def source(self) -> tuple[str, tuple[str, ...]]:
        """The host and the last hop, by whose address its sshd counts penalties."""
        return self.route.host, self.attempt.route[-1:]

    def restart(self, jump: SshConnection | None) -> None:
        self.close()
        self.jump, self.banner = jump, None
        config = self.route.config
        hops = jump.hops if jump else tuple(filter(None, [self.route.last_hop]))
        self.attempt = Attempt(
            config.hostname, config.port, self.route.kind, hops, user=config.user
        )

    def note(self, **facts: Any) -> None:
        self.attempt = replace(self.attempt, **facts)

    def passed(self, stage: ConnectStage, detail: str) -> None:
        self.note(steps=(*self.attempt.steps, Step(stage, True, detail)))

    def reached(self, state: State, detail: str) -> None:
        self.note(state=state, detail=detail)

    def failed(self, stage: ConnectStage, failure: Failure) -> None:
        """Record a failure. A fault before the host leaves the host's own stages unchecked."""
        self.close()
        own = failure.hop is None and failure.state is not State.UNCHECKED
        self.note(
            state=failure.state,
            detail=failure.detail,
            failed_hop=failure.hop,
            forwarding_refused=failure.forbidden,
            steps=(*self.attempt.steps, Step(stage, False, failure.detail)) if own else (),
            latency_ms=self.attempt.latency_ms if own else None,
        )

    def close(self) -> None:
        stream, self.stream = self.stream, None
        if stream is not None:
            stream.close()
