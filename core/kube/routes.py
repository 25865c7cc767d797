"""Finds a route to the API: by its name, at a host's address, or on a host's own loopback."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import Cancelled
from bootmedic.core.kube import paths
from bootmedic.core.kube.client import Client, Dial
from bootmedic.core.kube.config import Kubeconfig
from bootmedic.core.kube.errors import (
    Forbidden,
    KubeError,
    Unauthorized,
    Unreachable,
)
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Role, parse_ip
from bootmedic.core.net.stream import Failure, Stream
from bootmedic.core.routing.attempts import Outcome
from bootmedic.core.routing.manager import ConnectionManager
from bootmedic.core.routing.race import PATIENCE
from bootmedic.core.ssh.connection import ConnectionLost
from bootmedic.core.wording import host_port

_PORT_ON_HOSTS = 6443
_LOOPBACK = "127.0.0.1"
_MOST_MASTERS = 3
_SLACK = 0.5  # so that a dial's own words for its timeout come first
_NEXT_STEP = "If the API is up but private, set a jump host. Else read bootkube's journal."

_Opened = tuple[Stream, tuple[str, ...]]


class ApiRoutes:
    """Races the routes to the API. `connections` gives the manager of the current plan."""

    def __init__(
        self,
        config: Kubeconfig,
        connections: Callable[[], ConnectionManager],
        timeout: float,
    ) -> None:
        self._config = config
        self._connections = connections
        self._timeout = timeout

    def working(self, cancel: CancelToken) -> Dial:
        """Return the first route that works. The name has a head start. Raises KubeError."""
        deadline = time.monotonic() + self._timeout + _SLACK
        ended: SimpleQueue[Future[Dial] | None] = SimpleQueue()
        tries: list[Future[Dial]] = []
        with cancel.scope() as scope, scope.on_cancel(lambda: ended.put(None)):

            def start(opens: Callable[[ConnectionManager, CancelToken], _Opened]) -> None:
                dial = partial(self._dial, opens)
                tries.append(spawn(partial(self._prove, dial, scope), "cluster API"))
                tries[-1].add_done_callback(ended.put)

            start(self._by_name)
            with suppress(TimeoutError, KubeError):
                return scope.wait(tries[0], min(PATIENCE, self._timeout / 3))
            if not (tries[0].done() and isinstance(tries[0].exception(), Unauthorized)):
                for opens in self._through_hosts():
                    start(opens)
            with suppress(Empty):
                for _ in tries:
                    done = ended.get(timeout=max(deadline - time.monotonic(), 0))
                    cancel.check()
                    if done and not isinstance(done.exception(), KubeError):
                        return done.result()
            raise self._most_telling(tries)

    def _prove(self, dial: Dial, cancel: CancelToken) -> Dial:
        """Make a request: a load balancer with nothing behind it accepts connections too."""
        with suppress(Forbidden):
            Client(self._config, dial, self._timeout, cancel).get(f"{paths.NODES}?limit=1")
        return dial

    def _most_telling(self, tries: Sequence[Future[Dial]]) -> KubeError:
        """Choose the error to show: any answer, or else the silence at the API's own name."""
        errors = [attempt.exception() if attempt.done() else None for attempt in tries]
        answers = [e for e in errors if isinstance(e, KubeError) and not isinstance(e, Unreachable)]
        error = next(iter(answers), errors[0])
        silence = f"no answer in {self._timeout:g} s"
        return error if isinstance(error, KubeError) else self._unreachable(silence)

    def _through_hosts(self) -> Iterator[Callable[[ConnectionManager, CancelToken], _Opened]]:
        """Yield routes to hosts' addresses. sshd would freeze while it looked up a name for us."""
        plan = self._connections().plan
        hosts = [host for host in plan.hosts if host.addresses and not host.removed]
        masters = [host for host in hosts if host.role is Role.MASTER]
        for host in (*(h for h in hosts if h.role is Role.BOOTSTRAP), *masters[:_MOST_MASTERS]):
            if all(parse_ip(known.address) for known in host.addresses):
                yield partial(self._at_host, host.name)
            # The bootstrap host and a lone master have no other node to be reached through.
            is_jump = host.role is Role.BOOTSTRAP and host.name in plan.jump_names
            if is_jump or (masters == [host] and self._connections().may_log_in(host)):
                yield partial(self._inside_host, host.name)

    def _dial(
        self, opens: Callable[[ConnectionManager, CancelToken], _Opened], cancel: CancelToken
    ) -> _Opened:
        try:
            return opens(self._connections(), cancel)
        except Cancelled:
            cancel.check()
            raise self._unreachable("its route was closed") from None
        except (Failure, ConnectionLost) as error:
            raise self._unreachable(str(error)) from None

    def _by_name(self, connections: ConnectionManager, cancel: CancelToken) -> _Opened:
        config = self._config
        return self._opened(
            connections.open_service(config.host, config.port, self._timeout, cancel)
        )

    def _at_host(self, name: str, connections: ConnectionManager, cancel: CancelToken) -> _Opened:
        return self._opened(connections.open_port(name, _PORT_ON_HOSTS, cancel))

    def _inside_host(
        self, name: str, connections: ConnectionManager, cancel: CancelToken
    ) -> _Opened:
        if not connections.plan.routes(name):
            raise self._unreachable(f"{name} is gone")
        link = connections.jump(name, Purpose.JUMP, cancel)
        return connections.forward(link, _LOOPBACK, _PORT_ON_HOSTS, cancel), link.hops

    def _opened(self, outcome: Outcome) -> _Opened:
        if outcome.stream and outcome.winner:
            return outcome.stream, outcome.winner.route
        raise self._unreachable(outcome.attempts[0].detail if outcome.attempts else "no route")

    def _unreachable(self, detail: str) -> Unreachable:
        where = host_port(self._config.host, self._config.port)
        return Unreachable(f"The API at {where} cannot be reached: {detail}.", _NEXT_STEP)
