"""A case's connections, and what they have shown. It outlives changes of plan."""

import threading

from bootmedic.core.case.environment import Environment
from bootmedic.core.case.logins import LoginHistory
from bootmedic.core.case.observer import Observer, Uses
from bootmedic.core.concurrency import CancelToken
from bootmedic.core.keys.keyset import KeySet
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Host, Role
from bootmedic.core.net.proxy import Proxies
from bootmedic.core.net.stream import Connector
from bootmedic.core.prompts import Prompter
from bootmedic.core.redaction.redactor import Redactor
from bootmedic.core.routing.endpoints import endpoints_of
from bootmedic.core.routing.jumps import Jumps
from bootmedic.core.routing.manager import ConnectionManager
from bootmedic.core.routing.plan import RoutePlan
from bootmedic.core.routing.prober import Prober
from bootmedic.core.routing.results import ProbeResults
from bootmedic.core.sources.install_dir import InstallDirectory
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.host_keys import HostKeys
from bootmedic.core.ssh.login import Logins
from bootmedic.core.ssh.pacing import Penalties

_POLL_SECONDS = 0.02


class Network:
    def __init__(self, environment: Environment, timeout: float, prompter: Prompter | None) -> None:
        self.changed = threading.Event()
        self.redactor = Redactor(())
        self.keys = KeySet()
        self.host_keys = HostKeys()
        self.results = ProbeResults(self.redactor, environment.now, self.changed.set)
        self.history = LoginHistory(environment.now)
        self.connectors: list[Connector] = []
        penalties, dialer = Penalties(), environment.dialer
        self._prober = Prober(dialer, Proxies(dialer, prompter), penalties, timeout)
        self._logins = Logins(
            self.keys, self.host_keys, penalties, timeout, prompter, self.history.record
        )
        self._jumps = Jumps()
        self._store = environment.store
        self._timeout = timeout
        self._current: Observer | None = None

    def serve(self, directory: InstallDirectory) -> None:
        """What is learnt from now on is kept with this cluster."""
        self.host_keys.keep_in(self._store.host_keys(directory.key))
        self.history.keep_in(self._store.logins(directory.key))

    def let_logins_end(self, cancel: CancelToken) -> None:
        """A new plan calls off all that is under way, and would log in to those hosts again."""
        quiet = 0
        while quiet < 2:  # a login that has just ended is about to become a visit
            cancel.sleep(_POLL_SECONDS)
            busy = self._logins.under_way or (self._current and self._current.visiting)
            quiet = 0 if busy else quiet + 1

    def connected_jump(self, name: str) -> SshConnection | None:
        return self._jumps.link(name)

    def first_jump(self, purpose: Purpose, cancel: CancelToken) -> SshConnection:
        """The shared connection to the first hop that the user chose. Raises Failure."""
        assert self._current is not None
        connections = self._current.connections
        return connections.jump(connections.plan.chosen_hops[0], purpose, cancel)

    def observer(
        self,
        directory: InstallDirectory,
        plan: RoutePlan,
        uses: Uses,
        *,
        log_in: bool,
        node_logins: bool,
    ) -> Observer:
        """Take up a new plan, and retire the last one's observer. Nothing is dialled yet."""
        endpoints = {e.name: e for e in endpoints_of(directory.cluster, directory.progress)}
        earlier = self._current
        if earlier:
            earlier.connections.close()
            for name, seen in earlier.endpoints.items():
                if name in endpoints and seen.excuse == endpoints[name].excuse:
                    endpoints[name] = seen
        connections = ConnectionManager(
            plan,
            self._prober,
            self._logins,
            self._jumps,
            self.results,
            timeout=self._timeout,
            nodes_may_relay=node_logins,
            connectors=self.connectors,
        )

        def may_log_in(host: Host) -> bool:
            if host.role is Role.JUMP:
                return host.name in plan.jump_names
            return log_in and (node_logins or not host.role.is_node)

        self._current = Observer(
            connections,
            self.results,
            directory.credentials,
            self.redactor,
            self._timeout,
            may_log_in,
            uses,
            self.changed.set,
            endpoints,
            earlier.journal if earlier else None,
        )
        return self._current

    def close(self) -> None:
        if self._current:
            self._current.connections.close()
        self._jumps.close()
        self.host_keys.save()
