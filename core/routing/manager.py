"""Reaches hosts: races their ways, logs in, and connects the jumps that those ways need."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.best_attempt import best_attempt
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Host, Role, Scope
from bootmedic.core.model.observation import Attempt, ConnectStage, RouteKind, State
from bootmedic.core.net.stream import Connector, Failure, Stream
from bootmedic.core.routing.jumps import JumpDown, Jumps
from bootmedic.core.routing.plan import ANY_NODE, RoutePlan
from bootmedic.core.routing.prober import Prober
from bootmedic.core.routing.race import PATIENCE, Report, RouteRace, Stage
from bootmedic.core.routing.results import ProbeResults
from bootmedic.core.ssh.attempt import AttemptBuilder
from bootmedic.core.ssh.connection import ConnectionLost, SshConnection
from bootmedic.core.ssh.login import Logins
from bootmedic.core.ssh.route import Route

Rungs = Callable[[AttemptBuilder, Report, CancelToken], None]

T = TypeVar("T")

_MOST_RELAYS = 4
_MOST_REBUILDS = 2


@dataclass(frozen=True)
class Outcome:
    """The caller closes the link or stream."""

    attempts: tuple[Attempt, ...]
    link: SshConnection | None = None
    stream: Stream | None = None
    winner: Attempt | None = None


@dataclass(frozen=True, slots=True)
class LoginPolicy:
    """Says where bootmedic may log in unasked. The jumps that a route needs are always allowed."""

    hosts: bool = True
    nodes: bool = True


class ConnectionManager:
    """Probes and logs in to the hosts of one plan.

    A new plan gets a new manager. Work under way then runs to its end on the old one, and only
    what a login showed is still recorded.
    """

    def __init__(
        self,
        plan: RoutePlan,
        prober: Prober,
        logins: Logins,
        jumps: Jumps,
        results: ProbeResults,
        *,
        timeout: float,
        policy: LoginPolicy,
        connectors: Sequence[Connector],
        lifetime: CancelToken,
    ) -> None:
        """`connectors` may change while the manager is in use."""
        self.plan = plan
        self.replaced: Future[None] = Future()  # done once there is a newer plan
        self.nodes_may_relay = policy.nodes
        self._policy = policy
        self._prober = prober
        self._logins = logins
        self._results = results
        self._timeout = timeout
        self._jumps = jumps
        self._connectors = connectors
        self._lifetime = lifetime
        self._logging_in: dict[str, Future[None]] = {}
        self._last_good: dict[str, Route] = {}
        nodes = [host for host in plan.hosts if host.role.is_node and host.addresses]
        nodes.sort(key=lambda host: all(a.scope is Scope.PRIVATE for a in host.addresses))
        self._relays = [host.name for host in nodes[:_MOST_RELAYS]]
        jumps.retain(lambda link: link.route in plan.routes(link.host))

    def may_log_in(self, host: Host) -> bool:
        """Whether a check logs in to the host, or only reads its banner."""
        if host.role is Role.JUMP:
            return host.name in self.plan.jump_names
        return self._policy.hosts and (self._policy.nodes or not host.role.is_node)

    def reconsider(self, *, asked_by_user: bool = False) -> None:
        """Something changed, so earlier failures and favourite routes no longer count."""
        self._jumps.forget_failures()
        self._last_good.clear()
        if asked_by_user:
            self.try_again()

    def start_probe(self, name: str, cancel: CancelToken, *, afresh: bool = False) -> Future[None]:
        """Start reading the host's banner. Cancelling the future stops it."""
        return _start(lambda scope, _: self._probe(name, scope, afresh), cancel)

    def start_visit(
        self, name: str, use: Callable[[SshConnection], T], cancel: CancelToken
    ) -> Future[T | None]:
        """Start a check's one login, and `use` it. It is shared with those who need a jump.

        Cancelling the future succeeds only until the login begins, so that none is wasted.
        """
        return _start(partial(self._visit, name, use), cancel)

    def _probe(self, name: str, cancel: CancelToken, afresh: bool) -> None:
        link = self._jumps.link(name) if self.plan.host(name).role is Role.JUMP else None
        if link and link.responds(self._timeout, cancel):  # a bastion may ban those who only knock
            self._results.amend(name, [link.attempt])
            return
        if not afresh and (route := self._last_good.get(name)):
            outcome = self._first_answer([route], self._prober.greet, cancel)
            if outcome.stream:
                outcome.stream.close()
                self._record(self._results.amend, name, outcome)
                return
            self._last_good.pop(name, None)
        outcome = self._first_answer(self._routes(name), self._prober.greet, cancel)
        if outcome.stream:
            outcome.stream.close()
        self._record(self._results.post, name, outcome)

    def _visit(
        self,
        name: str,
        use: Callable[[SshConnection], T],
        cancel: CancelToken,
        commit: Callable[[], None],
    ) -> T | None:
        finished = self._logging_in[name] = Future()
        try:
            routes = self._routes(name)
            outcome = self._log_in(routes, Purpose.DIAGNOSIS, cancel, share=True, commit=commit)
            self._record(self._results.post, name, outcome)
        finally:
            self._logging_in.pop(name, None)
            finished.set_result(None)
        try:
            return use(outcome.link) if outcome.link else None
        finally:
            if outcome.link and outcome.link is not self._jumps.link(name):
                outcome.link.close()

    def _record(
        self, store: Callable[[str, Sequence[Attempt]], None], name: str, outcome: Outcome
    ) -> None:
        """Store an outcome, unless it is a late answer about an earlier plan's routes."""
        if outcome.link or not self.replaced.done():
            store(name, outcome.attempts)

    def connect(self, name: str, purpose: Purpose, cancel: CancelToken) -> Outcome:
        """A connection of the caller's own, over the way that worked last if it still does."""
        outcome = None
        if route := self._last_good.get(name):
            outcome = self._log_in([route], purpose, cancel, share=False)
        if outcome and outcome.link:
            self._results.amend(name, outcome.attempts)
        else:
            outcome = self._log_in(self._routes(name), purpose, cancel, share=False)
            self._record(self._results.post, name, outcome)
        if outcome.link:
            outcome.link.hold_route()
        return outcome

    def connect_over(
        self, connector: Connector, name: str, purpose: Purpose, cancel: CancelToken
    ) -> Outcome:
        """As `connect`, and by no other way."""
        outcome = self._log_in(self.plan.routes_over(connector, name), purpose, cancel, share=False)
        self._record(self._results.post, name, outcome)
        return outcome

    def jump(self, name: str, purpose: Purpose, cancel: CancelToken) -> SshConnection:
        """The shared connection to a jump host; the caller leaves it open. Raises Failure."""
        connect = partial(self._connect_jump, name, purpose)
        return cancel.wait(self._jumps.get((self.plan, name), connect))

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
        self,
        routes: Sequence[Route],
        purpose: Purpose,
        cancel: CancelToken,
        *,
        share: bool,
        commit: Callable[[], None] = lambda: None,
    ) -> Outcome:
        outcome = self._log_in_once(routes, purpose, cancel, share, commit)
        if routes and not outcome.link and self._logins.was_cut_short(routes[0].host):
            return self._log_in_once(routes, purpose, cancel, share, commit)
        return outcome

    def _log_in_once(
        self,
        routes: Sequence[Route],
        purpose: Purpose,
        cancel: CancelToken,
        share: bool,
        commit: Callable[[], None],
    ) -> Outcome:
        link = None
        with closing(self._race(routes, self._prober.greet, cancel)) as race:
            for builder in race:
                host = self.plan.host(builder.route.host)
                self._last_good.setdefault(host.name, builder.route)
                with closing(builder):
                    commit()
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
        with self._jumps.login_locks[host.name]:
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
            return self._jumps.get((self.plan, unwilling), partial(self._connect_relay, unwilling))
        return self._jumps.get((self.plan, route.via), partial(self._connect_jump, route.via))

    def _own_routes(self, name: str) -> list[Route]:
        return [route for route in self.plan.routes(name) if not route.through_cluster]

    def _connect_jump(self, name: str, purpose: Purpose = Purpose.JUMP) -> SshConnection:
        if visit := self._logging_in.get(name):  # spare the host a second connection
            with suppress(TimeoutError):
                self._lifetime.wait(visit, PATIENCE)
        if link := self._jumps.link(name):
            return link
        outcome = self._log_in(self._own_routes(name), purpose, self._lifetime, share=True)
        self._record(self._results.note_jump, name, outcome)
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


def _start(work: Callable[[CancelToken, Callable[[], None]], T], cancel: CancelToken) -> Future[T]:
    """Run `work` on a thread. Its future can be cancelled until it calls its second argument."""
    future: Future[T] = Future()

    def committed() -> bool:
        with suppress(RuntimeError):  # it was told of its cancellation before
            return future.running() or future.set_running_or_notify_cancel()
        return False

    def commit() -> None:
        if not committed():
            raise Cancelled

    def run() -> None:
        try:
            with cancel.scope() as scope:
                future.add_done_callback(lambda _: scope.cancel())
                result = work(scope, commit)
        except BaseException as error:
            if not future.cancelled() and committed():
                future.set_exception(error)
        else:
            if committed():
                future.set_result(result)

    spawn(run, "check")
    return future
