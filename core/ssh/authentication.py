"""Proves who we are to one sshd: with keys, and with whatever else a bastion asks for."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import paramiko

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled
from bootmedic.core.keys.identity import Identity
from bootmedic.core.keys.private import UnusableKey
from bootmedic.core.model.observation import State
from bootmedic.core.net.stream import Failure
from bootmedic.core.prompts import Field, Prompter, Question
from bootmedic.core.ssh.transport import LOST, Transport
from bootmedic.core.text import printable

KEY, PASSWORD, DIALOGUE = "publickey", "password", "keyboard-interactive"
_LOGIN_SECONDS = 25  # sshd may first wait for a reverse lookup of our address
_TYPING_SECONDS = 600  # sshd's own LoginGraceTime usually ends it sooner
_MOST_TRIES = 3
_MOST_ROUNDS = 12
_ASKS_PASSWORD = re.compile(r"(?:.*\W)?password(?: for \S+)?:?\s*", re.IGNORECASE)
_NOT_REUSABLE = re.compile(r"one.?time|otp|code|token|new|current|retype", re.IGNORECASE)


class _Declined(paramiko.SSHException):
    pass


class Authentication:
    """Runs one login. `password` is the one that worked last, before and afterwards.

    `is_genuine` is asked before anything typed goes to the host.
    """

    def __init__(
        self,
        transport: Transport,
        host: str,
        user: str,
        prompter: Prompter | None,
        password: str | None,
        is_genuine: Callable[[], bool],
        cancel: CancelToken,
    ) -> None:
        self.password = password
        self.identity: Identity | None = None
        self.offered: list[str | None] = []
        self.passed: list[str] = []
        self.wanted: list[str] = []  # what the host would still take, other than a key
        self.wrong_answers = 0
        self.asked = False
        self._transport = transport
        self._host, self._user = host, user
        self._prompter = prompter
        self._is_genuine = is_genuine
        self._cancel = cancel
        self._rounds = 0

    def run(self, offers: Sequence[Identity], *, ask_for_methods: bool) -> bool:
        """Return whether the host let us in. Raises Failure if the connection itself fails."""
        transport, keys = self._transport, list(offers)
        allowed = [KEY]
        if ask_for_methods:
            allowed = self._request("none", partial(transport.auth_none, self._user)) or allowed
        while not transport.is_authenticated():
            self.wanted = [method for method in allowed if method != KEY]
            typed = [method for method in (DIALOGUE, PASSWORD) if method in allowed]
            if not transport.is_active() and (self.offered or self.asked):
                return False
            if KEY in allowed and keys:
                allowed = self._offer(keys.pop(0)) or allowed
            elif typed and self._may_type:
                try:
                    allowed = self._type(typed[0], allowed)
                except _Declined:
                    return False
            else:
                return False
        return True

    @property
    def _may_type(self) -> bool:
        within_limits = self.wrong_answers < _MOST_TRIES and self._rounds < _MOST_ROUNDS
        return within_limits and bool(self._prompter or self.password)

    def _offer(self, identity: Identity) -> list[str] | None:
        try:
            signer = identity.signer()
        except UnusableKey:
            return None
        before = len(self.passed)
        further = self._request(KEY, partial(self._transport.auth_publickey, self._user, signer))
        self.offered.append(identity.fingerprint)
        if len(self.passed) > before:
            self.identity = identity
        return further

    def _type(self, method: str, allowed: list[str]) -> list[str]:
        transport, rounds, passed = self._transport, self._rounds, len(self.passed)
        if method == PASSWORD:
            password = self._answer("", "", [("Password", False)])[0]
            send = partial(transport.auth_password, self._user, password, fallback=False)
        else:
            send = partial(transport.auth_interactive, self._user, self._answer)
        further = self._request(method, send, _TYPING_SECONDS)
        if len(self.passed) == passed:
            if self._rounds == rounds:  # it is offered, but has nothing to ask
                return [other for other in allowed if other != method]
            self.wrong_answers += 1
            self.password = None
        return further or allowed

    def _answer(self, name: str, instruction: str, prompts: list[tuple[str, bool]]) -> list[str]:
        if not prompts:
            return []
        self._rounds += 1
        label = prompts[0][0][:200]
        reusable = (
            len(prompts) == 1
            and bool(_ASKS_PASSWORD.fullmatch(label))
            and not _NOT_REUSABLE.search(label)
        )
        if reusable and self.password:
            return [self.password]
        if self._prompter is None or self._rounds > _MOST_ROUNDS:
            raise _Declined
        if not (self._is_genuine() and self._transport.is_active()):
            raise _Declined
        self.asked = True
        said = printable(f"{name}\n{instruction}".strip()[:600])
        explanation = " ".join(
            [
                *(["That was refused."] if self.wrong_answers else []),
                "This host wants more than a key. Your answer is not stored.",
                *([f"It says: {said}"] if said else []),
            ]
        )
        fields = tuple(
            Field(printable(text[:200]).strip().rstrip(":") or "Answer", secret=not echo)
            for text, echo in prompts[:8]
        )
        try:
            question = Question(f"Log in to {self._host} as {self._user}", explanation, fields)
            answers = self._prompter(question, self._cancel)
        except Cancelled:
            answers = None
        if answers is None:
            raise _Declined
        if reusable:
            self.password = answers[0]
        return answers

    def _request(
        self, method: str, send: Callable[[], list[str]], seconds: float = _LOGIN_SECONDS
    ) -> list[str] | None:
        """Send one request, and return the methods that may follow, if they have changed."""
        self._transport.auth_timeout = _LOGIN_SECONDS
        try:
            self._transport.ensure_session()
        except LOST:
            if self.offered or self.asked:  # its MaxAuthTries is lower than usual
                return None
            raise Failure(State.RESET, "the host hung up before the login") from None
        self._transport.auth_timeout = seconds
        try:
            further = send()
        except _Declined:
            raise
        except paramiko.BadAuthenticationType as error:
            return list(error.allowed_types)
        except LOST as error:  # refused, or the agent would not sign
            if "timeout" in str(error):
                raise Failure(State.TIMEOUT, f"the login stalled for {seconds:g} s") from None
            return None
        self.passed.append(method)
        return further
