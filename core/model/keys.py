"""Holds the public facts about SSH keys and the keyring."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from bootmedic.core.model.safe_text import Name


@dataclass(frozen=True, slots=True)
class PublicKey:
    """The type, fingerprint and comment of an SSH key."""

    algorithm: str
    fingerprint: Name  # as `ssh-keygen -l` prints it
    comment: str = ""

    def __str__(self) -> str:
        return f"{self.fingerprint} ({self.comment or self.algorithm})"


class KeyOrigin(StrEnum):
    """Where a key was found."""

    CHOSEN = "chosen"
    AGENT = "agent"
    KEYRING = "keyring"  # imported into the vault
    REMEMBERED = "remembered"  # a file that is known only because its passphrase is kept
    SSH_FOLDER = "ssh-folder"
    NEARBY = "nearby"
    INSTALLER = "installer"


class KeyStatus(StrEnum):
    """Whether a key can be used now."""

    READY = "ready"
    LOCKED = "locked"  # needs its passphrase
    SEALED = "sealed"  # imported, but the keyring does not give it back
    UNUSABLE = "unusable"


class SecretStorage(StrEnum):
    """Where bootmedic holds an imported key, or a key file's passphrase."""

    KEYRING = "keyring"
    MEMORY = "memory"


@dataclass(frozen=True, slots=True)
class Certificate:
    """An OpenSSH user certificate."""

    location: str
    expires: datetime | None = None

    def expired(self, now: datetime) -> bool:
        return self.expires is not None and self.expires <= now

    def validity(self, now: datetime) -> str:
        if self.expires is None:
            return "never expires"
        verb = "expired on" if self.expired(now) else "is valid until"
        return f"{verb} {self.expires:%Y-%m-%d %H:%M} UTC"


@dataclass(frozen=True, slots=True)
class FoundKey:
    """The public facts about a key that the search found."""

    location: str
    origin: KeyOrigin
    status: KeyStatus
    public: PublicKey | None = None
    matches: bool = False  # it is one of the install config's keys
    detail: str = ""  # why it is unusable, and what to do
    kept: SecretStorage | None = None
    entry: str = ""  # the name under which it, or its passphrase, is kept
    certificates: tuple[Certificate, ...] = ()

    @property
    def fingerprint(self) -> str | None:
        return self.public.fingerprint if self.public else None

    @property
    def is_file(self) -> bool:
        return self.origin not in (KeyOrigin.AGENT, KeyOrigin.KEYRING, KeyOrigin.INSTALLER)

    @property
    def place(self) -> str:
        if self.kept and self.is_file:
            where = "the keyring" if self.kept is SecretStorage.KEYRING else "memory"
            return f"{self.location}, passphrase in {where}"
        return self.location

    def certificate_lapsed(self, now: datetime) -> bool:
        return bool(self.certificates) and all(c.expired(now) for c in self.certificates)

    def condition(self, now: datetime) -> str:
        if self.status is KeyStatus.READY and self.certificates:
            return "Certificate expired" if self.certificate_lapsed(now) else "Ready, certified"
        return _CONDITIONS[self.status]


_CONDITIONS = {
    KeyStatus.READY: "Ready",
    KeyStatus.LOCKED: "Needs its passphrase",
    KeyStatus.SEALED: "Needs the keyring",
    KeyStatus.UNUSABLE: "Cannot be used",
}


class KeyringState(StrEnum):
    UNASKED = "unasked"
    READY = "ready"
    WAITING = "waiting"  # probably for the user to answer its unlock prompt
    LOCKED = "locked"
    ABSENT = "absent"


@dataclass(frozen=True, slots=True)
class KeyringStatus:
    state: KeyringState
    cause: str
    next_step: str = ""
