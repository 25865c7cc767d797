"""Decides what one login does about the host's key: go on, ask, or stop."""

from dataclasses import replace

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.model.history import Purpose
from bootmedic.core.model.host import Role
from bootmedic.core.model.observation import ConnectStage, HostKeyChange, State
from bootmedic.core.net.stream import Failure
from bootmedic.core.ssh.attempt import AttemptBuilder
from bootmedic.core.ssh.host_certificate import OfferedKey
from bootmedic.core.ssh.host_config import Strictness
from bootmedic.core.ssh.host_key_review import HostKeyReview
from bootmedic.core.ssh.host_keys import KeyTrust, known_as

_UNCONFIRMED = "Nobody has confirmed this host's key"
_WANTS_A_SECRET = "The host asks for a password or a code, which an impostor could keep and use."


class HostKeyCheck:
    """Applies ssh_config's strictness to what is known of the key, asking the user if need be."""

    def __init__(
        self,
        builder: AttemptBuilder,
        offered: OfferedKey,
        trust: KeyTrust,
        review: HostKeyReview,
        purpose: Purpose,
        cancel: CancelToken,
    ) -> None:
        self.key = offered.public
        self.asked = False
        self._builder = builder
        self._has_certificate = offered.certificate is not None
        self._trust = trust
        self._review = review
        self._under_review = purpose is Purpose.HOST_KEY  # the caller will show the key
        self._cancel = cancel
        self._vouched = trust.vouched
        self._stop = trust.objection

    def before_login(self, role: Role) -> None:
        """Raise Failure unless the key is trusted enough to offer our own."""
        trust, strictness = self._trust, self._builder.route.config.strictness
        # The cluster's own hosts get no certificates, whatever `@cert-authority *` says.
        expects_certificate = self._has_certificate or (role is Role.JUMP and not trust.seen_before)
        uncertified = strictness is Strictness.UNSET and trust.uncertified and expects_certificate
        if self._stop or self._vouched:
            pass
        elif strictness >= Strictness.ASK and trust.contradiction:
            self._stop = trust.contradiction
        elif strictness >= Strictness.ASK:
            setting = f"Your ssh_config says StrictHostKeyChecking {strictness.name.lower()}."
            self._hold(setting, may_ask=strictness is Strictness.ASK)
        elif uncertified or (self._under_review and not trust.seen_before):
            self._hold()
        self.raise_if_stopped()
        seen = "as at earlier logins" if trust.seen_before else "seen for the first time"
        self._builder.passed(
            ConnectStage.HOST_KEY, f"{self.key.fingerprint}, {self._vouched or seen}"
        )

    def before_typing(self) -> bool:
        """Return whether a secret may be sent. An impostor could have let our key in."""
        if not (self._vouched or self._stop):
            self._hold(_WANTS_A_SECRET)
        return bool(self._vouched)

    def raise_if_stopped(self) -> None:
        if stop := self._stop:
            self._builder.note(host_key_change=stop)
            why = "which is ruled out" if stop.revoked else "which nobody has confirmed"
            why = f"not {stop.expected}" if stop.expected else why
            raise Failure(State.HOST_KEY_CHANGED, f"the host offers {self.key.fingerprint}, {why}")

    def _hold(self, why: str = "", *, may_ask: bool = True) -> None:
        trust, route = self._trust, self._builder.route
        other = trust.contradiction
        differs = f", and it differs from the one in {other.recorded_in}" if other else ""
        doubt = " ".join(filter(None, (f"{_UNCONFIRMED}{differs}.", trust.uncertified, why)))
        held = HostKeyChange(known_as(route.config), self.key, doubt=doubt)
        self.asked = may_ask and self._review.can_ask and not self._under_review
        if self.asked and self._review.accepts(route.host, held, self._cancel):
            self._vouched = "as you confirmed"
        else:
            self._stop = replace(held, declined=self.asked)
