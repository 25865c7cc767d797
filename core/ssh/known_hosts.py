"""Reads the user's known_hosts files, and never writes them.

paramiko's reader fails on a marker line and ignores wildcards.
"""

import base64
import hmac
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from bootmedic.core import text
from bootmedic.core.keys.public import public_key, read_string
from bootmedic.core.model.keys import PublicKey
from bootmedic.core.ssh.host_certificate import read_certificate
from bootmedic.core.ssh.patterns import matches

# The types that a host can offer us, and how many fields a whole key of each has.
_FIELDS = {
    "ssh-ed25519": 2,
    "ssh-rsa": 3,
    "ecdsa-sha2-nistp256": 3,
    "ecdsa-sha2-nistp384": 3,
    "ecdsa-sha2-nistp521": 3,
}


class Marker(Enum):
    """The word that may begin a line."""

    NONE = ""
    REVOKED = "@revoked"
    AUTHORITY = "@cert-authority"


_MARKERS = {marker.value: marker for marker in Marker}


@dataclass(frozen=True, slots=True)
class KnownHost:
    """One line of a known_hosts file."""

    patterns: str
    key: PublicKey
    where: str
    marker: Marker

    def names(self, host: str) -> bool:
        host = host.lower()
        if not self.patterns.startswith("|1|"):
            return matches(host, self.patterns.lower().split(","))
        try:
            salt, digest = map(base64.b64decode, self.patterns[3:].split("|"))
        except ValueError:
            return False
        return hmac.digest(salt, host.encode(), "sha1") == digest


def read_known_hosts(path: Path) -> Iterator[KnownHost]:
    try:
        content = text.decode(path.read_bytes()) if path.is_file() else ""
    except OSError:
        return
    for number, line in enumerate(content.split("\n"), 1):
        words = line.split()
        marker = _MARKERS.get(words.pop(0) if words and words[0].startswith("@") else "")
        if len(words) < 3 or words[0].startswith("#") or marker is None:
            continue
        key = _whole_key(words[1], words[2])
        if key := key or (_certified_key(words[2]) if marker is Marker.REVOKED else None):
            yield KnownHost(words[0], key, f"{path}, line {number}", marker)


def _certified_key(encoded: str) -> PublicKey | None:
    try:
        certificate = read_certificate(base64.b64decode(encoded, validate=True))
    except ValueError:
        return None
    return public_key(certificate.key) if certificate else None


def _whole_key(algorithm: str, encoded: str) -> PublicKey | None:
    """Reject a key that was cut short, which would pass for a changed one."""
    try:
        blob, end = base64.b64decode(encoded, validate=True), 0
        for _ in range(_FIELDS[algorithm]):
            end = read_string(blob, end)[1]
        key = public_key(blob)
    except (KeyError, ValueError):
        return None
    return key if end == len(blob) and key.algorithm == algorithm else None
