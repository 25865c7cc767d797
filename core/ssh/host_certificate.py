"""Reads a host's certificate, and checks whether it is valid."""

import base64
import time
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    SSHCertificate,
    SSHCertificateType,
    SSHPublicKeyTypes,
    load_ssh_public_identity,
)

from bootmedic.core.keys.public import public_key, read_string
from bootmedic.core.model.keys import PublicKey
from bootmedic.core.ssh.host_config import HostConfig
from bootmedic.core.ssh.patterns import matches, permits

CERTIFIED = "-cert-v01@openssh.com"  # ends the name of a certificate's type


@dataclass(frozen=True, slots=True)
class Certificate:
    """An OpenSSH certificate for a host key."""

    blob: bytes
    content: SSHCertificate
    key: bytes
    authority: bytes

    def flaw(self, config: HostConfig) -> str:
        """Return why it is invalid for this host, whoever signed it, or "" if it is valid."""
        content, name, now = self.content, config.host_key_alias or config.hostname, time.time()
        try:
            content.verify_cert_signature()
        except (InvalidSignature, UnsupportedAlgorithm, ValueError):
            return "has a false signature"
        signature = read_string(self.blob, self.blob.rindex(self.authority) + len(self.authority))
        algorithm = read_string(signature[0])[0].decode(errors="replace")
        principals = (each.decode(errors="replace") for each in content.valid_principals)
        if algorithm == "ssh-rsa" or not permits(config.authority_algorithms, algorithm):
            return f"is signed with {algorithm}, which is not allowed"
        if content.type is not SSHCertificateType.HOST:
            return "is a user's, not a host's"
        if now < content.valid_after:
            return "is not valid yet"
        if now >= content.valid_before:
            return "has expired"
        # Like OpenSSH from 10.3 on, a certificate without names is good for none.
        if not any(matches(name, [principal]) for principal in principals):
            return f"is not for the name {name}"
        return "has a critical option" if content.critical_options else ""


@dataclass(frozen=True, slots=True)
class OfferedKey:
    """The key that a host presented, with its certificate if it has one."""

    blob: bytes
    bits: int
    certificate: Certificate | None = None

    @property
    def public(self) -> PublicKey:
        return public_key(self.blob)

    @property
    def blobs(self) -> list[bytes]:
        """The keys whose revocation revokes this one."""
        return [self.blob, *([self.certificate.authority] if self.certificate else [])]


def read_certificate(blob: bytes) -> Certificate | None:
    try:
        content = load_ssh_public_identity(read_string(blob)[0] + b" " + base64.b64encode(blob))
        if isinstance(content, SSHCertificate):
            return Certificate(
                blob, content, _blob(content.public_key()), _blob(content.signature_key())
            )
    except (UnsupportedAlgorithm, ValueError):
        pass
    return None


def _blob(key: SSHPublicKeyTypes) -> bytes:
    return base64.b64decode(key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).split()[1])
