"""Reads the file that RevokedHostKeys names: public keys, or a list as in PROTOCOL.krl."""

import base64
import hashlib
from collections.abc import Iterator

from paramiko import Message

from bootmedic.core.keys.public import read_string
from bootmedic.core.ssh.host_certificate import Certificate, OfferedKey, read_certificate

_MAGIC = b"SSHKRL\n\0\0\0\0\1"  # with the format's version
_HEADER_NUMBERS = 24
_CERTIFICATES, _KEYS, _SHA1, _SIGNATURE, _SHA256, _EXTENSION = 1, 2, 3, 4, 5, 255
_SERIALS, _RANGE, _BITMAP, _KEY_IDS, _CERTIFICATE_EXTENSION = 0x20, 0x21, 0x22, 0x23, 0x39


def revokes(content: bytes, offered: OfferedKey) -> bool:
    """Return whether the content revokes the key. Raises ValueError if it is damaged."""
    if not content.startswith(_MAGIC):
        return not set(_listed(content)).isdisjoint(offered.blobs)
    offset = len(_MAGIC) + _HEADER_NUMBERS
    for _ in ("reserved", "comment"):
        offset = read_string(content, offset)[1]
    return any(_section_revokes(*section, offered) for section in _sections(content, offset))


def _listed(content: bytes) -> Iterator[bytes]:
    for words in map(bytes.split, content.splitlines()):
        if words and not words[0].startswith(b"#"):
            blob = base64.b64decode(b"".join(words[1:2]), validate=True)
            if read_string(blob)[0] != words[0]:
                raise ValueError("a line holds no key")
            certificate = read_certificate(blob)
            yield certificate.key if certificate else blob


def _sections(data: bytes, offset: int) -> Iterator[tuple[int, bytes]]:
    while offset < len(data) and (kind := data[offset]) != _SIGNATURE:
        body, offset = read_string(data, offset + 1)
        yield kind, body


def _strings(data: bytes) -> Iterator[bytes]:
    offset = 0
    while offset < len(data):
        string, offset = read_string(data, offset)
        yield string


def _section_revokes(kind: int, body: bytes, offered: OfferedKey) -> bool:
    if kind == _KEYS:
        return not set(_strings(body)).isdisjoint(offered.blobs)
    if kind in (_SHA1, _SHA256):
        name = "sha1" if kind == _SHA1 else "sha256"
        digests = (hashlib.new(name, blob).digest() for blob in offered.blobs)
        return not set(_strings(body)).isdisjoint(digests)
    if kind == _CERTIFICATES:
        authority, offset = read_string(body)
        parts, certificate = _sections(body, read_string(body, offset)[1]), offered.certificate
        if certificate is None or authority not in (b"", certificate.authority):
            return False
        return any(_part_revokes(*part, certificate) for part in parts)
    _require_optional(kind == _EXTENSION, body)
    return False


def _part_revokes(kind: int, body: bytes, certificate: Certificate) -> bool:
    serial, fields = certificate.content.serial, Message(body)
    if kind == _KEY_IDS:
        return certificate.content.key_id in _strings(body)
    if kind == _SERIALS:
        return any(fields.get_int64() == serial for _ in range(len(body) // 8))
    if kind == _RANGE:
        return fields.get_int64() <= serial <= fields.get_int64()
    if kind == _BITMAP:
        position = serial - fields.get_int64()
        return position >= 0 and bool(fields.get_mpint() >> position & 1)
    _require_optional(kind == _CERTIFICATE_EXTENSION, body)
    return False


def _require_optional(is_extension: bool, body: bytes) -> None:
    if not is_extension or body[read_string(body)[1] :][:1] != b"\0":
        raise ValueError("it has a section of an unknown kind")
