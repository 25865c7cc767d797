"""The keys of an open case, or of the user alone. Methods may block."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from bootmedic.core.errors import UnusableInput
from bootmedic.core.keys import stored_keys
from bootmedic.core.keys.keyset import KeySet
from bootmedic.core.keys.search import KeySources, chosen_key, find_keys
from bootmedic.core.keys.vault import Entry
from bootmedic.core.model.keys import FoundKey, KeyOrigin, KeyStatus, PublicKey


class UserKeys:
    """Finds and stores keys. Without `or_in_memory`, a failed store raises VaultUnavailable."""

    def __init__(self, keyset: KeySet, sources: KeySources, files: Sequence[Path] = ()) -> None:
        self.keyset = keyset
        self.vault = sources.vault
        self.or_in_memory = True
        self._sources = sources
        self._files = [path.expanduser().absolute() for path in files]

    def refresh(self) -> None:
        self.keyset.fill(None, find_keys(self._sources, self._files))

    def found(self) -> tuple[FoundKey, ...]:
        return self.keyset.found()

    def unlock(self, location: str, passphrase: str, *, remember: bool = False) -> None:
        """Decrypt a key file, and remember its passphrase if asked. Raises WrongPassphrase."""
        self.keyset.unlock(location, passphrase)
        if remember:
            self.remember(Path(location), passphrase)

    def import_file(self, path: Path, passphrase: str | None = None) -> Entry:
        """Copy a key into the vault. Raises PassphraseNeeded, WrongPassphrase or UnusableInput."""
        file = stored_keys.KeyFile(path)
        known = self.keyset.opened(file.private) if passphrase is None else None
        plain = known or file.decrypted(passphrase)
        entry = file.import_into(self.vault, plain, or_in_memory=self.or_in_memory)
        self.refresh()
        return entry

    def remember(self, path: Path, passphrase: str | None) -> Entry:
        """Store a passphrase. Raises PassphraseNeeded, WrongPassphrase or UnusableInput."""
        file = stored_keys.KeyFile(path)
        file.require_encryption()
        if passphrase is None:
            raise stored_keys.PassphraseNeeded(path)
        entry = file.remember(self.vault, passphrase, or_in_memory=self.or_in_memory)
        self.refresh()
        return entry

    def is_only_copy(self, key: FoundKey) -> bool:
        """Return whether no known file holds an imported key. An agent's copy does not count."""
        if key.origin is not KeyOrigin.KEYRING:
            return False
        return not (
            self.keyset.file_of(key.entry) or stored_keys.source_remains(self.vault, key.entry)
        )

    def remove(self, key: FoundKey) -> None:
        """Take an imported key or a passphrase out of the vault. No key file is touched."""
        stored_keys.forget(self.vault, key)
        self.keyset.relock(key.entry)
        self.refresh()


class KeyFileSettings(Protocol):
    """The key files that the user chose for a cluster."""

    @property
    def key_files(self) -> list[Path]: ...

    def add_key_file(self, path: Path) -> None: ...

    def remove_key_file(self, path: Path) -> None: ...


class CaseKeys(UserKeys):
    """The user's keys, matched against those that one cluster accepts."""

    def __init__(self, keyset: KeySet, sources: KeySources, settings: KeyFileSettings) -> None:
        super().__init__(keyset, sources)
        self._settings = settings
        self._accepted: Sequence[PublicKey] | None = None
        self._folder: Path | None = None
        self._installers = b""
        self._configured: Sequence[Path] = ()

    def search(
        self, accepted: Sequence[PublicKey] | None, folder: Path | None, installers: bytes
    ) -> None:
        """Search the install folder too, and include the installer's own key."""
        self._accepted, self._folder, self._installers = accepted, folder, installers
        self.vault.allow_retry()
        self.refresh()

    def refresh(self) -> None:
        found = find_keys(self._sources, self._settings.key_files, self._folder, self._installers)
        self.keyset.fill(self._accepted, found)
        self.keyset.configured(self._configured)

    def note_configured(self, files: Sequence[Path]) -> None:
        """Add the key files that ssh_config names for the hosts."""
        self._configured = files
        self.keyset.configured(files)

    def add_file(self, path: Path) -> KeyStatus:
        """Remember a key file for this cluster. Raises UnusableInput if it cannot serve."""
        chosen = chosen_key(path.expanduser().absolute()).found
        if chosen.status is KeyStatus.UNUSABLE:
            raise UnusableInput(f"{path.name} cannot be used.", chosen.detail)
        self._settings.add_key_file(Path(chosen.location))
        self.refresh()
        return next((key for key in self.found() if key.location == chosen.location), chosen).status

    def forget_file(self, location: str) -> None:
        """Stop using a chosen file for this cluster."""
        self._settings.remove_key_file(Path(location))
        self.refresh()
