"""One key that might open a host."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import paramiko

from bootmedic.core import text
from bootmedic.core.errors import BootmedicError, reason
from bootmedic.core.keys.certificates import SUFFIX, CertifiedKey, UserCertificate
from bootmedic.core.keys.private import NotAKey, PrivateKey, UnusableKey, recognise
from bootmedic.core.keys.public import parse_public_keys, public_key
from bootmedic.core.keys.vault import Entry, Vault
from bootmedic.core.model.keys import FoundKey, KeyOrigin, KeyStatus, PublicKey, SecretStorage

LARGEST_KEY_FILE = 64 << 10
_AGENT = "the SSH agent"


class Identity:
    """An SSH key from a file, an agent or the vault, which is loaded when first used."""

    def __init__(
        self,
        found: FoundKey,
        private: PrivateKey | None = None,
        load: Callable[[], paramiko.PKey] | None = None,
    ) -> None:
        self.private = private  # as it was found, so perhaps encrypted
        self.path: Path | None = None  # of its file, or the one that it was imported from
        self.certificate: UserCertificate | None = None  # the one that `signer` shows
        self._found = found
        self._plain = private if private and not private.encrypted else None
        self._kept: tuple[Vault, Entry] | None = None
        self._load = load
        self._signer: paramiko.PKey | None = None
        self._lock = threading.Lock()

    @classmethod
    def of_agent(cls, key: paramiko.AgentKey) -> "Identity":
        """Wrap an agent's key or certificate. Raises ValueError."""
        certificate = None
        if key.name.endswith(SUFFIX):
            certificate = UserCertificate.parse(key.blob, _AGENT, key.comment)
            # Or paramiko would show, and ask the agent for, the plain key.
            key.inner_key = None  # type: ignore[attr-defined]
        public = certificate.key if certificate else public_key(key.blob, key.comment)
        identity = cls(FoundKey(_AGENT, KeyOrigin.AGENT, KeyStatus.READY, public), load=lambda: key)
        identity.certificate = certificate
        return identity

    @classmethod
    def of_bytes(
        cls, data: bytes, location: str, origin: KeyOrigin, twin: PublicKey | None = None
    ) -> "Identity":
        """Read a key file's content. `twin` is the key in its .pub file. Raises NotAKey."""
        try:
            private = recognise(data)
        except UnusableKey as error:
            return cls(
                FoundKey(location, origin, KeyStatus.UNUSABLE, error.public, False, str(error))
            )
        status = KeyStatus.LOCKED if private.encrypted else KeyStatus.READY
        identity = cls(FoundKey(location, origin, status, twin), private)
        identity.learn(private.public)
        return identity

    @classmethod
    def of_file(cls, path: Path, origin: KeyOrigin) -> "Identity":
        """Read a key file, and the .pub file beside it. Raises NotAKey."""
        try:
            data = read_small_file(path)
        except (OSError, ValueError) as error:  # no path holds a NUL
            raise NotAKey(f"It could not be read: {reason(error)}.", "Check the path.") from error
        twin = None
        with suppress(OSError, IndexError):
            twin = parse_public_keys(text.decode(read_small_file(Path(f"{path}.pub"))))[0]
        identity = cls.of_bytes(data, str(path), origin, twin)
        identity.path = path
        return identity

    @property
    def found(self) -> FoundKey:
        """Describe the key without blocking. A vault's key is ready until the keyring refuses."""
        found = self._found
        if self._kept is None or not self.needs_vault:
            return found
        vault, entry = self._kept
        if obstacle := vault.obstacle(entry):
            status = KeyStatus.LOCKED if self.private else KeyStatus.SEALED
            return replace(found, status=status, detail=str(obstacle))
        return replace(found, status=KeyStatus.READY)

    @property
    def origin(self) -> KeyOrigin:
        return self._found.origin

    @property
    def fingerprint(self) -> str | None:
        return self._found.fingerprint

    @property
    def ready(self) -> bool:
        return self.found.status is KeyStatus.READY

    @property
    def needs_vault(self) -> bool:
        unusable = self._found.status is KeyStatus.UNUSABLE
        return self._kept is not None and self._plain is None and not unusable

    def learn(self, public: PublicKey | None) -> None:
        """Set the public key, unless the same one is already known with a comment."""
        known = self._found.public
        if public and not (known and known.comment and known.fingerprint == public.fingerprint):
            self._found = replace(self._found, public=public)

    def keep_in(self, vault: Vault, entry: Entry) -> None:
        """Link the vault entry that holds this file's passphrase or, with no file, the key."""
        self._kept = (vault, entry)
        kept = SecretStorage.MEMORY if entry.in_memory else SecretStorage.KEYRING
        self._found = replace(self._found, kept=kept, entry=entry.name)

    def unlock(self, plain: PrivateKey) -> None:
        self._plain = plain
        self._found = replace(self._found, status=KeyStatus.READY)
        self.learn(plain.public)

    def plain(self) -> PrivateKey:
        """Return the decrypted key, waiting briefly for the keyring. Raises UnusableKey."""
        if self._plain:
            return self._plain
        if self._kept is None or not self.needs_vault:
            raise UnusableKey(self._found.detail or "It needs its passphrase.", "")
        vault, entry = self._kept
        try:
            secret = vault.secret(entry)
            if self.private:
                self.unlock(self.private.decrypted(secret.decode(errors="surrogateescape")))
            else:
                self.unlock(recognise(secret))
        except BootmedicError as error:
            raise UnusableKey(error.cause, error.next_step) from None
        return self.plain()

    def signer(self) -> paramiko.PKey:
        """Return the key as paramiko signs with it. Raises UnusableKey."""
        with self._lock:
            if self._signer is None:
                self._signer = self._load() if self._load else self.plain().signer()
            return self._signer

    def certified(self, certificate: UserCertificate) -> "Identity":
        found = self.found
        identity = Identity(
            replace(found, location=f"{found.location} and its certificate"),
            load=lambda: CertifiedKey(self.signer(), certificate),
        )
        identity.certificate = certificate
        return identity


def read_small_file(path: Path) -> bytes:
    if path.exists() and not path.is_file():  # opening a pipe would wait for ever
        raise OSError("it is not a regular file")
    with path.open("rb") as file:
        return file.read(LARGEST_KEY_FILE)


def read_certificate(path: Path) -> UserCertificate | None:
    try:
        return UserCertificate.of_text(text.decode(read_small_file(path)), str(path))
    except (OSError, ValueError):
        return None
