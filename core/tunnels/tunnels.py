"""Forwards a port on this computer's loopback through a host, and reconnects when it drops."""

import errno
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat

import paramiko

from bootmedic.core.case.case import Case
from bootmedic.core.concurrency import CancelToken, spawn
from bootmedic.core.errors import BootmedicError, Cancelled, UnusableInput, reason
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Host, Role, parse_ip
from bootmedic.core.model.observation import State
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.transport import close_channel
from bootmedic.core.ssh.watchdog import wait_for_loss
from bootmedic.core.tunnels.forwarding import LOOPBACK, NoAnswer, Target, carry, open_first

_PAUSES = (0, 1, 2, 4, 8)  # then _LONGEST_PAUSE, which sshd's penalties outrun
_LONGEST_PAUSE = 15
_HOLD_SECONDS = 10  # how long a client waits for the tunnel to come back
_ACCEPT_SECONDS = 0.25  # closing does not wake accept() on every system
_NEVER_RETRIED = (State.AUTH_FAILED, State.HOST_KEY_CHANGED, State.REMOVED)


@dataclass(frozen=True)
class Exits:
    """The hosts that a tunnel may come out of, best first, and what to dial from each."""

    hosts: Sequence[str]
    targets: Callable[[Host], Sequence[Target]]
    must_answer: bool = False
    before_login: Callable[[Host], object] = lambda host: None


class Tunnel:
    """Runs by itself once `open` has returned. Any thread may read its attributes."""

    def __init__(self, case: Case, exits: Exits) -> None:
        self.port = 0
        self.host = ""
        self.target: Target | None = None
        self.problem = ""  # why it does not work just now
        self.ended = threading.Event()
        self._case = case
        self._exits = exits
        self._lifetime = CancelToken()
        self._link: SshConnection | None = None
        self._up = threading.Event()
        self._clients: set[socket.socket] = set()

    @property
    def address(self) -> str:
        return f"{LOOPBACK}:{self.port}"

    @property
    def connections(self) -> int:
        return len(self._clients)

    def open(self, port: int, cancel: CancelToken) -> None:
        """Log in and listen. Port 0 is any free one. Raises BootmedicError or Cancelled."""
        listener = _listen(port)
        try:
            self.port = listener.getsockname()[1]
            self._case.connections.try_again()  # the user asks now; later reconnects are unasked
            with cancel.on_cancel(self.close):
                link = self._connect(self._exits.hosts)
        except BaseException:
            listener.close()
            raise
        spawn(partial(self._accept, listener), "tunnel listener")
        spawn(partial(self._keep_up, link), "tunnel keeper")

    def close(self) -> None:
        """Begin to close. `ended` is set once the port is free."""
        self._lifetime.cancel()

    def _connect(self, names: Sequence[str]) -> SshConnection:
        errors: list[BootmedicError] = []
        for name in names:
            host = self._case.host(name)
            try:
                return self._connect_through(host)
            except BootmedicError as error:
                if isinstance(error, NoAnswer) and host.role is not Role.JUMP:
                    raise  # seen from inside the cluster, so more logins would learn nothing
                errors.append(error)
        raise BootmedicError(" ".join(error.cause for error in errors[:2]), errors[0].next_step)

    def _connect_through(self, host: Host) -> SshConnection:
        self._exits.before_login(host)
        link = self._case.connect(host, Purpose.TUNNEL, self._lifetime)
        self.host, self.target = host.name, None
        try:
            close_channel(self._dial(link))
            self.problem = ""
        except BaseException as error:
            if self._exits.must_answer or not isinstance(error, NoAnswer):
                link.close()
                raise
            self.target, self.problem = self._exits.targets(host)[0], error.cause
        self._link = link
        self._up.set()
        return link

    def _dial(self, link: SshConnection) -> paramiko.Channel:
        """Try the target that answered last, then the other addresses, and only then names.

        sshd serves nothing else while it resolves a name.
        """
        last = self.target
        others = [t for t in self._exits.targets(self._case.host(link.host)) if t != last]
        addresses = [target for target in others if parse_ip(target.address)]
        names = [[target] for target in others if target not in addresses]
        errors = []
        for targets in filter(None, ([last] if last else [], addresses, *names)):
            try:
                self.target, channel = open_first(
                    link, targets, self._case.options.timeout, self._lifetime
                )
            except BootmedicError as error:
                errors.append(error)
            else:
                return channel
        raise errors[0]

    def _keep_up(self, link: SshConnection) -> None:
        try:
            while True:
                with closing(link):
                    hop = wait_for_loss(link, self._lifetime)
                    self._up.clear()
                self.problem = f"The connection to {hop} was lost. Reconnecting…"
                link = self._reconnect()
        finally:
            self.close()

    def _reconnect(self) -> SshConnection:
        pauses = chain(_PAUSES, repeat(_LONGEST_PAUSE))
        names = self._worth_trying()
        while names:
            self._lifetime.sleep(next(pauses))
            try:
                return self._connect(names)
            except BootmedicError as error:
                names = self._worth_trying()
                self.problem = f"{error.cause} Reconnecting…" if names else str(error)
        self.problem = self.problem.removesuffix(" Reconnecting…")
        raise Cancelled

    def _worth_trying(self) -> list[str]:
        """Whether to reconnect. A refused login or a changed key is never retried unasked."""
        rows = self._case.diagnosis().snapshot.rows

        def barred(name: str | None) -> bool:
            return name is not None and name in rows and rows[name][1].state in _NEVER_RETRIED

        attempts = {name: rows[name][1].best for name in self._exits.hosts if name in rows}
        return [n for n, a in attempts.items() if not (barred(n) or (a and barred(a.failed_hop)))]

    def _accept(self, listener: socket.socket) -> None:
        with listener, suppress(Cancelled):
            while not self._lifetime.cancelled:
                try:
                    spawn(partial(self._serve, listener.accept()[0]), "tunnel in")
                except TimeoutError:
                    continue
                except (OSError, RuntimeError):  # out of files or threads, until some clients leave
                    self._lifetime.sleep(_ACCEPT_SECONDS)
        self.ended.set()

    def _serve(self, client: socket.socket) -> None:
        with client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if not (self._up.wait(_HOLD_SECONDS) and (link := self._link)):
                return
            try:
                channel = self._dial(link)
            except BootmedicError as error:
                if not link.first_dead():
                    self.problem = error.cause
                return
            self.problem = ""
            self._clients.add(client)
            try:
                carry(client, channel, self._lifetime)
            finally:
                self._clients.remove(client)


def forward_port(case: Case, host: str, target: Target, port: int, cancel: CancelToken) -> Tunnel:
    """Open a tunnel to a target, even if nothing listens there yet."""
    tunnel = Tunnel(case, Exits([case.host(host).name], lambda _: [target]))
    tunnel.open(port, cancel)
    return tunnel


def _listen(port: int) -> socket.socket:
    advice = "Choose another local port, or leave it out for a free one."
    if not 0 <= port < 65536:
        raise UnusableInput(f"{port} is not a port.", advice)
    try:
        listener = socket.create_server((LOOPBACK, port), backlog=socket.SOMAXCONN)
    except OSError as error:
        whys = {errno.EADDRINUSE: "is already in use", errno.EACCES: "is reserved"}
        why = whys.get(error.errno or 0, f"cannot be opened ({reason(error)})")
        raise UnusableInput(f"Port {port} on this computer {why}.", advice) from error
    listener.settimeout(_ACCEPT_SECONDS)
    return listener
