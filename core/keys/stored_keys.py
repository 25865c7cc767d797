"""SSH keys and their passphrases as entries of the vault."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bootmedic.core.errors import UnusableInput
from bootmedic.core.keys.identity import Identity
from bootmedic.core.keys.private import NotAKey, PrivateKey, UnusableKey
from bootmedic.core.keys.vault import Entry, Vault
from bootmedic.core.model.keys import FoundKey, KeyOrigin, KeyStatus, PublicKey

KEY = "ssh-key"  # named by its fingerprint
PASSPHRASE = "ssh-passphrase"  # named by the digest of the encrypted key, wherever that moves


class PassphraseNeeded(UnusableInput):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} is encrypted.", "Give its passphrase.")


class KeyFile:
    """A key file that the user wants to import, or whose passphrase is to be remembered."""

    def __init__(self, path: Path) -> None:
        """Read the file. Raises UnusableInput, with advice for what the file is instead."""
        self.path = path = path.expanduser().absolute()
        try:
            self._identity = Identity.of_file(path, KeyOrigin.CHOSEN)
        except NotAKey as error:
            raise self._refusal(f"{error}{_private_twin(path)}") from None
        if self._identity.private is None:
            raise self._refusal(self._identity.found.detail)
        self.private = self._identity.private

    def decrypted(self, passphrase: str | None) -> PrivateKey:
        """Return the key without encryption. Raises PassphraseNeeded or WrongPassphrase."""
        if not self.private.encrypted:
            return self.private
        if passphrase is None:
            raise PassphraseNeeded(self.path)
        return self.private.decrypted(passphrase)

    def import_into(self, vault: Vault, plain: PrivateKey, *, or_in_memory: bool = True) -> Entry:
        facts = self._facts(plain)
        return vault.put(KEY, facts["fingerprint"], plain.pem, facts, or_in_memory=or_in_memory)

    def remember(self, vault: Vault, passphrase: str, *, or_in_memory: bool = True) -> Entry:
        """Store the file's passphrase in the vault. Raises WrongPassphrase."""
        facts = self._facts(self.decrypted(passphrase))
        secret = passphrase.encode(errors="surrogateescape")
        return vault.put(PASSPHRASE, self.private.digest, secret, facts, or_in_memory=or_in_memory)

    def require_encryption(self) -> None:
        if not self.private.encrypted:
            raise UnusableInput(
                f"{self.path.name} has no passphrase.", "To keep the key itself, import it."
            )

    def public(self, plain: PrivateKey) -> PublicKey:
        try:
            plain.signer()  # the full check, before the user deletes the file
        except UnusableKey as error:
            raise self._refusal(str(error)) from None
        self._identity.unlock(plain)
        public = self._identity.found.public
        assert public is not None
        return public

    def _facts(self, plain: PrivateKey) -> dict[str, str]:
        public = self.public(plain)
        return {
            "fingerprint": public.fingerprint,
            "algorithm": public.algorithm,
            "comment": public.comment,
            "file": str(self.path),
            "digest": self.private.digest if self.private.encrypted else "",
        }

    def _refusal(self, why: str) -> UnusableInput:
        return UnusableInput(f"{self.path.name} cannot be kept.", why)


def with_stored(found: Iterable[Identity], vault: Vault) -> list[Identity]:
    """Add the vault's keys and passphrases to the found keys, without asking the keyring."""
    entries = vault.entries(KEY, PASSPHRASE)
    imported = [_imported(vault, entry) for entry in entries if entry.kind == KEY]
    # A chosen file that was imported and then deleted is not missed.
    replaced = {str(i.path) for i in imported if i.path and not i.path.exists()}
    identities = [i for i in found if i.found.location not in replaced]
    stale = []
    for entry in entries:
        path = Path(entry.fact("file"))
        if entry.kind == PASSPHRASE and not any(i.path == path for i in identities):
            with suppress(NotAKey):
                identities.append(Identity.of_file(path, KeyOrigin.REMEMBERED))
        files = [i for i in identities if _is_file_of(entry, i)]
        for identity in files:
            identity.learn(public_half(entry))
            if entry.kind == PASSPHRASE:
                identity.keep_in(vault, entry)
        if entry.kind == PASSPHRASE and not files:
            stale.append(_stale(vault, entry))
    return [*identities, *imported, *stale]


def forget(vault: Vault, key: FoundKey) -> None:
    vault.remove(KEY if key.origin is KeyOrigin.KEYRING else PASSPHRASE, key.entry)


def source_remains(vault: Vault, fingerprint: str) -> bool:
    """Return whether the file that a key was imported from still holds it."""
    for entry in vault.entries(KEY):
        if entry.name == fingerprint:
            with suppress(NotAKey):
                file = Identity.of_file(Path(entry.fact("file")), KeyOrigin.CHOSEN)
                readable = file.private is not None
                return readable and (file.fingerprint == fingerprint or _is_file_of(entry, file))
    return False


def public_half(entry: Entry) -> PublicKey:
    return PublicKey(*map(entry.fact, ("algorithm", "fingerprint", "comment")))


def _is_file_of(entry: Entry, identity: Identity) -> bool:
    return identity.private is not None and identity.private.digest == entry.fact("digest")


def _imported(vault: Vault, entry: Entry) -> Identity:
    path = Path(entry.fact("file"))
    location = f"{'memory' if entry.in_memory else 'the keyring'} ({path.name})"
    identity = Identity(FoundKey(location, KeyOrigin.KEYRING, KeyStatus.READY, public_half(entry)))
    identity.path = path
    identity.keep_in(vault, entry)
    return identity


def _stale(vault: Vault, entry: Entry) -> Identity:
    """Represent a passphrase whose file has gone or changed, so that it can be removed."""
    detail = (
        "The file whose passphrase is remembered has gone or changed. "
        "Put it back, or remove the passphrase."
    )
    file, public = entry.fact("file"), public_half(entry)
    identity = Identity(
        FoundKey(file, KeyOrigin.REMEMBERED, KeyStatus.UNUSABLE, public, detail=detail)
    )
    identity.keep_in(vault, entry)
    return identity


def _private_twin(path: Path) -> str:
    twin = Path(str(path).removesuffix(".pub").removesuffix("-cert"))
    return f" Here that is {twin}." if path.suffix == ".pub" and twin.is_file() else ""
