"""Asks the user about a host key that nobody has confirmed, one host at a time."""

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.errors import Cancelled
from bootmedic.core.model.observation import HostKeyChange
from bootmedic.core.prompts import Prompter, Question
from bootmedic.core.ssh.host_keys import HostKeys
from bootmedic.core.ssh.pacing import Slots

_LONGEST_QUESTION_SECONDS = 3600


class HostKeyReview:
    def __init__(self, host_keys: HostKeys, prompter: Prompter | None) -> None:
        self._host_keys = host_keys
        self._prompter = prompter
        self._turn = Slots(1, hold_seconds=_LONGEST_QUESTION_SECONDS)
        self._declined: set[tuple[str, str]] = set()

    @property
    def can_ask(self) -> bool:
        return self._prompter is not None

    def forget_refusals(self) -> None:
        self._declined.clear()

    def accepts(self, name: str, held: HostKeyChange, cancel: CancelToken) -> bool:
        """A yes is stored at once. A no stands until the user asks for another try."""
        subject = (held.host, held.offered.fingerprint)
        assert self._prompter is not None
        with self._turn.one(cancel):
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
