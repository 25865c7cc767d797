"""One running debug pod: shells on its node, and streams from there to other hosts."""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.concurrency.loop import in_thread
from bootmedic.core.fixes.context import FixContext
from bootmedic.core.kube.debug_pod import CONNECTED, RELAY, Input, PodPlace
from bootmedic.core.kube.errors import KubeError
from bootmedic.core.kube.execution import Execution
from bootmedic.core.model.history import IN_DEBUG_POD, Login, Purpose
from bootmedic.core.model.host import Host
from bootmedic.core.model.observation import DEBUG_POD_ON, RouteKind, State
from bootmedic.core.net.dialer import refuse_metadata_service
from bootmedic.core.net.stream import AsyncStream, Failure, Stream, ThreadedStream, reported_state
from bootmedic.core.routing.connecting import check_may_dial, why_not_connected
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.connector import Connector, Dial
from bootmedic.core.ssh.pacing import Slots

_NOT_CONNECTED = re.compile(r"bash: (?:line \d+: )?(?!/dev/tcp)\S+: (.+)\n.*/dev/tcp/")


class DebugPod(Connector):
    """Runs commands in a debug pod. All methods but `open` block, on any thread."""

    kind = RouteKind.NODE
    ssh_only = True  # it is itself reached through the API's port

    def __init__(self, context: FixContext, run: str, host: str) -> None:
        self.run = run
        self.host = host
        self.label: str = DEBUG_POD_ON + host
        self.removed = False
        self._case = context.case
        self._place = PodPlace(run)
        self._executions: list[Execution] = []
        self._lock = threading.Lock()
        self._has_relayed = False
        self._relays = Slots(6, hold_seconds=0.5, most=16)  # each takes three threads

    def shell(
        self, command: str | None, size: tuple[int, int] | None, term: str, cancel: CancelToken
    ) -> Execution:
        """Start a root shell on the node, with a terminal if `size`. Raises BootmedicError."""
        words = ["env", f"TERM={term}", "bash", *(["-l"] if command is None else ["-c", command])]
        execution = self._execute(words, Input.TERMINAL if size else Input.TO_ITS_END, cancel)
        self._note(Purpose.TERMINAL if command is None else Purpose.COMMAND)
        if size:
            with suppress(OSError):
                execution.resize_pty(*size)
        return execution

    async def open(self, dial: Dial) -> AsyncStream:
        async with self._relays.one():
            forward = partial(self.forward, dial.config.hostname, dial.config.port, dial.begin())
            return ThreadedStream(await in_thread(forward, "relay", lambda relay: relay.close()))

    def forward(self, address: str, port: int, timeout: float, cancel: CancelToken) -> Stream:
        """Connect from the node to `address`. Raises Failure or Cancelled."""
        refuse_metadata_service(address)
        try:
            words = ["bash", "-c", RELAY, "bash", address, str(port)]
            relay = self._execute(words, Input.ENDLESS, cancel)
        except KubeError as error:
            raise self._failure(error.cause) from None
        if not self._has_relayed:
            self._has_relayed = True
            self._note(Purpose.JUMP)
        with ExitStack() as on_failure, cancel.on_cancel(relay.close):
            on_failure.callback(relay.close)
            relay.settimeout(timeout)
            try:
                first = relay.recv(len(CONNECTED))
            except TimeoutError:
                detail = f"no answer to {self.label} in {round(timeout, 1):g} s"
                raise Failure(State.TIMEOUT, detail) from None
            cancel.check()
            if first != CONNECTED:
                raise self._why_not_connected(relay)
            on_failure.pop_all()
        return relay

    def connect(self, host: Host, purpose: Purpose, cancel: CancelToken) -> SshConnection:
        """Log in to a host through this pod only. The caller closes the connection."""
        case = self._case
        check_may_dial(case.mode, host)
        link = case.network.connections.connect_over(self, host.name, purpose, cancel).link
        case.network.host_keys.save()
        if link is None:
            raise why_not_connected(case.diagnosis(), host.name)
        return link

    def why_ended(self, execution: Execution) -> str:
        """Explain why an execution ended without an exit status."""
        if self.removed:
            return f"The debug pod on {self.host} was removed."
        why = (
            f" ({self._case.network.redactor.text(execution.trouble)})" if execution.trouble else ""
        )
        return f"The connection to the debug pod on {self.host} was lost{why}."

    def disconnect(self) -> None:
        self.removed = True
        for execution in self._executions:
            execution.close()

    def _execute(self, words: Sequence[str], given: Input, cancel: CancelToken) -> Execution:
        if self.removed:
            raise KubeError(f"The debug pod on {self.host} was removed.", "Open a new one.")
        with self._case.context().api.client(cancel) as api:
            execution = self._place.execute(api, words, given)
        with self._lock:
            self._executions = [execution, *(each for each in self._executions if not each.closed)]
        return execution

    def _why_not_connected(self, relay: Execution) -> Failure:
        said = relay.recv_stderr(1000).decode(errors="replace")
        if far_end := _NOT_CONNECTED.search(said):
            return Failure(reported_state(far_end[1]), f"{far_end[1].lower()} (says {self.label})")
        return self._failure(relay.trouble or " ".join(said.split()) or "the connection was lost")

    def _failure(self, why: str) -> Failure:
        """Build a failure of the pod itself, which leaves the host unchecked."""
        return Failure(State.UNCHECKED, f"{self.label} could not be used: {why.rstrip('.')}")

    def _note(self, purpose: Purpose) -> None:
        case, where = self._case, self._place.namespace
        now, route = case.context().now(), IN_DEBUG_POD
        login = Login(now, self.host, where, "root", purpose, route, methods=())
        case.network.history.keep(login)
        case.network.changed.set()
