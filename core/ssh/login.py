"""Runs the last stages of an attempt: host key and login."""

import threading
import time
from collections.abc import Callable

import paramiko

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.keys.keyset import KeySet
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Role
from bootmedic.core.model.observation import Attempt, ConnectStage, State
from bootmedic.core.net.stream import Failure
from bootmedic.core.prompts import Prompter
from bootmedic.core.ssh.attempt import AttemptBuilder
from bootmedic.core.ssh.authentication import DIALOGUE, PASSWORD, Authentication
from bootmedic.core.ssh.connection import SshConnection
from bootmedic.core.ssh.host_key_check import HostKeyCheck
from bootmedic.core.ssh.host_key_review import HostKeyReview
from bootmedic.core.ssh.host_keys import HostKeys, known_as
from bootmedic.core.ssh.pacing import PROBE_PENALTY, REFUSAL_PENALTY, Penalties
from bootmedic.core.ssh.transport import Transport
from bootmedic.core.wording import count, listing

_KEEPALIVE_SECONDS = 30
_KEY_EXCHANGE_STEPS = 4
_A_CROWD = 16
_MEANS = {PASSWORD: "a password", DIALOGUE: "a typed answer"}


Account = tuple[str, str, str]  # host, its key's fingerprint, user


class Logins:
    """Logs in, blocking its thread, and remembers refusals so that none is repeated unasked."""

    def __init__(
        self,
        keys: KeySet,
        host_keys: HostKeys,
        penalties: Penalties,
        timeout: float,
        prompter: Prompter | None,
        record: Callable[[SshConnection, Purpose], None],
    ) -> None:
        self._keys = keys
        self._host_keys = host_keys
        self._penalties = penalties
        self._timeout = timeout
        self._prompter = prompter
        self._review = HostKeyReview(host_keys, prompter)
        self._record = record
        self._under_way: set[Transport] = set()
        self._refused: dict[Account, Attempt] = {}
        self._passwords: dict[Account, str | None] = {}
        self._keys_useless: set[Account] = set()
        self._cut_short: set[str] = set()

    def forget_refusals(self) -> None:
        """Allow refused logins to be repeated, because the user has asked for that."""
        self._refused.clear()
        self._review.forget_refusals()

    def note_cut_short(self, host: str) -> None:
        self._cut_short.add(host)

    def was_cut_short(self, host: str) -> bool:
        """Return whether the host deserves a second connection, and forget that it does.

        Our keys used up its tries before a password, our own crowd may have stalled it, or it hung
        up while the user looked at its key.
        """
        cut_short = host in self._cut_short
        self._cut_short.discard(host)
        return cut_short

    def log_in(
        self, builder: AttemptBuilder, role: Role, purpose: Purpose, cancel: CancelToken
    ) -> SshConnection | None:
        """Take an attempt from its banner to a login. Without a link, the builder says why."""
        stream, banner = builder.stream, builder.banner
        assert stream and banner
        config, link = builder.route.config, None
        types = self._host_keys.algorithms(config)
        transport = Transport(stream, banner.received, types, config.host_key_algorithms)
        stage = ConnectStage.HOST_KEY
        self._under_way.add(transport)
        try:
            with cancel.on_cancel(transport.close):
                self._exchange_keys(builder, transport)
                offered = transport.offered_key
                trust = self._host_keys.assess(config, offered)
                check = HostKeyCheck(builder, offered, trust, self._review, purpose, cancel)
                check.before_login(role)
                stage = ConnectStage.LOGIN
                if check.asked and not transport.is_active():
                    self._cut_short.add(builder.route.host)
                self._authenticate(builder, transport, role, check, cancel)
            cancel.check()
            self._host_keys.remember(known_as(config), check.key)
            self._penalties.charge(builder.source, -PROBE_PENALTY)
            transport.set_keepalive(_KEEPALIVE_SECONDS)
            builder.stream = None
            link = SshConnection(builder.route, transport, builder.attempt, builder.jump)
            self._record(link, purpose)
        except Failure as failure:
            cancel.check()
            dead = builder.jump.first_dead() if builder.jump else None
            lost = dead and Failure(
                State.NO_ROUTE, f"the connection to {dead.host} was lost", dead.host
            )
            builder.failed(stage, lost or failure)
        finally:
            self._under_way.discard(transport)
            if link is None:
                transport.close()
        return link

    def _exchange_keys(self, builder: AttemptBuilder, transport: Transport) -> None:
        seconds = self._timeout * 1.4
        negotiated = threading.Event()
        deadline = time.monotonic() + seconds * _KEY_EXCHANGE_STEPS
        transport.start_client(negotiated)
        # Only silence is a stall: a slow exchange that moves is a busy computer's.
        while not negotiated.wait(min(transport.heard_at + seconds, deadline) - time.monotonic()):
            if time.monotonic() >= min(transport.heard_at + seconds, deadline):
                if len(self._under_way) >= _A_CROWD:
                    self._cut_short.add(builder.route.host)
                raise Failure(State.TIMEOUT, f"the key exchange stalled for {seconds:.1f} s")
        if not (transport.is_active() and transport.initial_kex_done):
            error = transport.get_exception()
            why = f": {error}" if isinstance(error, paramiko.SSHException) else ""
            raise Failure(State.RESET, f"the key exchange was broken off{why}")

    def _authenticate(
        self,
        builder: AttemptBuilder,
        transport: Transport,
        role: Role,
        check: HostKeyCheck,
        cancel: CancelToken,
    ) -> None:
        host, config = builder.route.host, builder.route.config
        account = (host, check.key.fingerprint, config.user)
        if earlier := self._refused.get(account):
            builder.note(offered_keys=earlier.offered_keys, accepts=earlier.accepts)
            raise Failure(State.AUTH_FAILED, earlier.detail)
        offers = self._keys.offers(
            role, config.identity_files, config.identities_only, config.certificate_files
        )
        # A cluster's own hosts have no passwords, so whoever asks for one there is a stranger.
        prompter = self._prompter if role is Role.JUMP else None
        password = self._passwords.get(account)
        login = Authentication(
            transport, host, config.user, prompter, password, check.before_typing, cancel
        )
        skip_keys = account in self._keys_useless
        succeeded = login.run(() if skip_keys else offers, ask_for_methods=role is Role.JUMP)
        self._passwords[account] = login.password if succeeded else None
        builder.note(offered_keys=tuple(login.offered))
        if succeeded:
            key = login.identity
            means = [f"the key from {key.found.location}"] if key else []
            means += [_MEANS[method] for method in dict.fromkeys(login.passed) if method in _MEANS]
            builder.note(key=key.fingerprint if key else None, methods=tuple(login.passed))
            builder.passed(
                ConnectStage.LOGIN, f"as {config.user}, with {listing(means) or 'no proof'}"
            )
            builder.reached(State.OK, f"logged in as {config.user}")
            return
        if builder.jump and builder.jump.first_dead():
            raise Failure(State.RESET, "the connection was lost during the login")
        if login.offered or login.wrong_answers:
            self._penalties.charge(builder.source, REFUSAL_PENALTY - PROBE_PENALTY)
        check.raise_if_stopped()
        detail = _refusal(login, config.user)
        builder.note(detail=detail, accepts=tuple(login.wanted))
        hung_up = not (transport.is_active() or login.passed or skip_keys)
        if check.asked and not (transport.is_active() or login.asked):
            self._cut_short.add(host)
        elif prompter and login.wanted and hung_up and not login.asked:
            self._keys_useless.add(account)
            self._cut_short.add(host)
        else:
            self._keys_useless.discard(account)
            self._refused[account] = builder.attempt
        raise Failure(State.AUTH_FAILED, detail)


def _refusal(login: Authentication, user: str) -> str:
    keys = f"{user} was refused with {count(len(login.offered), 'key')}"
    wanted = listing([_MEANS.get(method, method) for method in login.wanted], joiner="or")
    if login.wrong_answers:
        return f"the password or code for {user} was refused"
    if wanted and login.offered and not login.passed:
        return f"{keys}; the host also takes {wanted}"
    if wanted:
        return f"the host wants {wanted} for {user}"
    return keys if login.offered else "there is no key to offer"
