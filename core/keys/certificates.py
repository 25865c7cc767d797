"""OpenSSH user certificates. cryptography's reader refuses those of hardware keys."""

import base64
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import paramiko
from paramiko.pkey import PublicBlob

from bootmedic.core.keys.public import public_key, read_string
from bootmedic.core.model.keys import Certificate, PublicKey

SUFFIX = "-cert-v01@openssh.com"
_KEY_FIELDS = {"ssh-ed25519": 1, "sk-ecdsa-sha2-nistp256": 3}  # the other types have two
_USER = (1).to_bytes(4, "big")
_YEAR_9999 = 253370764800
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)  # on Windows, `fromtimestamp` ends in the year 3000


@dataclass(frozen=True)
class UserCertificate:
    blob: bytes
    key: PublicKey
    facts: Certificate

    @classmethod
    def parse(cls, blob: bytes, location: str, comment: str = "") -> "UserCertificate":
        """Parse a certificate in SSH wire format. Raises ValueError."""
        name, offset = read_string(blob)
        if not name.endswith(SUFFIX.encode()):
            raise ValueError("it is no certificate")
        algorithm = name.decode("ascii").removesuffix(SUFFIX)
        start = offset = read_string(blob, offset)[1]  # after the nonce
        for _ in range(_KEY_FIELDS.get(algorithm, 2)):
            offset = read_string(blob, offset)[1]
        plain = (f"{algorithm}@openssh.com" if algorithm.startswith("sk-") else algorithm).encode()
        key = public_key(len(plain).to_bytes(4, "big") + plain + blob[start:offset], comment)
        if blob[offset + 8 : offset + 12] != _USER:  # after the serial number
            raise ValueError("it is a host's certificate")
        offset = read_string(blob, read_string(blob, offset + 12)[1])[1]  # its id and principals
        read_string(blob, offset + 16)  # it goes on after the two dates
        end = int.from_bytes(blob[offset + 8 : offset + 16], "big")
        expires = _EPOCH + timedelta(seconds=end) if end < _YEAR_9999 else None
        return cls(blob, key, Certificate(location, expires))

    @classmethod
    def of_text(cls, text: str, location: str) -> "UserCertificate":
        """Parse the text of a -cert.pub file. Raises ValueError."""
        _, encoded, *_ = text.split()
        return cls.parse(base64.b64decode(encoded), location)


class CertifiedKey(paramiko.PKey):
    """A key that presents a certificate, and signs with the key that it certifies."""

    def __init__(self, key: paramiko.PKey, certificate: UserCertificate) -> None:
        self._key = key
        self.public_blob = PublicBlob(read_string(certificate.blob)[0].decode(), certificate.blob)

    def get_name(self) -> str:
        return self._key.get_name()

    def asbytes(self) -> bytes:
        return self._key.asbytes()

    def sign_ssh_data(self, data: bytes, algorithm: str | None = None) -> paramiko.Message:
        return self._key.sign_ssh_data(data, algorithm)
