"""Reaches hosts: races their ways, logs in, and connects the jumps that those ways need."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.best_attempt import best_attempt
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Role, Scope
from bootmedic.core.model.observation import Attempt, ConnectStage, RouteKind, State
from bootmedic.core.net.stream import Connector, Failure, Stream
from bootmedic.core.routing.jumps import JumpDown, Jumps
from bootmedic.core.routing.plan import ANY_NODE, Route, RoutePlan
from bootmedic.core.routing.prober import Prober
from bootmedic.core.routing.race import PATIENCE, Report, RouteRace, Stage
from bootmedic.core.routing.results import ProbeResults
from bootmedic.core.ssh.attempt import AttemptBuilder
from bootmedic.core.ssh.connection import ConnectionLost, SshConnection
from bootmedic.core.ssh.login import Logins

Rungs = Callable[[AttemptBuilder, Report, CancelToken], None]

_MOST_RELAYS = 4
_MOST_REBUILDS = 2


@dataclass(frozen=True)
class Outcome:
    """The caller closes the link or stream."""

    attempts: tuple[Attempt, ...]
    link: SshConnection | None = None
    stream: Stream | None = None
    winner: Attempt | None = None


class ConnectionManager:
    def __init__(
        self,
        plan: RoutePlan,
        prober: Prober,
        logins: Logins,
        jumps: Jumps,
        results: ProbeResults,
        *,
        timeout: float,
        nodes_may_relay: bool,
        connectors: Sequence[Connector] = (),
    ) -> None:
        """`connectors` may change while the router is in use."""
        self.plan = plan
        self.nodes_may_relay = nodes_may_relay
        self._prober = prober
        self._logins = logins
        self._results = results
        self._timeout = timeout
        self._jumps = jumps
        self._connectors = connectors
        self._lifetime = CancelToken()
        self._login_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._logging_in: dict[str, Future[None]] = {}
        self._last_good: dict[str, Route] = {}
        nodes = [host for host in plan.hosts if host.role.is_node and host.addresses]
        nodes.sort(key=lambda host: all(a.scope is Scope.PRIVATE for a in host.addresses))
        self._relays = [host.name for host in nodes[:_MOST_RELAYS]]
        jumps.retain(lambda link: link.route in plan.routes(link.host))

    def close(self) -> None:
        """The jumps stay connected: the router of the next plan takes them over."""
        self._lifetime.cancel()

    def reconsider(self, *, asked_by_user: bool = False) -> None:
        """Something changed, so earlier failures and favourite routes no longer count."""
        self._jumps.forget_failures()
        self._last_good.clear()
        if asked_by_user:
            self.try_again()

    def probe(self, name: str, cancel: CancelToken, *, afresh: bool = False) -> None:
        """Read the host's banner, over the way that worked last if it still does."""
        link = self._jumps.link(name) if self.plan.host(name).role is Role.JUMP else None
        if link and link.responds(self._timeout, cancel):  # a bastion may ban those who only knock
            self._results.amend(name, [link.attempt])
            return
        if not afresh and (route := self._last_good.get(name)):
            outcome = self._first_answer([route], self._prober.greet, cancel)
            if outcome.stream:
                outcome.stream.close()
                self._results.amend(name, outcome.attempts)
                return
            self._last_good.pop(name, None)
        outcome = self._first_answer(self._routes(name), self._prober.greet, cancel)
        if outcome.stream:
            outcome.stream.close()
        self._results.post(name, outcome.attempts)

    @contextmanager
    def visit(
        self, name: str, purpose: Purpose, cancel: CancelToken
    ) -> Iterator[SshConnection | None]:
        """Log in once, sharing that login with those who need the host as a jump."""
        finished = self._logging_in[name] = Future()
        try:
            outcome = self._log_in(self._routes(name), purpose, cancel, share=True)
            self._results.post(name, outcome.attempts)
        finally:
            self._logging_in.pop(name, None)
            finished.set_result(None)
        try:
            yield outcome.link
        finally:
            if outcome.link and outcome.link is not self._jumps.link(name):
                outcome.link.close()

    def connect(self, name: str, purpose: Purpose, cancel: CancelToken) -> Outcome:
        """A connection of the caller's own, over the way that worked last if it still does."""
        outcome = None
        if route := self._last_good.get(name):
            outcome = self._log_in([route], purpose, cancel, share=False)
        if outcome and outcome.link:
            self._results.amend(name, outcome.attempts)
        else:
            outcome = self._log_in(self._routes(name), purpose, cancel, share=False)
            self._results.post(name, outcome.attempts)
        if outcome.link:
            outcome.link.hold_route()
        return outcome

    def connect_over(
        self, connector: Connector, name: str, purpose: Purpose, cancel: CancelToken
    ) -> Outcome:
        """As `connect`, and by no other way."""
        outcome = self._log_in(self.plan.routes_over(connector, name), purpose, cancel, share=False)
        self._results.post(name, outcome.attempts)
        return outcome

    def jump(self, name: str, purpose: Purpose, cancel: CancelToken) -> SshConnection:
        """The shared connection to a jump host; the caller leaves it open. Raises Failure."""
        return cancel.wait(self._jumps.get(name, partial(self._connect_jump, name, purpose)))

    def try_again(self) -> None:
        """The user asks for a login, so one that was refused or declined may be repeated."""
        self._jumps.forget_failures(final_too=True)
        self._logins.forget_refusals()
        self._prober.forget_refusals()

    def open_port(self, name: str, port: int, cancel: CancelToken) -> Outcome:
        """A stream to another port of a host, over the same ways as SSH.

        Not over a stepping stone, which is itself reached through the API's port.
        """
        routes = (
            w.to_port(port)
            for w in self._routes(name)
            if not (w.config.proxy_command or w.connector)
        )
        return self._first_answer(list(dict.fromkeys(routes)), self._prober.dial, cancel)

    def open_service(self, address: str, port: int, timeout: float, cancel: CancelToken) -> Outcome:
        dial = partial(self._prober.dial, timeout=timeout)
        return self._first_answer(self.plan.routes_to_service(address, port), dial, cancel)

    def _routes(self, name: str) -> list[Route]:
        relay = self.nodes_may_relay and any(other != name for other in self._relays)
        routes = self.plan.routes(name)
        by_node = [route for route in routes if route.kind is RouteKind.NODE]
        return [
            *(route for route in routes if route.kind is not RouteKind.NODE),
            *(
                route
                for connector in tuple(self._connectors)
                for route in self.plan.routes_over(connector, name)
            ),
            *(
                route
                for route in by_node
                if (relay if route.via == ANY_NODE else self.nodes_may_relay)
            ),
        ]

    def _race(self, routes: Sequence[Route], rungs: Rungs, cancel: CancelToken) -> RouteRace:
        return RouteRace(routes, self._jump_for, partial(self._climb, rungs), cancel)

    def _first_answer(self, routes: Sequence[Route], rungs: Rungs, cancel: CancelToken) -> Outcome:
        with closing(self._race(routes, rungs, cancel)) as race:
            builder = next(iter(race), None)
        if builder is None:
            return Outcome(race.attempts)
        if builder.attempt.state is State.OPEN:
            self._last_good[builder.route.host] = builder.route
        return Outcome(race.attempts, stream=builder.stream, winner=builder.attempt)

    def _log_in(
        self, routes: Sequence[Route], purpose: Purpose, cancel: CancelToken, *, share: bool
    ) -> Outcome:
        outcome = self._log_in_once(routes, purpose, cancel, share)
        if routes and not outcome.link and self._logins.was_cut_short(routes[0].host):
            return self._log_in_once(routes, purpose, cancel, share)
        return outcome

    def _log_in_once(
        self, routes: Sequence[Route], purpose: Purpose, cancel: CancelToken, share: bool
    ) -> Outcome:
        link = None
        with closing(self._race(routes, self._prober.greet, cancel)) as race:
            for builder in race:
                host = self.plan.host(builder.route.host)
                self._last_good.setdefault(host.name, builder.route)
                with closing(builder):
                    if share:
                        link = self._shared_login(builder, purpose, cancel)
                    else:
                        link = self._logins.log_in(builder, host.role, purpose, cancel)
                if link:
                    self._last_good[host.name] = builder.route
                # At a private address, the laptop's own network may hold a different machine.
                maybe_stranger = builder.route.is_direct and (
                    host.scope_of(builder.attempt.address) is not Scope.PUBLIC
                )
                refused = builder.attempt.state.saw_banner
                if link or (refused and not maybe_stranger and routes[-1].host == routes[0].host):
                    break
        return Outcome(race.attempts, link, winner=link.attempt if link else None)

    def _shared_login(
        self, builder: AttemptBuilder, purpose: Purpose, cancel: CancelToken
    ) -> SshConnection | None:
        host = self.plan.host(builder.route.host)
        with self._login_locks[host.name]:
            link = self._jumps.link(host.name)
            if link and link.responds(self._timeout, cancel):
                builder.attempt = builder.attempt.with_login_of(link.attempt)
                return link
            link = self._logins.log_in(builder, host.role, purpose, cancel)
            may_serve = host.name in self.plan.jump_names or host.name in self._relays
            if link and may_serve and not builder.route.through_cluster:
                self._jumps.keep(link)
            return link

    def _climb(
        self,
        rungs: Rungs,
        builder: AttemptBuilder,
        jump: Future[SshConnection] | None,
        report: Report,
        cancel: CancelToken,
    ) -> None:
        """Run the rungs through the way's jump, rebuilding or replacing a jump that fails."""
        route, rebuilds = builder.route, 0
        unwilling: frozenset[str] = frozenset()
        while True:
            try:
                link = cancel.wait(jump) if jump else None
                if link and route.host in link.hops:
                    raise JumpDown(None, "it is on the way to that jump host")
                builder.restart(link)
                rungs(builder, report, cancel)
                if not (link and route.via == ANY_NODE and builder.attempt.forwarding_refused):
                    return
                unwilling |= {link.host}
            except ConnectionLost as down:
                rebuilds += 1
                if rebuilds > _MOST_REBUILDS:
                    builder.failed(ConnectStage.TCP, JumpDown(down.host, str(down)))
                    return
            except Failure as failure:
                if not unwilling:
                    builder.failed(ConnectStage.TCP, failure)
                return
            report(Stage.WAITING_FOR_JUMP)
            jump = self._jump_for(route, unwilling)

    def _jump_for(
        self, route: Route, unwilling: frozenset[str] = frozenset()
    ) -> Future[SshConnection] | None:
        if route.via is None:
            return None
        if route.via == ANY_NODE:
            return self._jumps.get((ANY_NODE, unwilling), partial(self._connect_relay, unwilling))
        return self._jumps.get(route.via, partial(self._connect_jump, route.via))

    def _own_routes(self, name: str) -> list[Route]:
        return [route for route in self.plan.routes(name) if not route.through_cluster]

    def _connect_jump(self, name: str, purpose: Purpose = Purpose.JUMP) -> SshConnection:
        if visit := self._logging_in.get(name):  # spare the host a second connection
            with suppress(TimeoutError):
                self._lifetime.wait(visit, PATIENCE)
        if link := self._jumps.link(name):
            return link
        outcome = self._log_in(self._own_routes(name), purpose, self._lifetime, share=True)
        self._results.note_jump(name, outcome.attempts)
        if outcome.link:
            return outcome.link
        host = self.plan.host(name)
        best = best_attempt(host, outcome.attempts, on_network=False)
        if best is None:
            raise JumpDown(name, f"{name} has no address")
        if best.failed_hop:
            raise JumpDown(best.failed_hop, best.detail, forbidden=best.forwarding_refused)
        detail = f"the hop {name} failed ({best.state.label.lower()})"
        raise JumpDown(name, detail, final=best.state.saw_banner)

    def _connect_relay(self, unwilling: frozenset[str]) -> SshConnection:
        names = [name for name in self._relays if name not in unwilling]
        link = next(filter(None, map(self._jumps.link, names)), None)
        if link is None:
            routes = sorted(
                (w for n in names for w in self._own_routes(n)), key=lambda w: w.kind.position
            )
            link = self._log_in(routes, Purpose.JUMP, self._lifetime, share=True).link
        if link is None:
            raise JumpDown(None, "no other node could serve as a jump")
        self._results.note_jump(link.host, [link.attempt])
        return link
