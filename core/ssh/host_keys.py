"""Keeps the host keys that are trusted for one cluster."""

import threading
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from bootmedic.core.errors import UnusableInput, reason
from bootmedic.core.keys.public import public_key
from bootmedic.core.model.file_warning import FileWarning
from bootmedic.core.model.keys import PublicKey
from bootmedic.core.model.observation import HostKeyChange
from bootmedic.core.ssh.host_certificate import CERTIFIED, OfferedKey
from bootmedic.core.ssh.host_config import HostConfig
from bootmedic.core.ssh.known_hosts import KnownHost, Marker, read_known_hosts
from bootmedic.core.ssh.revoked_keys import revokes
from bootmedic.core.storage.document import Document
from bootmedic.core.storage.formats import RememberedHostKey, RememberedHostKeys

_OWN_RECORD = "bootmedic's record of this cluster"
ANY_CERTIFICATE = f"*{CERTIFIED}"


@dataclass(frozen=True, slots=True)
class KeyTrust:
    """Holds what speaks for a key, and what against it."""

    objection: HostKeyChange | None = None  # it has changed, or is ruled out
    vouched: str = ""  # by whom: the user, known_hosts or an authority
    seen_before: bool = False  # at a login, which proves nothing of whose it is
    contradiction: HostKeyChange | None = None  # of known_hosts, which our own record outranks
    uncertified: str = ""  # why the authority that known_hosts names for it does not vouch


def known_as(config: HostConfig) -> str:
    """Return the host's name as known_hosts spells it."""
    plain = config.hostname if config.port == 22 else f"[{config.hostname}]:{config.port}"
    return config.host_key_alias or plain


class HostKeys:
    """Judges keys. The cluster's own record outranks known_hosts, which may be out of date."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._documents: list[Document[RememberedHostKeys]] = []
        self._remembered: dict[str, RememberedHostKey] = {}
        self._unsaved: dict[str, RememberedHostKey] = {}
        self._read = cache(lambda path: list(read_known_hosts(path)))

    def keep_in(self, document: Document[RememberedHostKeys]) -> None:
        """Store new hosts here from now on. A remote directory's server keeps its own file."""
        self.save()
        self._documents.append(document)
        self._remembered = {key.host: key for key in document.value.keys} | self._remembered

    @property
    def warnings(self) -> list[FileWarning]:
        return [document.warning for document in self._documents if document.warning]

    def reread(self) -> None:
        self._read.cache_clear()

    def algorithms(self, config: HostConfig) -> list[str]:
        """Return the key types to ask for, best first: only a known type can be compared."""
        remembered = self._remembered.get(known_as(config))
        known = [remembered.algorithm] if remembered else []
        known = known or [entry.key.algorithm for entry in self._expected(config)]
        if not self._vouching(config, Marker.AUTHORITY):
            return known or [entry.key.algorithm for entry in self._vouching(config, Marker.NONE)]
        sure = {entry.key.algorithm for entry in self._vouching(config, Marker.NONE)}
        first = known if remembered and remembered.confirmed else [a for a in known if a in sure]
        return [*(algorithm + CERTIFIED for algorithm in known), *first, ANY_CERTIFICATE, *known]

    def assess(self, config: HostConfig, offered: OfferedKey) -> KeyTrust:
        host, key = known_as(config), offered.public
        if ban := self._ban(config, offered):
            return KeyTrust(HostKeyChange(host, key, revoked=True, doubt=ban))
        certified, uncertified = self._certification(config, offered)
        if certified:
            return KeyTrust(vouched=certified)
        remembered = self._remembered.get(host)
        if remembered and remembered.fingerprint != key.fingerprint:
            return KeyTrust(HostKeyChange(host, key, remembered.fingerprint, _OWN_RECORD))
        if self.is_confirmed(host, key):
            return KeyTrust(vouched="as you confirmed")
        known = sorted(self._expected(config), key=lambda e: e.key.algorithm != key.algorithm)
        change = None
        if known and not _having(known, key):
            change = HostKeyChange(host, key, known[0].key.fingerprint, known[0].where)
        elif _having(self._vouching(config, Marker.NONE), key):
            return KeyTrust(vouched="as known")
        if remembered:
            return KeyTrust(seen_before=True, contradiction=change, uncertified=uncertified)
        return KeyTrust(change, uncertified=uncertified)

    def is_confirmed(self, host: str, key: PublicKey) -> bool:
        confirmed = RememberedHostKey(host, key.algorithm, key.fingerprint, confirmed=True)
        return self._remembered.get(host) == confirmed

    def remember(self, host: str, key: PublicKey) -> None:
        """Remember a key after a login. It counts at once, and `save` writes it."""
        with self._lock:
            known = self._remembered.get(host)
            if known is None or known.fingerprint != key.fingerprint:
                entry = RememberedHostKey(host, key.algorithm, key.fingerprint)
                self._remembered[host] = self._unsaved[host] = entry

    def trust(self, change: HostKeyChange) -> None:
        """Accept exactly the key that the user was shown. Raises UnusableInput."""
        if change.revoked:
            raise UnusableInput(change.doubt, "The key cannot be trusted.")
        host, key = change.host, change.offered
        with self._lock:
            entry = RememberedHostKey(host, key.algorithm, key.fingerprint, confirmed=True)
            self._remembered[host] = self._unsaved[host] = entry
        self.save()

    def save(self) -> None:
        with self._lock:
            new, self._unsaved = self._unsaved, {}
        for document in self._documents:
            last = document is self._documents[-1]
            hosts = new.keys() if last else new.keys() & {key.host for key in document.value.keys}
            if own := {host: new.pop(host) for host in list(hosts)}:
                document.update(partial(_merged, own))

    def _ban(self, config: HostConfig, offered: OfferedKey) -> str:
        files = (*_files(config), *config.disabled_known_hosts_files)
        revoked = self._entries(files, _names(config), Marker.REVOKED)
        for blob in offered.blobs:
            if entry := _having(revoked, public_key(blob)):
                what = "The key" if blob == offered.blob else "The authority that signed the key"
                return f"{what} is revoked in {entry.where}."
        for file in config.revoked_keys_files:
            try:
                if revokes(file.read_bytes(), offered):
                    return f"The key, its certificate or its authority is revoked in {file}."
            except (OSError, ValueError) as error:
                why = reason(error).lower() if isinstance(error, OSError) else "it is damaged"
                return (
                    f"{file}, which RevokedHostKeys names, cannot be read ({why}), so any key may "
                    "be revoked."
                )
        if offered.public.algorithm == "ssh-rsa" and offered.bits < config.least_rsa_bits:
            return f"The key has {offered.bits} bits, fewer than RequiredRSASize allows."
        return ""

    def _certification(self, config: HostConfig, offered: OfferedKey) -> tuple[str, str]:
        """Return who certifies the key, or else why nobody does, if somebody should."""
        authorities, certificate = self._vouching(config, Marker.AUTHORITY), offered.certificate
        if not authorities:
            return "", ""
        if certificate is None:
            where = authorities[0].where
            return "", f"The host has no certificate from the authority in {where}."
        signer = _having(authorities, public_key(certificate.authority))
        flaw = certificate.flaw(config) if signer else "is from an authority that you do not trust"
        if signer and not flaw:
            return f"certified by the authority in {signer.where}", ""
        return "", f"The host's certificate {flaw}."

    def _expected(self, config: HostConfig) -> list[KnownHost]:
        host = [known_as(config)]
        return self._entries(_files(config), host, Marker.NONE) or self._entries(
            config.disabled_known_hosts_files, host, Marker.NONE
        )

    def _vouching(self, config: HostConfig, marker: Marker) -> list[KnownHost]:
        return self._entries(_files(config), _names(config), marker)

    def _entries(
        self, files: tuple[Path, ...], names: list[str], marker: Marker
    ) -> list[KnownHost]:
        entries = (entry for path in files for entry in self._read(path) if entry.marker is marker)
        return [entry for entry in entries if any(map(entry.names, names))]


def _files(config: HostConfig) -> tuple[Path, ...]:
    return config.known_hosts_files + config.system_known_hosts_files


def _names(config: HostConfig) -> list[str]:
    """Return the names to look up. One without the port can vouch for a key, not object to it."""
    return list(dict.fromkeys([known_as(config), config.host_key_alias or config.hostname]))


def _having(entries: list[KnownHost], key: PublicKey) -> KnownHost | None:
    return next((entry for entry in entries if entry.key.fingerprint == key.fingerprint), None)


def _merged(new: dict[str, RememberedHostKey], old: RememberedHostKeys) -> RememberedHostKeys:
    return RememberedHostKeys(tuple(({key.host: key for key in old.keys} | new).values()))
