"""Asks the user about a host key that nobody has confirmed, one host at a time."""

import threading
from contextlib import ExitStack

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.observation import HostKeyChange
from bootmedic.core.prompts import Prompter, Question
from bootmedic.core.ssh.host_keys import HostKeys


class HostKeyReview:
    """Puts the question, and remembers which keys the user has declined."""

    def __init__(self, host_keys: HostKeys, prompter: Prompter | None) -> None:
        self._host_keys = host_keys
        self._prompter = prompter
        self._turn = threading.Lock()
        self._declined: set[tuple[str, str]] = set()

    @property
    def can_ask(self) -> bool:
        return self._prompter is not None

    def forget_refusals(self) -> None:
        self._declined.clear()

    def accepts(self, name: str, held: HostKeyChange, cancel: CancelToken) -> bool:
        """Ask the user. A yes is stored at once, and a no stands until they try again."""
        subject = (held.host, held.offered.fingerprint)
        assert self._prompter is not None
        while not self._turn.acquire(timeout=0.1):
            cancel.check()
        with ExitStack() as turn:
            turn.callback(self._turn.release)
            cancel.check()
            if self._host_keys.is_confirmed(held.host, held.offered):
                return True
            if subject in self._declined:
                return False
            try:
                answer = self._prompter(_question(name, held), cancel)
            except Cancelled:
                return False
            if answer is None:
                self._declined.add(subject)
            else:
                self._host_keys.trust(held)
            return answer is not None


def _question(name: str, held: HostKeyChange) -> Question:
    return Question(
        f"Is this really {name if name == held.host else f'{name} ({held.host})'}?",
        f"{held.doubt} Compare the fingerprint with the one on the host's console, or ask whoever "
        "runs the host.",
        verbatim=f"{held.offered.algorithm}\n{held.offered.fingerprint}",
        agreement="Trust this key",
    )
