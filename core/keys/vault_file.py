"""The vault's file: public facts in the clear, and each secret sealed with AES-256-GCM."""

import base64
import json
import secrets
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from bootmedic.core.storage.document import Document

_NONCE_BYTES = 12


@dataclass(frozen=True, slots=True)
class Fact:
    name: str
    value: str


@dataclass(frozen=True, slots=True)
class Entry:
    """One secret in the vault, with the public facts that describe it."""

    kind: str
    name: str
    added: datetime
    facts: tuple[Fact, ...] = ()
    data_key: str = ""  # its id in the keyring; empty while the entry is in memory only
    sealed: str = field(default="", repr=False)

    @property
    def id(self) -> tuple[str, str]:
        return self.kind, self.name

    @property
    def in_memory(self) -> bool:
        return not self.data_key

    def fact(self, name: str) -> str:
        return next((fact.value for fact in self.facts if fact.name == name), "")


@dataclass(frozen=True, slots=True)
class Contents:
    """All that the vault's file holds."""

    data_key: str = ""  # the one for new entries
    entries: tuple[Entry, ...] = ()

    def without(self, entry_id: tuple[str, str]) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.entries if entry.id != entry_id)


def read(path: Path) -> Document[Contents]:
    return Document(path, Contents, version=1)


def seal(entry: Entry, secret: bytes, key: bytes) -> str:
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return base64.b64encode(nonce + AESGCM(key).encrypt(nonce, secret, _label(entry))).decode()


def unseal(entry: Entry, key: bytes) -> bytes | None:
    """Decrypt an entry's secret, or return None if the entry was altered."""
    try:
        raw = base64.b64decode(entry.sealed)
        return AESGCM(key).decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], _label(entry))
    except (InvalidTag, ValueError):
        return None


def _label(entry: Entry) -> bytes:
    """Return the associated data, which stops one entry's secret passing for another's."""
    return json.dumps([*entry.id, [[fact.name, fact.value] for fact in entry.facts]]).encode()
