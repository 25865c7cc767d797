"""The keys of one case."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import paramiko

from bootmedic.core.keys.certificates import UserCertificate
from bootmedic.core.keys.identity import Identity, read_certificate, read_small_file
from bootmedic.core.keys.offer_order import effort, guesses, within_budget
from bootmedic.core.keys.private import NotAKey, PrivateKey, UnusableKey
from bootmedic.core.keys.public import parse_public_keys
from bootmedic.core.model.host import Role
from bootmedic.core.model.keys import FoundKey, KeyOrigin, PublicKey

_USERS_OWN = (KeyOrigin.CHOSEN, KeyOrigin.AGENT, KeyOrigin.SSH_FOLDER)


class KeySet:
    """Holds the keys that were found, and chooses those to offer each host. Thread-safe."""

    def __init__(self) -> None:
        self._wanted: set[str] = set()
        self._identities: list[Identity] = []
        self._certificates: dict[Path, UserCertificate] = {}
        self._unlocked: dict[str, PrivateKey] = {}  # by the digest of the encrypted key
        self._lock = threading.RLock()

    def fill(self, wanted: Sequence[PublicKey] | None, identities: Iterable[Identity]) -> None:
        """Replace the keys. A file that was unlocked stays unlocked."""
        fresh: list[Identity] = []
        for identity in identities:
            if not (identity.private and any(i.private and i.path == identity.path for i in fresh)):
                fresh.append(identity)
        certificates = _read_certificates([*self._certificates, *_beside(fresh)])
        with self._lock:
            self._wanted = {key.fingerprint for key in wanted or ()}
            self._identities, self._certificates = fresh, certificates
            self._apply_unlocked()

    def found(self) -> tuple[FoundKey, ...]:
        """List the keys, matches first, without unrelated ones that lie near the directory."""
        with self._lock:
            certificates = self._all_certificates()
            keys = [self._describe(i, certificates) for i in self._one_per_agent_key()]
        relevant = (
            k
            for k in keys
            if k.matches or k.kept or k.origin is not KeyOrigin.NEARBY or not self._wanted
        )
        return tuple(sorted(relevant, key=lambda key: not key.matches))

    @property
    def belongs_to_user(self) -> bool:
        """Return whether a matching key is the user's, not one that came with the directory."""
        return any(key.matches and (key.kept or key.origin in _USERS_OWN) for key in self.found())

    def unlock(self, location: str, passphrase: str) -> None:
        """Decrypt the key file at that location. Raises WrongPassphrase."""
        with self._lock:
            files = [i.private for i in self._identities if i.found.location == location]
        plain = {
            file.digest: file.decrypted(passphrase) for file in files if file and file.encrypted
        }
        with self._lock:
            self._unlocked |= plain
            self._apply_unlocked()

    def relock(self, digest: str) -> None:
        """Forget a decrypted key, from the next `fill` on."""
        with self._lock:
            self._unlocked.pop(digest, None)

    def opened(self, file: PrivateKey) -> PrivateKey | None:
        """Return an encrypted file's key, if its passphrase was given or is remembered."""
        with self._lock:
            same = [i for i in self._identities if i.private == file]
        for identity in same:
            with suppress(UnusableKey):
                return identity.plain()
        return None

    def configured(self, files: Sequence[Path]) -> list[Identity]:
        """Return the keys that IdentityFile names, wherever else they are held.

        A public key stands for its private half, and a deleted file for what was imported from it.
        """
        found: list[Identity] = []
        for path in files:
            fingerprints = self._note_file(path)
            with self._lock:
                named = [i for i in self._identities if i.path == path]
                fingerprints |= {i.fingerprint for i in named if i.fingerprint}
                found += [*named, *(i for i in self._identities if i.fingerprint in fingerprints)]
        return found

    def offers(
        self,
        role: Role,
        files: Sequence[Path] = (),
        only: bool = False,
        certificates: Sequence[Path] = (),
    ) -> list[Identity]:
        """List the keys to try on a host, best first. `only` is ssh_config's IdentitiesOnly."""
        configured = self.configured(files)
        named = _read_certificates(certificates)
        with self._lock:
            self._certificates = self._certificates | named
            identities = list(self._identities)
            beside = map(self._certificates.get, _beside(identities))
            known = [*named.values(), *filter(None, beside), *_held(identities)]

        def of(origin: KeyOrigin) -> list[Identity]:
            return [i for i in identities if i.origin is origin]

        subjects = {certificate.key.fingerprint for certificate in named.values()}
        configured[:0] = (i for i in identities if i.fingerprint in subjects)
        matching = sorted(filter(self._matches, identities), key=effort)
        certified = {certificate.key.fingerprint for certificate in known}
        others = [] if only and files else guesses(identities, certified)
        chosen = self.configured([i.path for i in of(KeyOrigin.CHOSEN) if i.path])
        if role is Role.JUMP:
            order = [*configured, *chosen, *matching, *others]
        else:
            installers = of(KeyOrigin.INSTALLER) if role is Role.BOOTSTRAP else []
            order = [*matching, *installers, *chosen, *configured, *others]
        return within_budget(order, known)

    def forwardable(self) -> list[paramiko.PKey]:
        """Return the keys that a forwarded agent may sign with: the cluster's, and no other."""
        with self._lock:
            plain = [i for i in self._identities if self._matches(i) and i.certificate is None]
        signers: dict[str | None, paramiko.PKey] = {}
        for identity in sorted(plain, key=effort):
            if identity.fingerprint not in signers:
                with suppress(UnusableKey):
                    signers[identity.fingerprint] = identity.signer()
        return list(signers.values())

    def file_of(self, fingerprint: str) -> Path | None:
        """Return a file with this key for OpenSSH to use, preferring an unencrypted one."""
        with self._lock:
            files = [
                i for i in self._identities if i.found.is_file and i.fingerprint == fingerprint
            ]
        files.sort(key=lambda i: (i.private is None, bool(i.private and i.private.encrypted)))
        return next((i.path for i in files if i.path and i.path.is_file()), None)

    def _note_file(self, path: Path) -> set[str]:
        """Add a key file that the search missed. For a public key, return its fingerprints."""
        with self._lock:
            if any(i.path == path and i.found.is_file for i in self._identities):
                return set()
        try:
            identity = Identity.of_file(path, KeyOrigin.SSH_FOLDER)
        except NotAKey:
            with suppress(OSError):
                lines = read_small_file(path).decode(errors="replace")
                return {key.fingerprint for key in parse_public_keys(lines)}
            return set()
        certificates = _read_certificates(_beside([identity]))
        with self._lock:
            if not any(i.path == path and i.found.is_file for i in self._identities):
                self._identities.append(identity)
                self._certificates = self._certificates | certificates
                self._apply_unlocked()
        return set()

    def _apply_unlocked(self) -> None:
        for identity in self._identities:
            if identity.private and (plain := self._unlocked.get(identity.private.digest)):
                identity.unlock(plain)

    def _all_certificates(self) -> list[UserCertificate]:
        return [*self._certificates.values(), *_held(self._identities)]

    def _one_per_agent_key(self) -> Iterable[Identity]:
        """Return the identities without an agent's repeats of a key for its certificates."""
        return {
            i.fingerprint if i.origin is KeyOrigin.AGENT else id(i): i for i in self._identities
        }.values()

    def _describe(self, identity: Identity, certificates: list[UserCertificate]) -> FoundKey:
        own = {c.blob: c.facts for c in certificates if c.key.fingerprint == identity.fingerprint}
        return replace(
            identity.found, matches=self._matches(identity), certificates=tuple(own.values())
        )

    def _matches(self, identity: Identity) -> bool:
        return identity.fingerprint in self._wanted


def _beside(identities: Iterable[Identity]) -> list[Path]:
    return [Path(f"{identity.path}-cert.pub") for identity in identities if identity.path]


def _held(identities: Iterable[Identity]) -> list[UserCertificate]:
    return [identity.certificate for identity in identities if identity.certificate]


def _read_certificates(paths: Iterable[Path]) -> dict[Path, UserCertificate]:
    return {path: certificate for path in paths if (certificate := read_certificate(path))}
